//! Text from a file, made safe to print in an error.

/// The most characters of a name that an error shows.
const MOST_NAME: usize = 80;

/// A name that is cut short and escaped, in backquotes.
pub(crate) fn quote(name: &str) -> String {
    format!("`{}`", excerpt(name, MOST_NAME))
}

/// Keeps the start and the end of a text that has more than `most` characters, and escapes whatever a
/// terminal would not simply print.
pub(super) fn excerpt(text: &str, most: usize) -> String {
    if text.chars().nth(most).is_none() {
        return escape(text.chars());
    }
    let start = text.chars().take(most / 2);
    let end: Vec<char> = text.chars().rev().take(most / 2).collect();
    format!("{}...{}", escape(start), escape(end.into_iter().rev()))
}

fn escape(characters: impl Iterator<Item = char>) -> String {
    let mut text = String::new();
    for character in characters {
        match character {
            '"' | '\'' | '\\' => text.push(character),
            _ => text.extend(character.escape_debug()),
        }
    }
    text
}
