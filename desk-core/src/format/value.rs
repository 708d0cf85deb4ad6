//! One value as MessagePack, with the names of its fields and variants.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) type Bytes = serde_bytes::ByteBuf;

pub(crate) fn encode<T: Serialize + ?Sized>(value: &T, into: &mut Vec<u8>) -> Result<(), String> {
    rmp_serde::encode::write_named(into, value).map_err(|error| error.to_string())
}

/// Takes one value off the front of `bytes`.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, String> {
    let mut reader = super::reader::Reader::new(bytes);
    let value = T::deserialize(&mut reader).map_err(explain)?;
    *bytes = reader.bytes;
    Ok(value)
}

fn explain(error: serde::de::value::Error) -> String {
    let text = error.to_string();
    if text.starts_with("missing field") { text + "; if it is new, add `#[serde(default)]`" } else { text }
}

/// A value for people to read, cut off after a few thousand characters.
pub(crate) fn show<T: Serialize + ?Sized>(value: &T) -> String {
    struct Short(String);
    impl fmt::Write for Short {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.push_str(text);
            if self.0.len() < 4000 { Ok(()) } else { Err(fmt::Error) }
        }
    }
    let (mut text, style) =
        (Short(String::new()), ron::ser::PrettyConfig::new().indentor("  ").depth_limit(3));
    let is_whole = ron::ser::to_writer_pretty(&mut text, value, style).is_ok();
    text.0 + if is_whole { "" } else { " ..." }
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
    fn every_form_of_serde_comes_back_and_deep_nesting_is_refused() {
        let named = Shape::Named { letter: 'é', inner: Box::new(Shape::Wrapped(None)) };
        let shapes = [Shape::Plain, Shape::Wrapped(Some(Unit)), Shape::Pair(i128::MIN, u128::MAX), named];
        let value: BTreeMap<_, _> = shapes
            .into_iter()
            .map(|shape| ((shape, -7_i8), ((), 0.1_f32, f64::MIN_POSITIVE, u64::MAX)))
            .collect();
        let mut bytes = Vec::new();
        encode(&value, &mut bytes).unwrap();
        assert_eq!(decode(&mut &bytes[..]), Ok(value));
        assert!(decode::<serde_json::Value>(&mut &[0x91; 100_000][..]).unwrap_err().contains("256 deep"));
    }
}
