//! The manual's picture of what each kind admits, drawn from the store's own answers.

use std::fmt::Write;

use super::*;

/// In seconds: a rush on either side of the first minute's end, a steady stream, and a late rush.
fn traffic() -> impl Iterator<Item = i64> {
    (46..74).step_by(2).chain((80..136).step_by(7)).chain((160..176).step_by(2))
}

fn x(seconds: i64) -> i64 {
    215 + seconds * 37 / 10
}

fn draw() -> String {
    let limits = Limits { max: 5, window: 60 };
    let rows = [
        ("Token bucket", "5 a minute", Rule::bucket(Policy { limits, since: 0 })),
        (
            "Fixed window",
            "5 in each minute",
            Rule::FixedWindow { policy: Policy { limits, since: 0 }, calendar: Calendar::EPOCH },
        ),
        ("Sliding window", "5 in any minute", Rule::SlidingWindow(limits)),
        ("Concurrency", "2 calls of 9 s at once", Rule::Concurrency(Limits { max: 2, window: 9 })),
    ];
    let mut svg = String::from(concat!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 270" font-family="sans-serif" font-size="14" fill="#24292f">"##,
        "\n",
        r##"<rect width="900" height="270" fill="#fff"/>"##,
        "\n",
        r##"<text x="16" y="24">The same requests. <tspan fill="#1a7f37">● Allowed</tspan> <tspan fill="#cf222e">○ Denied</tspan></text>"##,
        "\n",
    ));
    for minute in 0..=3 {
        let x = x(minute * 60);
        writeln!(
            svg,
            r##"<path d="M{x} 40V238" stroke="#d0d7de"/><text x="{x}" y="257" text-anchor="middle">{minute}:00</text>"##
        )
        .unwrap();
    }
    for ((name, size, rule), y) in rows.into_iter().zip((64..).step_by(50)) {
        writeln!(
            svg,
            r#"<text x="16" y="{y}" font-weight="bold">{name}</text><text x="16" y="{}">{size}</text>"#,
            y + 17
        )
        .unwrap();
        let clock = Clock::stopped_at(START);
        let store = local(&clock);
        for seconds in traffic() {
            clock.advance(START + seconds * SECOND - clock.now());
            let allowed = store.run(&operation(Space(1), "a", rule, Action::Take(1))).unwrap().applied;
            let paint =
                if allowed { r##"r="3.6" fill="#1a7f37""## } else { r##"r="2.6" fill="none" stroke="#cf222e""## };
            writeln!(svg, r#"<circle cx="{}" cy="{}" {paint}/>"#, x(seconds), if allowed { y - 3 } else { y + 10 })
                .unwrap();
        }
    }
    svg + "</svg>\n"
}

#[test]
fn the_generated_picture_shows_what_the_store_does() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/kinds.svg");
    if std::env::var_os("REGENERATE").is_some() {
        std::fs::write(path, draw()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == draw(), "it is stale: run proto/generate");
}
