//! Makes a message safe to print, whatever names from files and flags it quotes.

/// A longer run with no spaces is not a real name or path.
const LONGEST_WORD: usize = 300;
const LONGEST_MESSAGE: usize = 2000;

/// Escapes the characters that a terminal would obey, and cuts the middle out of what is too long. The ends
/// are kept, because a message names its file first and its cause last.
pub(crate) fn printable(message: &str) -> String {
    let mut safe = String::new();
    for word in shorten(message, LONGEST_MESSAGE).split_inclusive([' ', '\n']) {
        for letter in shorten(word, LONGEST_WORD).chars() {
            if is_obeyed(letter) {
                safe.extend(letter.escape_default());
            } else {
                safe.push(letter);
            }
        }
    }
    safe
}

/// Control characters other than a line break, and the marks that reverse the direction of text.
fn is_obeyed(letter: char) -> bool {
    let sets_direction = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    (letter.is_control() && letter != '\n') || sets_direction
}

fn shorten(text: &str, most_bytes: usize) -> String {
    if text.len() <= most_bytes {
        return text.to_owned();
    }
    let kept = most_bytes / 3;
    let head = &text[..text.floor_char_boundary(kept)];
    let tail = &text[text.ceil_char_boundary(text.len() - kept)..];
    format!("{head}[...]{tail}")
}
