//! The error of the reader and the writer, which remembers where in the bytes it arose.

use std::fmt;

use super::tree::Node;
use super::{MOST_DEPTH, MOST_WRAPPERS};
use crate::format::quote::excerpt;

/// The most characters of serde's own message that are shown. It may repeat any text from the file.
const MOST_MESSAGE: usize = 240;

pub(super) type Result<T> = std::result::Result<T, Problem>;

/// It is boxed, so that the results which carry it stay small.
#[derive(Debug)]
pub(super) struct Problem(Box<Details>);

#[derive(Debug)]
struct Details {
    cause: Cause,
    /// Where the innermost value that was being read or written starts.
    offset: Option<usize>,
}

#[derive(Debug)]
enum Cause {
    /// The bytes have a field that the type does not.
    Unplaced,
    /// The type has a field that the bytes do not.
    Missing(&'static str),
    Other(String),
}

impl Problem {
    pub fn new(message: impl fmt::Display) -> Self {
        Self::caused_by(Cause::Other(excerpt(&message.to_string(), MOST_MESSAGE)))
    }

    fn caused_by(cause: Cause) -> Self {
        Self(Box::new(Details { cause, offset: None }))
    }

    pub fn unplaced() -> Self {
        Self::caused_by(Cause::Unplaced)
    }

    pub fn too_deep() -> Self {
        Self::new(format_args!("it is nested more than {MOST_DEPTH} deep"))
    }

    pub fn too_many_wrappers() -> Self {
        Self::new(format_args!("it is nested in more than {MOST_WRAPPERS} options and newtypes"))
    }

    /// Places it in the value that starts at `offset`, unless a value inside that one has claimed it.
    pub fn at(mut self, offset: usize) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    pub fn offset(&self) -> usize {
        self.0.offset.unwrap_or(0)
    }

    pub fn is_unplaced(&self) -> bool {
        matches!(self.0.cause, Cause::Unplaced)
    }

    pub fn names_a_field(&self) -> bool {
        matches!(self.0.cause, Cause::Unplaced | Cause::Missing(_))
    }

    /// The message for the user. `bytes` are those that were being read, or that had been written.
    pub fn explain(&self, bytes: &[u8]) -> String {
        let Some(path) = Node::root(bytes).path_to(self.offset()) else { return self.to_string() };
        if self.is_unplaced() {
            let fix = "if it was renamed, add `#[serde(alias = ..)]`";
            format!("it has a field {path} that this game does not; {fix}")
        } else {
            format!("in {path}, {self}")
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.cause {
            Cause::Unplaced => f.write_str("it has data that this game has no place for"),
            Cause::Missing(field) => {
                write!(f, "missing field `{field}`; if it is new, add `#[serde(default)]`")
            }
            Cause::Other(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Problem {}

impl serde::ser::Error for Problem {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl serde::de::Error for Problem {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::caused_by(Cause::Missing(field))
    }
}
