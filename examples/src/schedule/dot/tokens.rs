//! The tokens of DOT. They are read one at a time and borrow from the text, so they take no memory.

use std::borrow::Cow;

use crate::schedule::listing::{Fault, quoted};

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    /// A name or a number without quotes. It may be a keyword.
    Word(&'a str),
    /// What stood between double quotes, with its escapes.
    Quoted(&'a str),
    /// What stood between angle brackets.
    Html(&'a str),
    Arrow,
    Sign(char),
    End,
}

/// A name, a number or a string. DOT calls all of these IDs.
pub struct Name<'a> {
    pub text: Cow<'a, str>,
    pub is_html: bool,
}

pub struct Tokens<'a> {
    next: Token<'a>,
    /// The text after `next`.
    rest: &'a str,
    /// The lines on which the last token that was taken, `next`, and `rest` begin.
    last_line: usize,
    next_line: usize,
    rest_line: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Result<Self, Fault> {
        let mut tokens = Self { next: Token::End, rest: text, last_line: 1, next_line: 1, rest_line: 1 };
        tokens.advance()?;
        Ok(tokens)
    }

    /// The line of the last token that was taken.
    pub fn line(&self) -> usize {
        self.last_line
    }

    /// A fault on that line.
    pub fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault::new(self.last_line, cause)
    }

    /// The fault of finding the next token where `what` should be.
    pub fn expected(&self, what: &str) -> Fault {
        let found = match self.next {
            Token::End => return self.fault(format!("the file ends where {what} should be")),
            Token::Word(text) | Token::Quoted(text) | Token::Html(text) => quoted(text),
            Token::Arrow => "->".to_owned(),
            Token::Sign(sign) => sign.to_string(),
        };
        Fault::new(self.next_line, format!("expected {what}, found `{found}`"))
    }

    pub fn is_at_end(&self) -> bool {
        self.next == Token::End
    }

    pub fn is_at_sign(&self, sign: char) -> bool {
        self.next == Token::Sign(sign)
    }

    /// Keywords may be written in any letter case.
    pub fn is_at_keyword(&self, keyword: &str) -> bool {
        matches!(self.next, Token::Word(word) if word.eq_ignore_ascii_case(keyword))
    }

    pub fn take_sign(&mut self, sign: char) -> Result<bool, Fault> {
        self.take_if(self.is_at_sign(sign))
    }

    pub fn take_keyword(&mut self, keyword: &str) -> Result<bool, Fault> {
        self.take_if(self.is_at_keyword(keyword))
    }

    pub fn take_arrow(&mut self) -> Result<bool, Fault> {
        self.take_if(self.next == Token::Arrow)
    }

    /// Takes a name if one is next. Quoted strings with `+` between them make one name.
    pub fn take_name(&mut self) -> Result<Option<Name<'a>>, Fault> {
        let mut name = match self.next {
            Token::Word(text) => Name { text: text.into(), is_html: false },
            Token::Quoted(text) => Name { text: unescaped(text), is_html: false },
            Token::Html(text) => Name { text: text.into(), is_html: true },
            Token::Arrow | Token::Sign(_) | Token::End => return Ok(None),
        };
        self.advance()?;
        while self.take_sign('+')? {
            let Token::Quoted(more) = self.next else { return Err(self.expected("a quoted string")) };
            name.text.to_mut().push_str(&unescaped(more));
            self.advance()?;
        }
        Ok(Some(name))
    }

    pub fn expect_name(&mut self, what: &str) -> Result<Name<'a>, Fault> {
        self.take_name()?.ok_or_else(|| self.expected(what))
    }

    fn take_if(&mut self, is_wanted: bool) -> Result<bool, Fault> {
        if is_wanted {
            self.advance()?;
        }
        Ok(is_wanted)
    }

    fn advance(&mut self) -> Result<(), Fault> {
        self.skip_space_and_comments()?;
        self.last_line = self.next_line;
        self.next_line = self.rest_line;
        let (token, length) = first_token(self.rest).map_err(|cause| Fault::new(self.rest_line, cause))?;
        self.next = token;
        self.skip(length);
        Ok(())
    }

    fn skip_space_and_comments(&mut self) -> Result<(), Fault> {
        loop {
            self.skip(self.rest.len() - self.rest.trim_start().len());
            if self.rest.starts_with('#') || self.rest.starts_with("//") {
                self.skip(self.rest.find('\n').unwrap_or(self.rest.len()));
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                let end = comment.find("*/");
                let end = end.ok_or_else(|| Fault::new(self.rest_line, "this comment is never closed"))?;
                self.skip("/*".len() + end + "*/".len());
            } else {
                return Ok(());
            }
        }
    }

    fn skip(&mut self, length: usize) {
        let (skipped, rest) = self.rest.split_at(length);
        self.rest_line += skipped.bytes().filter(|&byte| byte == b'\n').count();
        self.rest = rest;
    }
}

/// The token at the start of `text`, and its length in bytes.
fn first_token(text: &str) -> Result<(Token<'_>, usize), String> {
    let Some(first) = text.chars().next() else { return Ok((Token::End, 0)) };
    match first {
        '{' | '}' | '[' | ']' | '=' | ';' | ',' | ':' | '+' => Ok((Token::Sign(first), 1)),
        '-' if text.starts_with("->") => Ok((Token::Arrow, 2)),
        '-' if text.starts_with("--") => Err("`--` has no direction; use `digraph` and `->`".to_owned()),
        '"' => {
            let end = closing_quote(text).ok_or("this quotation is never closed")?;
            Ok((Token::Quoted(&text[1..end]), end + 1))
        }
        '<' => {
            let end = closing_bracket(text).ok_or("this `<` is never closed")?;
            Ok((Token::Html(&text[1..end]), end + 1))
        }
        _ if first == '-' || is_in_word(first) => {
            let after = text[first.len_utf8()..].trim_start_matches(is_in_word);
            let length = text.len() - after.len();
            Ok((Token::Word(&text[..length]), length))
        }
        _ => Err(format!("{first:?} has no meaning here; put a name that holds it in quotes")),
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_.".contains(letter) || (!letter.is_ascii() && !letter.is_whitespace())
}

fn closing_quote(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1);
    loop {
        match bytes.next()? {
            (at, b'"') => return Some(at),
            (_, b'\\') => drop(bytes.next()),
            _ => {}
        }
    }
}

fn closing_bracket(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'<' => depth += 1,
            b'>' if depth == 1 => return Some(at),
            b'>' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// DOT's strings have two escapes: `\"` is a quote, and a backslash at the end of a line joins two lines.
/// Every other backslash stays, and means something only in a label.
fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let mut plain = String::new();
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        if letter != '\\' {
            plain.push(letter);
            continue;
        }
        match letters.next() {
            Some('"') => plain.push('"'),
            Some('\n') | None => {}
            Some(other) => plain.extend(['\\', other]),
        }
    }
    plain.into()
}
