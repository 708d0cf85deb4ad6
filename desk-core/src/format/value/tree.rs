//! Walks MessagePack without knowing its type, to name the field at a place in the bytes.
//!
//! The bytes may end in the middle of a value, as they do when the writer has failed.

use super::item::{Item, skip_value, take_item};
use crate::format::quote::excerpt;

/// The most characters of one key, and of a whole path, that an error shows.
const MOST_KEY: usize = 60;
const MOST_PATH: usize = 160;

/// One value within `bytes`.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    bytes: &'a [u8],
    pub start: usize,
    /// `usize::MAX` if the bytes end before the value does.
    pub end: usize,
}

/// An entry of a map.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub key: Node<'a>,
    pub value: Node<'a>,
}

pub(super) enum Children<'a> {
    None,
    Elements(Vec<Node<'a>>),
    Fields(Vec<Field<'a>>),
}

impl<'a> Node<'a> {
    pub fn root(bytes: &'a [u8]) -> Self {
        Self::at(bytes, 0)
    }

    /// The value that starts at `start`.
    pub fn at(bytes: &'a [u8], start: usize) -> Self {
        let mut rest = bytes.get(start..).unwrap_or_default();
        let end = if skip_value(&mut rest).is_ok() { bytes.len() - rest.len() } else { usize::MAX };
        Self { bytes, start, end }
    }

    /// This value's own bytes.
    pub fn bytes(self) -> &'a [u8] {
        self.bytes.get(self.start..self.end.min(self.bytes.len())).unwrap_or_default()
    }

    pub fn contains(self, offset: usize) -> bool {
        (self.start..self.end).contains(&offset)
    }

    pub fn text(self) -> Option<&'a str> {
        match take_item(&mut self.bytes()) {
            Ok(Item::Text(text)) => Some(text),
            _ => None,
        }
    }

    pub fn children(self) -> Children<'a> {
        let mut rest = self.bytes();
        let item = take_item(&mut rest);
        let first = self.start + self.bytes().len() - rest.len();
        match item {
            Ok(Item::Array(len)) => Children::Elements(self.values_from(first, len.into())),
            Ok(Item::Map(len)) => {
                let values = self.values_from(first, 2 * u64::from(len));
                let (pairs, _) = values.as_chunks();
                Children::Fields(pairs.iter().map(|&[key, value]| Field { key, value }).collect())
            }
            _ => Children::None,
        }
    }

    fn values_from(self, mut start: usize, count: u64) -> Vec<Self> {
        let mut values = Vec::new();
        while (values.len() as u64) < count && start <= self.bytes.len() {
            let value = Self::at(self.bytes, start);
            values.push(value);
            start = value.end;
        }
        values
    }

    /// The path from this value to the one at `offset`, in backquotes: `bags[2].gold`. It is `None` for
    /// this value itself.
    pub fn path_to(self, offset: usize) -> Option<String> {
        let mut path = String::new();
        let mut node = self;
        while node.start < offset {
            let Some((step, child)) = node.step_towards(offset) else { break };
            path += &step;
            node = child;
        }
        let path = path.strip_prefix('.').unwrap_or(&path);
        (!path.is_empty()).then(|| format!("`{}`", excerpt(path, MOST_PATH)))
    }

    /// The child that holds `offset`, and how a path names it.
    fn step_towards(self, offset: usize) -> Option<(String, Self)> {
        match self.children() {
            Children::None => None,
            Children::Elements(elements) => {
                let index = elements.iter().position(|element| element.contains(offset))?;
                Some((format!("[{index}]"), elements[index]))
            }
            Children::Fields(fields) => {
                let field = fields.into_iter().find(|field| field.value.contains(offset))?;
                Some((field.key.as_step(), field.value))
            }
        }
    }

    fn as_step(self) -> String {
        match take_item(&mut self.bytes()) {
            Ok(Item::Text(name)) => format!(".{}", excerpt(name, MOST_KEY)),
            Ok(Item::Unsigned(number)) => format!("[{number}]"),
            Ok(Item::Signed(number)) => format!("[{number}]"),
            _ => "[..]".to_owned(),
        }
    }
}
