//! Draws the rates that have a target, each beside its rival's, as SVG.

use std::fmt::Write;

use crate::report::{Report, Row, Target, figure};

const LABELS: f64 = 330.0;
const BARS: f64 = 300.0;
const ROW: usize = 44;
const STYLE: &str = "text { font: 13px system-ui, sans-serif; fill: #1f2933 } \
    .page { fill: #fff } .ours { fill: #0f766e } .theirs { fill: #9aa5b1 } \
    @media (prefers-color-scheme: dark) { text { fill: #e4e7eb } .page { fill: #0d1117 } .ours { fill: #2dd4bf } }";

pub fn draw(report: &Report) -> String {
    let drawn = |row: &&Row| row.unit == "/s" && matches!(row.target, Target::AtLeast(_)) && !row.theirs.is_nan();
    let rows: Vec<_> = report.0.iter().filter(drawn).collect();
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 860 {}' role='img'>\n\
         <title>Snug's rates, each beside another's</title>\n<style>{STYLE}</style>\n\
         <rect class='page' width='100%' height='100%'/>\n",
        rows.len() * ROW + 12
    );
    for (top, row) in (12..).step_by(ROW).zip(rows) {
        let work = row.work.replace('`', "");
        writeln!(svg, "<text x='{}' y='{}' text-anchor='end'>{work}</text>", LABELS - 10.0, top + 20).unwrap();
        for (class, y, name, rate) in [("ours", top, "Snug", row.ours), ("theirs", top + 17, row.beside, row.theirs)] {
            // Each pair has its own scale, since only the ratio carries over to another machine.
            let width = BARS * rate / row.ours.max(row.theirs);
            let x = LABELS + width + 6.0;
            let label = format!("{} {}", figure(rate, "/s"), name.replace('`', ""));
            writeln!(svg, "<rect class='{class}' x='{LABELS}' y='{y}' width='{width:.0}' height='15' rx='2'/>")
                .unwrap();
            writeln!(svg, "<text x='{x:.0}' y='{}'>{label}</text>", y + 12).unwrap();
        }
    }
    svg + "</svg>\n"
}
