//! What copying and editors do to a file. The parser blames those on something else, and often on a later line.

use super::parse::{Fault, parse};

struct Typo {
    /// The line without it, if it has it.
    repair: fn(&str) -> Option<String>,
    advice: &'static str,
}

const NO_BREAK_SPACE: Typo = Typo {
    repair: |line| line.contains(is_unusual_space).then(|| line.replace(is_unusual_space, " ")),
    advice: "there is a no-break space, or another unusual one; type a plain space in its place",
};

const TYPOS: [Typo; 5] = [
    NO_BREAK_SPACE,
    Typo {
        repair: |line| line.starts_with("```").then(String::new),
        advice: "this is a Markdown code fence; remove it, and the one that ends it",
    },
    Typo {
        repair: |line| ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|mark| line.starts_with(mark)).then(String::new),
        advice: "this marks a merge conflict; resolve it",
    },
    Typo { repair: without_comment, advice: "neither YAML nor JSON has comments with // or /*; write # in its place" },
    Typo {
        repair: |line| {
            line.contains(['“', '”', '‘', '’']).then(|| line.replace(['“', '”'], "\"").replace(['‘', '’'], "'"))
        },
        advice: "the quotes are curly; type straight ones",
    },
];

fn without_comment(line: &str) -> Option<String> {
    let befores = ["//", "/*"].into_iter().flat_map(|mark| line.match_indices(mark)).map(|(offset, _)| &line[..offset]);
    let is_unquoted = |before: &&str| before.matches(['"', '\'']).count().is_multiple_of(2);
    befores
        .filter(|before| before.is_empty() || before.ends_with([' ', '\t']))
        .filter(is_unquoted)
        .min()
        .map(String::from)
}

fn is_unusual_space(letter: char) -> bool {
    letter.is_whitespace() && !letter.is_ascii()
}

/// The typo that causes a fault, if one does: without it, the parser gets further. Otherwise the fault itself.
pub fn cause_of(text: &str, fault: Fault) -> Fault {
    let lines: Vec<_> = text.lines().collect();
    // No one can say how many spaces a tab stands for, so it has no repair to try.
    let has_tab = |&index: &usize| lines[index].trim_start_matches(' ').starts_with('\t');
    if fault.message.split(' ').any(|word| word.starts_with("tab"))
        && let Some(index) = (fault.line - 1..lines.len()).find(has_tab)
    {
        return Fault { line: index + 1, message: "the line is indented with a tab; YAML needs spaces".into() };
    }
    for Typo { repair, advice } in TYPOS {
        let fails_if_repaired_up_to = |&last: &usize| {
            let line = |(index, &line): (usize, &&str)| repair(line).filter(|_| index <= last).unwrap_or(line.into());
            let repaired: Vec<_> = lines.iter().enumerate().map(line).collect();
            parse(&repaired.join("\n")).is_err_and(|other| other.line <= fault.line)
        };
        let suspects: Vec<_> =
            (0..lines.len().min(fault.line)).filter(|&index| repair(lines[index]).is_some()).collect();
        if let Some(index) = suspects.get(suspects.partition_point(fails_if_repaired_up_to)) {
            return Fault { line: index + 1, message: advice.into() };
        }
    }
    fault
}

/// For a line whose value was refused: a typo that no one can see, and that YAML takes as part of the text.
pub fn invisible_in(line: &str) -> Option<&'static str> {
    (NO_BREAK_SPACE.repair)(line).map(|_| NO_BREAK_SPACE.advice)
}
