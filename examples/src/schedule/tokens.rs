//! The tokens of DOT.

use super::Fault;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    /// It may be a keyword.
    Word(String),
    Quoted(String),
    Arrow,
    Sign(char),
}

/// Each with its line.
pub(super) fn split(mut rest: &str) -> Result<Vec<(Token, usize)>, Fault> {
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(first) = rest.chars().next() {
        let unclosed = |what: &str| (line, format!("this {what} is never closed"));
        let (length, token) = match first {
            _ if first.is_whitespace() => (first.len_utf8(), None),
            _ if first == '#' || rest.starts_with("//") => (rest.find('\n').unwrap_or(rest.len()), None),
            _ if rest.starts_with("/*") => {
                (rest[2..].find("*/").ok_or_else(|| unclosed("comment"))? + 4, None)
            }
            _ if rest.starts_with("->") => (2, Some(Token::Arrow)),
            _ if rest.starts_with("--") => {
                return Err((line, "`--` has no direction; use `digraph` and `->`".to_owned()));
            }
            '"' => {
                let mut is_escaped = false;
                let closes = |letter| {
                    let is_plain = !is_escaped;
                    is_escaped = is_plain && letter == '\\';
                    is_plain && letter == '"'
                };
                let end = rest[1..].find(closes).ok_or_else(|| unclosed("quotation"))? + 1;
                (end + 1, Some(Token::Quoted(rest[1..end].replace("\\\n", "").replace("\\\"", "\""))))
            }
            '<' => {
                let mut depth = 0;
                let closes = |letter| {
                    depth += i32::from(letter == '<') - i32::from(letter == '>');
                    depth == 0
                };
                let end = rest.find(closes).ok_or_else(|| unclosed("`<`"))?;
                (end + 1, Some(Token::Quoted(rest[1..end].to_owned())))
            }
            '{' | '}' | '[' | ']' | '=' | ';' | ',' | ':' | '+' => (1, Some(Token::Sign(first))),
            _ if first == '-' || is_in_word(first) => {
                let length = rest
                    .char_indices()
                    .skip(1)
                    .find(|(_, letter)| !is_in_word(*letter))
                    .map_or(rest.len(), |(at, _)| at);
                (length, Some(Token::Word(rest[..length].to_owned())))
            }
            _ => {
                return Err((
                    line,
                    format!("{first:?} has no meaning here; put a name that holds it in quotes"),
                ));
            }
        };
        tokens.extend(token.map(|token| (token, line)));
        (line, rest) = (line + rest[..length].matches('\n').count(), &rest[length..]);
    }
    Ok(tokens)
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_.".contains(letter) || (!letter.is_ascii() && !letter.is_whitespace())
}
