//! One serde value as MessagePack, with the names of its fields and variants.
//!
//! Invariants: a value that [`encode_checked`] accepts comes back from [`decode`] with the same digest, and
//! `decode` drops no field silently.

mod blame;
mod item;
mod problem;
mod reader;
mod tree;
mod unplaced;
mod writer;

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::Digest;
use reader::Reader;
use writer::Writer;

pub(crate) type Bytes = serde_bytes::ByteBuf;

/// The deepest nesting of arrays and maps. Reading a deeper value could overflow the stack.
const MOST_DEPTH: usize = 256;
/// The same for options and newtypes, which take no level of their own in MessagePack.
const MOST_WRAPPERS: usize = 4 * MOST_DEPTH;
/// The MessagePack extension that holds the content of a `Some` which would otherwise read as `None`.
const SOME_EXTENSION: i8 = 1;

/// Appends `value` to `into`.
pub(crate) fn encode<T: Serialize + ?Sized>(value: &T, into: &mut Vec<u8>) -> Result<(), String> {
    let start = into.len();
    let written = value.serialize(&mut Writer::new(into));
    written.map_err(|problem| problem.explain(&into[start..]))
}

/// Appends `value` to `into`, and proves that it will load by reading it back. Returns the copy.
pub(crate) fn encode_checked<T>(value: &T, into: &mut Vec<u8>) -> Result<T, String>
where
    T: Serialize + DeserializeOwned,
{
    let start = into.len();
    encode(value, into)?;
    let written = &into[start..];
    let mut reader = Reader::new(written);
    let copy = T::deserialize(&mut reader).map_err(|problem| blame::unreadable(value, written, &problem))?;
    if reader.rest().is_empty() && Digest::of(&copy) == Digest::of(value) {
        Ok(copy)
    } else {
        Err(blame::changed(written, &copy))
    }
}

/// Takes one value off the front of `bytes`.
pub(crate) fn decode<T: Serialize + DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, String> {
    let mut reader = Reader::new(bytes);
    let value = T::deserialize(&mut reader).map_err(|problem| problem.explain(bytes))?;
    if reader.has_buffered() {
        unplaced::check(&bytes[..reader.offset()], &value)?;
    }
    *bytes = reader.rest();
    Ok(value)
}

/// Reads a type that cannot be written again, so a field that it drops under `flatten` or a tag is not
/// noticed.
pub(super) fn decode_unchecked<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    T::deserialize(&mut Reader::new(bytes)).map_err(|problem| problem.explain(bytes))
}

/// Takes one value off the front of `bytes`, whatever it is.
pub(super) fn skip(bytes: &mut &[u8]) -> Result<(), String> {
    item::skip_value(bytes).map_err(|problem| problem.to_string())
}

/// A value for people to read, cut off after a few thousand characters.
pub(crate) fn show<T: Serialize + ?Sized>(value: &T) -> String {
    let style = ron::ser::PrettyConfig::new().indentor("  ").depth_limit(3);
    let mut short = ShortText::default();
    if ron::ser::to_writer_pretty(&mut short, value, style).is_err() {
        short.text.push_str(" ...");
    }
    short.text
}

/// Refuses more text once it is long enough to fill a panel.
#[derive(Default)]
struct ShortText {
    text: String,
}

impl fmt::Write for ShortText {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        self.text.push_str(more);
        if self.text.len() < 4000 { Ok(()) } else { Err(fmt::Error) }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::Deserialize;

    use super::*;

    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
    struct Unit;

    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
    enum Shape {
        Plain,
        Wrapped(Option<Unit>),
        Pair(i128, u128),
        Named { letter: char, inner: Box<Shape> },
    }

    #[test]
    fn every_form_of_serde_comes_back() {
        let named = Shape::Named { letter: 'é', inner: Box::new(Shape::Wrapped(None)) };
        let shapes = [Shape::Plain, Shape::Wrapped(Some(Unit)), Shape::Pair(i128::MIN, u128::MAX), named];
        let value: BTreeMap<_, _> = shapes
            .into_iter()
            .map(|shape| ((shape, -7_i8), (Some(Some(None::<u8>)), 0.1_f32, f64::MIN_POSITIVE, u64::MAX)))
            .collect();
        let mut bytes = Vec::new();
        encode(&value, &mut bytes).unwrap();
        assert_eq!(decode(&mut &bytes[..]), Ok(value));
    }

    #[test]
    fn endless_nesting_is_refused() {
        #[derive(Debug, Serialize, Deserialize)]
        struct Chain(Option<Box<Chain>>);

        let arrays = decode::<serde_json::Value>(&mut &[0x91; 100_000][..]);
        assert!(arrays.unwrap_err().contains("256 deep"));
        // Each link would read the same byte again.
        assert!(decode::<Chain>(&mut &[1][..]).unwrap_err().contains("nested"));
    }
}
