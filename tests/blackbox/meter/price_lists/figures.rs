//! What each event costs after an import.

use super::*;

#[test]
fn every_kind_service_and_size_of_prompt_has_its_own_price() {
    let kinds = [
        ("input", "input_cost_per_token"),
        ("cache_read", "cache_read_input_token_cost"),
        ("cache_write", "cache_creation_input_token_cost"),
        ("cache_write_1h", "cache_creation_input_token_cost_above_1hr"),
        ("audio_input", "input_cost_per_audio_token"),
        ("audio_cache_read", "cache_read_input_audio_token_cost"),
        ("output", "output_cost_per_token"),
        ("reasoning", "output_cost_per_reasoning_token"),
        ("audio_output", "output_cost_per_audio_token"),
        ("image_output", "output_cost_per_image_token"),
    ];
    let services = [("", ""), (" batch", "_batches"), (" flex", "_flex"), (" priority", "_priority")];
    let sizes = [
        ("", &["", " over_32k"][..]),
        ("_above_128k_tokens", &[" over_128k", " over_200k", " over_256k"]),
        ("_above_272k_tokens", &[" over_272k", " over_512k"]),
    ];
    // With few prices, many events are left to a more general rule.
    for distinct in [2, 3, 1000] {
        let (mut entry, mut wanted) = (json!({}), Vec::new());
        for (kind, key) in kinds {
            for (service, suffix) in services {
                for (size, prompts) in sizes {
                    let price = 1 + (wanted.len() * wanted.len() / 11) % distinct;
                    entry[format!("{key}{size}{suffix}")] = format!("{price}e-6").into();
                    wanted
                        .extend(prompts.iter().map(|prompt| (format!("m {kind}{service}{prompt}"), price.to_string())));
                }
            }
        }
        let tokens = Tokens::new(json!({}));
        tokens.import(&json!({"m": entry}), "").prints(json!({"models": 1, "gaps": []}));
        tokens.charges(&wanted);
    }
}

#[test]
fn a_price_that_the_list_leaves_out_follows_from_those_that_it_has() {
    let tokens = Tokens::new(json!({}));
    let list = json!({
        "bare": plain("1e-6", "4e-6"),
        "cached": {"input_cost_per_token": 1e-6, "input_cost_per_token_batches": 5e-7, "cache_read_input_token_cost": 1e-7},
        "rich": {
            "input_cost_per_token": 2e-6, "input_cost_per_token_flex": 1e-6, "input_cost_per_token_priority": 5e-6,
            "input_cost_per_token_above_200k_tokens": 4e-6,
            "output_cost_per_token": 8e-6, "output_cost_per_token_flex": 4e-6, "output_cost_per_reasoning_token": 8e-6,
            "cache_creation_input_token_cost": 3e-6, "input_cost_per_audio_token": 9e-6,
        },
    });
    let report = tokens.import(&list, "").prints(json!({"models": 3}));
    tokens.charges(&[
        ("bare cache_read", "1"),
        ("bare cache_write_1h batch over_512k", "1"),
        ("bare reasoning priority", "4"),
        ("bare audio_output", "4"),
        ("rich cache_read flex", "1"),
        ("rich cache_read over_256k", "4"),
        ("rich cache_write_1h", "3"),
        ("rich cache_write_1h flex", "1.5"),
        ("rich audio_input priority", "22.5"),
        ("cached cache_read batch", "0.1"),
        ("rich audio_cache_read", "9"),
        ("rich reasoning flex over_200k", "4"),
        ("rich input batch", "2"),
        ("rich input flex over_200k", "4"),
        ("rich input priority over_200k", "5"),
        ("other input", REJECTED),
    ]);
    assert_eq!(gap(&report, "estimated", Some("cache_write")), json!(["rich"]));
}

#[test]
fn a_markup_is_exact_and_the_noise_of_a_float_is_dropped() {
    let tokens = Tokens::new(json!({}));
    let list =
        r#"{"m": {"input_cost_per_token": 4.0000000000000003e-07, "output_cost_per_token": 0.123456789012345678}}"#;
    tokens.import_bytes(list, "--markup 12.5%").prints(json!({"written": true}));
    tokens.charges(&[("m input", "0.45"), ("m output", "138888.887638888888")]);
}

#[test]
fn tiers_become_sizes_of_prompt() {
    let tokens = Tokens::new(json!({}));
    let tier = |from: i64, to: f64, prices| merged(json!({"range": [from, to]}), prices);
    let first = merged(plain("1e-6", "2e-6"), json!({"cache_read_input_token_cost": 1e-7}));
    let list = json!({
        "tiered": {"tiered_pricing": [tier(0, 32e3, first.clone()), tier(32_000, 256e3, plain("3e-6", "6e-6"))]},
        "holed": merged(plain("1e-6", "2e-6"), json!({"tiered_pricing": [tier(1000, 32e3, first.clone())]})),
        "uneven": {"tiered_pricing": [tier(0, 32e3, first), tier(32_000, 256e3, json!({"input_cost_per_token": 3e-6}))]},
        "odd": merged(plain("1e-6", "2e-6"), json!({"input_cost_per_token_above_150k_tokens": 7e-6})),
    });
    let report = tokens.import(&list, "").prints(json!({"models": 2, "not_imported": 2}));
    tokens.charges(&[
        ("tiered cache_read", "0.1"),
        ("tiered cache_read over_32k", "3"),
        ("tiered reasoning over_512k", "6"),
        ("holed input", REJECTED),
        ("odd input over_128k", "1"),
        ("odd input over_200k", "7"),
    ]);
    assert_eq!(gap(&report, "unreadable", Some("tiered_pricing")), json!(["holed", "uneven"]));
    assert_eq!(gap(&report, "unknown_threshold", Some("150000 tokens")), json!(["odd"]));
}

#[test]
fn what_is_not_sold_by_the_token_is_named_and_has_no_price() {
    let tokens = Tokens::new(json!({}));
    let list = json!({
        "sample_spec": plain("1", "1"),
        "painter": merged(plain("1e-6", "2e-6"), json!({"output_cost_per_image": 0.04, "cost_per_wish": 1})),
        "speaker": {"input_cost_per_token": 1e-6, "output_cost_per_token": 0.0, "output_cost_per_second": 0.01},
        "finder": {"input_cost_per_token": 0, "input_cost_per_query": 0.002},
        "negative": plain("-1e-6", "1e-6"),
        "tiny": plain("1e-6", "1e-30"),
        "vast": plain("1e-6", "1e999999999"),
        "n".repeat(129): plain("1e-6", "1e-6"),
    });
    let report = tokens.import(&list, "--allow-free").prints(json!({"models": 2, "not_imported": 5}));
    tokens.charges(&[
        ("painter reasoning", "2"),
        ("painter image_output", REJECTED),
        ("painter image_output batch over_32k", REJECTED),
        ("speaker cache_read", "1"),
        ("speaker output", REJECTED),
        ("speaker audio_output", REJECTED),
        ("finder input", REJECTED),
        ("sample_spec input", REJECTED),
    ]);
    for (reason, subject, models) in [
        ("left_out", Some("cost_per_wish"), json!(["painter"])),
        ("left_out", Some("input_cost_per_query"), json!(["finder"])),
        ("unpriced_kind", Some("image_output"), json!(["painter", "speaker"])),
        ("no_token_price", None, json!(["finder"])),
        ("unreadable", Some("input_cost_per_token"), json!(["negative"])),
        ("unreadable", Some("output_cost_per_token"), json!(["tiny", "vast"])),
    ] {
        assert_eq!(gap(&report, reason, subject), models, "{reason} {subject:?}");
    }
}

#[test]
fn a_zero_is_a_price_only_beside_another_price_or_when_allowed() {
    let tokens = Tokens::new(json!({}));
    let zeros = json!({"cache_creation_input_token_cost": 0.0, "output_cost_per_token_batches": 0});
    let list = json!({"local": plain("0", "0.0"), "paid": merged(plain("1e-6", "2e-6"), zeros)});
    let report = tokens.import(&list, "").prints(json!({"models": 1}));
    assert_eq!(
        [gap(&report, "all_zero", None), gap(&report, "zero", Some("cache_write"))],
        [json!(["local"]), json!(["paid"])]
    );
    tokens.charges(&[("local input", REJECTED), ("paid cache_write", "0"), ("paid output batch", "2")]);
    tokens.import(&list, "--allow-free").prints(json!({"models": 2, "added": 1}));
    tokens.charges(&[("local output", "0")]);
}

#[test]
fn a_model_is_priced_under_the_name_that_its_responses_have() {
    let of = |provider: &str, input| merged(plain(input, "9e-6"), json!({"litellm_provider": provider}));
    let list = json!({
        "gemini/gem-1": of("gemini", "1e-6"),
        "gemini/gem-2": of("gemini", "2e-6"),
        "gem-2": of("vertex_ai", "3e-6"),
        "acme/swift": of("acme", "4e-6"),
        "acme/slow": of("acme", "5e-6"),
        "gem-latest": {"alias_of": "gem-2"},
    });
    let all = Tokens::new(json!({}));
    all.import(&list, "").prints(json!({}));
    all.charges(&[("gem-1 input", "1"), ("gem-2 input", "3"), ("gem-latest input", "3"), ("swift input", REJECTED)]);
    let some = Tokens::new(json!({}));
    some.import(&list, "--provider gemini --provider acme --model 'gem-?' --model 's*' --exclude '*ow'")
        .prints(json!({"models": 3}));
    some.charges(&[
        ("gem-2 input", "2"),
        ("swift input", "4"),
        ("slow input", REJECTED),
        ("acme/swift input", REJECTED),
    ]);
}

#[test]
fn a_chosen_model_brings_its_dated_versions() {
    let names = ["m-4", "m-4-2025-08-07", "m-4-20250929", "m-4-001", "m-4-5", "m-4-5-20250929", "m-4-mini"];
    let tokens = Tokens::new(json!({}));
    tokens.import(&names.iter().map(|name| (*name, plain("1e-6", "2e-6"))).collect(), "--model m-4").prints(json!({}));
    let costs = ["1", "1", "1", "1", REJECTED, REJECTED, REJECTED];
    tokens.charges(&Vec::from_iter(names.map(|name| format!("{name} input")).into_iter().zip(costs)));
}

#[test]
fn a_list_is_read_as_windows_saves_it() {
    let text = "\u{feff}{\r\n\t\"m\": {\r\n\t\t\"input_cost_per_token\": 1.5E-06\r\n\t}\r\n}\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let tokens = Tokens::new(json!({}));
        tokens.import_bytes(bytes, "").prints(json!({"models": 1}));
        tokens.charges(&[("m input", "1.5")]);
    }
}
