//! A file's bytes, as the text that the parser needs.

use anyhow::{Result, bail};
use serde::de::IgnoredAny;

/// UTF-8, or UTF-16 with a byte-order mark, which is what Windows PowerShell's `>` writes.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, encoding, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    // Files that were joined have a mark at the start of each.
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n");
    let line_at = |offset: usize| text[..offset].matches('\n').count() + 1;
    if let Some(offset) = text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_damaged) {
        bail!("line {}: this is not {} text; save the file as UTF-8", line_at(offset), encoding.name());
    }
    match text.char_indices().find(|(_, letter)| letter.is_control() && !matches!(letter, '\n' | '\t' | '\u{85}')) {
        Some((offset, '\0')) => bail!("line {}: there is a NUL, as in UTF-16; save the file as UTF-8", line_at(offset)),
        Some((offset, letter)) => bail!("line {}: there is a control character, {letter:?}", line_at(offset)),
        None if serde_json::from_str::<IgnoredAny>(&text).is_ok() => Ok(join_surrogates(&text)),
        None => Ok(text),
    }
}

/// JSON can write a character as a pair of escapes, which YAML's parser refuses.
fn join_surrogates(mut json: &str) -> String {
    const PAIR_BYTES: usize = r"\ud83d\ude00".len();
    let mut joined = String::with_capacity(json.len());
    while let Some(offset) = json.find('\\') {
        let (before, escape) = json.split_at(offset);
        let pair = escape.get(..PAIR_BYTES).and_then(|pair| serde_json::from_str::<char>(&format!("\"{pair}\"")).ok());
        let (taken, rest) = escape.split_at(if pair.is_some() { PAIR_BYTES } else { 2 });
        joined.push_str(before);
        joined.push_str(&pair.map_or(taken.to_owned(), String::from));
        json = rest;
    }
    joined + json
}
