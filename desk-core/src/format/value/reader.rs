//! Reads MessagePack for serde, and refuses to skip a field that the type does not declare.
//!
//! `rmp-serde` skips such a field, so a renamed one would silently load as its default. `serde_ignored`
//! reports that, but cannot read a map whose keys are tuples.

use rmp::Marker;
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::item::{Item, cut_short, is_extension, skip_value, take_item};
use super::problem::{Problem, Result};
use super::{MOST_DEPTH, MOST_WRAPPERS, SOME_EXTENSION};

type Name = &'static str;

/// What holds the value that is being read. It decides whether that value may be skipped.
#[derive(Clone, Copy)]
enum Holder {
    Array,
    Map,
    /// `name` is `None` after the first field, which alone can be a tag.
    Struct {
        name: Option<Name>,
        fields: &'static [Name],
    },
}

pub(super) struct Reader<'a> {
    rest: &'a [u8],
    total: usize,
    depth: usize,
    wrappers: usize,
    holder: Holder,
    /// The last text that was read. It is the field's name when serde asks to skip a value.
    last_text: &'a str,
    has_buffered: bool,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            rest: bytes,
            total: bytes.len(),
            depth: 0,
            wrappers: 0,
            holder: Holder::Array,
            last_text: "",
            has_buffered: false,
        }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn offset(&self) -> usize {
        self.total - self.rest.len()
    }

    /// Whether serde has copied a value to read it later, as it does for `flatten` and tags. It can drop
    /// fields from such a copy without asking this reader.
    pub fn has_buffered(&self) -> bool {
        self.has_buffered
    }

    fn visit<V: Visitor<'a>>(&mut self, visitor: V) -> Result<V::Value> {
        match take_item(&mut self.rest)? {
            Item::Array(len) => self.nested(len, Holder::Array, |parts| visitor.visit_seq(parts)),
            Item::Map(len) => self.nested(len, Holder::Map, |parts| visitor.visit_map(parts)),
            Item::Text(text) => {
                self.last_text = text;
                visitor.visit_borrowed_str(text)
            }
            Item::Nil => visitor.visit_unit(),
            Item::Boolean(value) => visitor.visit_bool(value),
            Item::Unsigned(number) => visitor.visit_u64(number),
            Item::Signed(number) => visitor.visit_i64(number),
            Item::F32(number) => visitor.visit_f32(number),
            Item::F64(number) => visitor.visit_f64(number),
            Item::Binary(bytes) => visitor.visit_borrowed_bytes(bytes),
            Item::Extension(SOME_EXTENSION, content) => self.visit_some(content, visitor),
            Item::Extension(..) => Err(Problem::new("it holds an unknown MessagePack extension")),
        }
    }

    fn visit_some<V: Visitor<'a>>(&mut self, content: &'a [u8], visitor: V) -> Result<V::Value> {
        let after = std::mem::replace(&mut self.rest, content);
        let value = self.wrapped(|reader| visitor.visit_some(reader));
        self.rest = after;
        value
    }

    fn wrapped<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.wrappers >= MOST_WRAPPERS {
            return Err(Problem::too_many_wrappers());
        }
        self.wrappers += 1;
        let value = read(self)?;
        self.wrappers -= 1;
        Ok(value)
    }

    fn nested<T>(
        &mut self,
        len: u32,
        holder: Holder,
        read: impl FnOnce(&mut Parts<'_, 'a>) -> Result<T>,
    ) -> Result<T> {
        if self.depth >= MOST_DEPTH {
            return Err(Problem::too_deep());
        }
        self.depth += 1;
        let mut parts = Parts { reader: self, holder, left: len };
        let value = read(&mut parts)?;
        if parts.left > 0 {
            return Err(Problem::new("it has more elements than this game's type"));
        }
        self.depth -= 1;
        Ok(value)
    }

    fn take_wide_integer(&mut self) -> Result<[u8; 16]> {
        let bytes = match take_item(&mut self.rest)? {
            Item::Binary(bytes) => bytes.try_into().ok(),
            // The field has been widened since the file was written.
            Item::Unsigned(number) => Some(i128::from(number).to_be_bytes()),
            Item::Signed(number) => Some(i128::from(number).to_be_bytes()),
            _ => None,
        };
        bytes.ok_or_else(|| Problem::new("expected a 128-bit number"))
    }

    fn peek(&self) -> Option<Marker> {
        self.rest.first().copied().map(Marker::from_u8)
    }

    /// Whether skipping the next value loses nothing that the game has not chosen to lose.
    fn may_skip(&self) -> bool {
        match self.holder {
            Holder::Array => true,
            Holder::Map => false,
            Holder::Struct { name, fields } => {
                // `#[serde(tag)]` on a struct writes the struct's name as a field, and never reads it.
                let is_tag =
                    matches!(take_item(&mut { self.rest }), Ok(Item::Text(text)) if Some(text) == name);
                is_tag || fields.contains(&self.last_text)
            }
        }
    }
}

macro_rules! self_described {
    ($($method:ident($($unused:ty),*)),*) => {$(
        fn $method<V: Visitor<'a>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value> {
            self.visit(visitor)
        }
    )*};
}

impl<'a> Deserializer<'a> for &mut Reader<'a> {
    type Error = Problem;

    self_described!(deserialize_i8(), deserialize_i16(), deserialize_i32(), deserialize_i64());
    self_described!(deserialize_u8(), deserialize_u16(), deserialize_u32(), deserialize_u64());
    self_described!(deserialize_bool(), deserialize_f32(), deserialize_f64(), deserialize_char());
    self_described!(deserialize_str(), deserialize_string(), deserialize_identifier());
    self_described!(deserialize_bytes(), deserialize_byte_buf(), deserialize_unit());
    self_described!(deserialize_seq(), deserialize_map());
    self_described!(deserialize_tuple(usize), deserialize_tuple_struct(Name, usize));

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.has_buffered = true;
        self.visit(visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        name: Name,
        fields: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        let holder = Holder::Struct { name: Some(name), fields };
        match take_item(&mut self.rest)? {
            Item::Map(len) => self.nested(len, holder, |parts| visitor.visit_map(parts)),
            Item::Array(len) => self.nested(len, Holder::Array, |parts| visitor.visit_seq(parts)),
            // A unit struct has gained fields since the file was written.
            Item::Nil => self.nested(0, holder, |parts| visitor.visit_map(parts)),
            _ => Err(Problem::new(format_args!("expected the fields of `{name}`"))),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.peek() == Some(Marker::Null) {
            self.rest = &self.rest[1..];
            visitor.visit_none()
        } else if self.rest.first().is_some_and(|&first| is_extension(first)) {
            self.visit(visitor)
        } else {
            self.wrapped(|reader| visitor.visit_some(reader))
        }
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, name: Name, visitor: V) -> Result<V::Value> {
        match take_item(&mut self.rest)? {
            Item::Array(0) | Item::Map(0) | Item::Nil => visitor.visit_unit(),
            _ => Err(Problem::new(format_args!("it has data that `{name}` does not"))),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: Name, visitor: V) -> Result<V::Value> {
        self.wrapped(|reader| visitor.visit_newtype_struct(reader))
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: Name,
        _: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        match take_item(&mut self.rest)? {
            Item::Text(variant) => visitor.visit_enum(BorrowedStrDeserializer::new(variant)),
            Item::Map(1) => self.nested(1, Holder::Map, |parts| visitor.visit_enum(parts)),
            _ => Err(Problem::new(format_args!("expected a variant of `{name}`"))),
        }
    }

    fn deserialize_i128<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_i128(i128::from_be_bytes(self.take_wide_integer()?))
    }

    fn deserialize_u128<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_u128(u128::from_be_bytes(self.take_wide_integer()?))
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if !self.may_skip() {
            return Err(Problem::unplaced());
        }
        skip_value(&mut self.rest)?;
        visitor.visit_unit()
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The elements of an array, or the entries of a map.
struct Parts<'r, 'a> {
    reader: &'r mut Reader<'a>,
    holder: Holder,
    left: u32,
}

impl<'a> Parts<'_, 'a> {
    fn read<T>(&mut self, read: impl FnOnce(&mut Reader<'a>) -> Result<T>) -> Result<T> {
        let offset = self.reader.offset();
        self.reader.holder = self.holder;
        read(self.reader).map_err(|problem| problem.at(offset))
    }

    fn next<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        self.read(|reader| seed.deserialize(reader)).map(Some)
    }
}

impl<'a> de::SeqAccess<'a> for Parts<'_, 'a> {
    type Error = Problem;

    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.next(seed)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.reader.rest.len().min(self.left as usize))
    }
}

impl<'a> de::MapAccess<'a> for Parts<'_, 'a> {
    type Error = Problem;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.next(seed)
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value> {
        let value = self.read(|reader| seed.deserialize(reader));
        if let Holder::Struct { name, .. } = &mut self.holder {
            *name = None;
        }
        value
    }
}

/// A variant with data is a map of one entry, from its name to the data.
impl<'a> de::EnumAccess<'a> for &mut Parts<'_, 'a> {
    type Error = Problem;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'a>>(self, seed: V) -> Result<(V::Value, Self)> {
        let variant = self.next(seed)?.ok_or_else(cut_short)?;
        Ok((variant, self))
    }
}

impl<'a> de::VariantAccess<'a> for &mut Parts<'_, 'a> {
    type Error = Problem;

    fn unit_variant(self) -> Result<()> {
        self.read(|reader| de::Deserialize::deserialize(reader))
    }

    fn newtype_variant_seed<T: DeserializeSeed<'a>>(self, seed: T) -> Result<T::Value> {
        self.read(|reader| seed.deserialize(reader))
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.read(|reader| reader.visit(visitor))
    }

    fn struct_variant<V: Visitor<'a>>(self, fields: &'static [Name], visitor: V) -> Result<V::Value> {
        self.read(|reader| reader.deserialize_struct("the variant", fields, visitor))
    }
}
