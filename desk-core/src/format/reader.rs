//! Reads MessagePack for serde, and refuses to skip anything.
//!
//! `rmp-serde` skips a field that a type lacks, so a renamed one would load as its default without a word,
//! and `serde_ignored`, which reports that, cannot read a map whose keys are tuples.

use rmp::Marker;
use rmpv::ValueRef;
use serde::de::value::Error;
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Visitor};

/// Deeper nesting could overflow the stack.
const MOST_DEPTH: usize = 256;

type Result<T> = std::result::Result<T, Error>;

pub(super) struct Reader<'a> {
    pub bytes: &'a [u8],
    depth: usize,
    /// The last text, which is a field's name when its value is to be skipped.
    last: &'a str,
}

enum Item<'a> {
    Array(u32),
    Map(u32),
    Text(&'a str),
    Plain(ValueRef<'a>),
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, depth: 0, last: "" }
    }

    fn item(&mut self) -> Result<Item<'a>> {
        let cut = || Error::custom("its data end too soon");
        match Marker::from_u8(*self.bytes.first().ok_or_else(cut)?) {
            Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
                rmp::decode::read_array_len(&mut self.bytes).map(Item::Array).map_err(|_| cut())
            }
            Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
                rmp::decode::read_map_len(&mut self.bytes).map(Item::Map).map_err(|_| cut())
            }
            _ => match rmpv::decode::read_value_ref(&mut self.bytes).map_err(|_| cut())? {
                ValueRef::String(text) => {
                    self.last = text.into_str().ok_or_else(|| Error::custom("a text is not UTF-8"))?;
                    Ok(Item::Text(self.last))
                }
                value => Ok(Item::Plain(value)),
            },
        }
    }

    fn nested<T>(&mut self, left: u32, read: impl FnOnce(&mut Parts<'_, 'a>) -> Result<T>) -> Result<T> {
        if self.depth >= MOST_DEPTH {
            return Err(Error::custom("it is nested more than 256 deep"));
        }
        self.depth += 1;
        let mut parts = Parts { reader: self, left };
        let value = read(&mut parts)?;
        parts.reader.depth -= 1;
        if parts.left == 0 {
            Ok(value)
        } else {
            Err(Error::custom("it has more elements than this game's type"))
        }
    }

    fn wide(&mut self) -> Result<[u8; 16]> {
        match self.item()? {
            Item::Plain(ValueRef::Binary(bytes)) => bytes.try_into().ok(),
            Item::Plain(ValueRef::Integer(number)) => {
                number.as_i64().map(i128::from).or(number.as_u64().map(i128::from)).map(i128::to_be_bytes)
            }
            _ => None,
        }
        .ok_or_else(|| Error::custom("expected a 128-bit number"))
    }
}

impl<'a> Deserializer<'a> for &mut Reader<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.item()? {
            Item::Array(len) => self.nested(len, |parts| visitor.visit_seq(parts)),
            Item::Map(len) => self.nested(len, |parts| visitor.visit_map(parts)),
            Item::Text(text) => visitor.visit_borrowed_str(text),
            Item::Plain(ValueRef::Nil) => visitor.visit_unit(),
            Item::Plain(ValueRef::Boolean(value)) => visitor.visit_bool(value),
            Item::Plain(ValueRef::Integer(number)) => match number.as_u64() {
                Some(number) => visitor.visit_u64(number),
                None => visitor.visit_i64(number.as_i64().unwrap_or_default()),
            },
            Item::Plain(ValueRef::F32(value)) => visitor.visit_f32(value),
            Item::Plain(ValueRef::F64(value)) => visitor.visit_f64(value),
            Item::Plain(ValueRef::Binary(bytes)) => visitor.visit_borrowed_bytes(bytes),
            Item::Plain(_) => Err(Error::custom("it holds a MessagePack extension")),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.bytes.strip_prefix(&[Marker::Null.to_u8()]) {
            Some(rest) => {
                self.bytes = rest;
                visitor.visit_none()
            }
            None => visitor.visit_some(self),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        match self.item()? {
            Item::Array(0) | Item::Map(0) | Item::Plain(ValueRef::Nil) => visitor.visit_unit(),
            _ => Err(Error::custom(format_args!("it has data that `{name}` does not"))),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.item()? {
            Item::Text(variant) => visitor.visit_enum(de::value::BorrowedStrDeserializer::new(variant)),
            Item::Map(1) => {
                self.nested(1, |parts| visitor.visit_enum(de::value::MapAccessDeserializer::new(parts)))
            }
            _ => Err(Error::custom(format_args!("expected a variant of `{name}`"))),
        }
    }

    fn deserialize_i128<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_i128(i128::from_be_bytes(self.wide()?))
    }

    fn deserialize_u128<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_u128(u128::from_be_bytes(self.wide()?))
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, _: V) -> Result<V::Value> {
        let fix = "if it was renamed, add `#[serde(alias = ..)]`";
        Err(Error::custom(format_args!(
            "it has a field `{}` that this game does not; {fix}",
            self.last.escape_debug()
        )))
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit seq tuple tuple_struct map
        struct identifier
    }
}

/// The elements of an array, or the entries of a map.
struct Parts<'r, 'a> {
    reader: &'r mut Reader<'a>,
    left: u32,
}

impl<'a> de::SeqAccess<'a> for Parts<'_, 'a> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.reader).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.reader.bytes.len().min(self.left as usize))
    }
}

impl<'a> de::MapAccess<'a> for Parts<'_, 'a> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value> {
        seed.deserialize(&mut *self.reader)
    }
}
