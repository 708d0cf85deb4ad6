//! Writes MessagePack for serde.
//!
//! It differs from `rmp-serde` where that writes what cannot be read back. A unit struct is nil, which
//! untagged enums need. `Some(None)` differs from `None`. Nesting has the reader's limit. And an error
//! knows its place, so that it can name the field.

use std::cell::RefCell;

use rmp::{Marker, encode};
use serde::{Serialize, ser};

use super::item::is_extension;
use super::problem::{Problem, Result};
use super::{MOST_DEPTH, MOST_WRAPPERS, SOME_EXTENSION};

type Name = &'static str;

/// A value that serde cannot read back when it is under `flatten` or a tag.
#[derive(Clone, Copy)]
pub(super) struct Suspect {
    pub offset: usize,
    pub what: &'static str,
}

pub(super) struct Writer<'a> {
    out: &'a mut Vec<u8>,
    /// Where the outermost value starts in `out`.
    start: usize,
    depth: usize,
    wrappers: usize,
    /// Only collected to explain a failure.
    suspects: Option<&'a RefCell<Vec<Suspect>>>,
}

/// Only a value that is too long for MessagePack can fail, since a `Vec` takes any bytes.
fn length(length: usize) -> Result<u32> {
    u32::try_from(length).map_err(|_| Problem::new("it has more than 2^32 elements"))
}

fn written<T, E: std::fmt::Display>(outcome: std::result::Result<T, E>) -> Result<()> {
    outcome.map(drop).map_err(Problem::new)
}

impl<'a> Writer<'a> {
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self { start: out.len(), out, depth: 0, wrappers: 0, suspects: None }
    }

    pub fn collecting(out: &'a mut Vec<u8>, suspects: &'a RefCell<Vec<Suspect>>) -> Self {
        Self { suspects: Some(suspects), ..Self::new(out) }
    }

    fn offset(&self) -> usize {
        self.out.len() - self.start
    }

    fn suspect(&self, what: &'static str) {
        if let Some(suspects) = self.suspects {
            suspects.borrow_mut().push(Suspect { offset: self.offset(), what });
        }
    }

    /// Writes an element, a key or a field's value.
    fn part<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let offset = self.offset();
        value.serialize(&mut *self).map_err(|problem| problem.at(offset))
    }

    fn wrapped<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        if self.wrappers >= MOST_WRAPPERS {
            return Err(Problem::too_many_wrappers());
        }
        self.wrappers += 1;
        value.serialize(&mut *self)?;
        self.wrappers -= 1;
        Ok(())
    }

    #[inline]
    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth <= MOST_DEPTH { Ok(()) } else { Err(Problem::too_deep()) }
    }

    /// A variant with data is a map from its name to the data.
    fn begin_variant(&mut self, variant: Name) -> Result<()> {
        self.descend()?;
        written(encode::write_map_len(self.out, 1))?;
        written(encode::write_str(self.out, variant))
    }

    #[inline]
    fn begin<'w>(&'w mut self, shape: Shape, len: Option<usize>) -> Result<Parts<'w, 'a>> {
        self.descend()?;
        // An unknown length takes the widest form, and is filled in at the end.
        let stated = len.map_or(Ok(u32::MAX), length)?;
        match shape {
            Shape::Array => written(encode::write_array_len(self.out, stated))?,
            Shape::Map => written(encode::write_map_len(self.out, stated))?,
        }
        let blank_length = len.is_none().then(|| self.out.len() - size_of::<u32>());
        Ok(Parts { writer: self, blank_length, count: 0, levels: 1 })
    }

    fn begin_in_variant<'w>(&'w mut self, variant: Name, shape: Shape, len: usize) -> Result<Parts<'w, 'a>> {
        self.begin_variant(variant)?;
        Ok(Parts { levels: 2, ..self.begin(shape, Some(len))? })
    }
}

#[derive(Clone, Copy)]
enum Shape {
    Array,
    Map,
}

macro_rules! integers {
    ($write:ident: $($method:ident($type:ty)),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<()> {
            written(encode::$write(self.out, value.into()))
        }
    )*};
}

impl<'w, 'a> ser::Serializer for &'w mut Writer<'a> {
    type Ok = ();
    type Error = Problem;
    type SerializeSeq = Parts<'w, 'a>;
    type SerializeTuple = Parts<'w, 'a>;
    type SerializeTupleStruct = Parts<'w, 'a>;
    type SerializeTupleVariant = Parts<'w, 'a>;
    type SerializeMap = Parts<'w, 'a>;
    type SerializeStruct = Parts<'w, 'a>;
    type SerializeStructVariant = Parts<'w, 'a>;

    integers!(write_sint: serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64));
    integers!(write_uint: serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64));

    fn serialize_bool(self, value: bool) -> Result<()> {
        written(encode::write_bool(self.out, value))
    }

    fn serialize_i128(self, value: i128) -> Result<()> {
        self.serialize_u128(value as u128)
    }

    fn serialize_u128(self, value: u128) -> Result<()> {
        self.suspect("a 128-bit number");
        self.serialize_bytes(&value.to_be_bytes())
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result<()> {
        written(encode::write_f32(self.out, value))
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<()> {
        written(encode::write_f64(self.out, value))
    }

    fn serialize_char(self, value: char) -> Result<()> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, value: &str) -> Result<()> {
        length(value.len())?;
        written(encode::write_str(self.out, value))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<()> {
        length(value.len())?;
        written(encode::write_bin(self.out, value))
    }

    fn serialize_none(self) -> Result<()> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        let start = self.out.len();
        self.wrapped(value)?;
        let is_like_an_option =
            self.out.get(start).is_some_and(|&first| first == Marker::Null.to_u8() || is_extension(first));
        if is_like_an_option {
            let content = self.out.split_off(start);
            written(encode::write_ext_meta(self.out, length(content.len())?, SOME_EXTENSION))?;
            self.out.extend(content);
        }
        Ok(())
    }

    fn serialize_unit(self) -> Result<()> {
        written(encode::write_nil(self.out))
    }

    fn serialize_unit_struct(self, _: Name) -> Result<()> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: Name, _: u32, variant: Name) -> Result<()> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Result<()> {
        self.wrapped(value)
    }

    fn serialize_newtype_variant<T>(self, _: Name, _: u32, variant: Name, value: &T) -> Result<()>
    where
        T: Serialize + ?Sized,
    {
        self.begin_variant(variant)?;
        self.part(value)?;
        self.depth -= 1;
        Ok(())
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Parts<'w, 'a>> {
        self.begin(Shape::Array, len)
    }

    fn serialize_tuple(self, len: usize) -> Result<Parts<'w, 'a>> {
        self.begin(Shape::Array, Some(len))
    }

    fn serialize_tuple_struct(self, _: Name, len: usize) -> Result<Parts<'w, 'a>> {
        self.begin(Shape::Array, Some(len))
    }

    fn serialize_tuple_variant(self, _: Name, _: u32, variant: Name, len: usize) -> Result<Parts<'w, 'a>> {
        self.begin_in_variant(variant, Shape::Array, len)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Parts<'w, 'a>> {
        self.begin(Shape::Map, len)
    }

    fn serialize_struct(self, _: Name, len: usize) -> Result<Parts<'w, 'a>> {
        self.begin(Shape::Map, Some(len))
    }

    fn serialize_struct_variant(self, _: Name, _: u32, variant: Name, len: usize) -> Result<Parts<'w, 'a>> {
        self.begin_in_variant(variant, Shape::Map, len)
    }

    fn is_human_readable(&self) -> bool {
        // Only a type that has two forms asks, and serde's buffer will ask it for the other one.
        self.suspect("a type that has both a text form and a compact form");
        false
    }
}

/// The elements of an array, or the entries of a map.
pub(super) struct Parts<'w, 'a> {
    writer: &'w mut Writer<'a>,
    /// Where the length goes, if it was not known at the start.
    blank_length: Option<usize>,
    count: usize,
    /// The levels of nesting that end with these parts.
    levels: usize,
}

impl Parts<'_, '_> {
    fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.count += 1;
        self.writer.part(value)
    }

    fn field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result<()> {
        written(encode::write_str(self.writer.out, name))?;
        self.element(value)
    }

    #[inline]
    fn finish(self) -> Result<()> {
        if let Some(at) = self.blank_length {
            let count = length(self.count)?.to_be_bytes();
            self.writer.out[at..at + count.len()].copy_from_slice(&count);
        }
        self.writer.depth -= self.levels;
        Ok(())
    }
}

macro_rules! compounds {
    ($($trait:ident::$method:ident => $helper:ident($($name:ident)?)),*) => {$(
        impl ser::$trait for Parts<'_, '_> {
            type Ok = ();
            type Error = Problem;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: Name,)? value: &T) -> Result<()> {
                self.$helper($($name,)? value)
            }

            fn end(self) -> Result<()> {
                self.finish()
            }
        }
    )*};
}

compounds!(
    SerializeSeq::serialize_element => element(),
    SerializeTuple::serialize_element => element(),
    SerializeTupleStruct::serialize_field => element(),
    SerializeTupleVariant::serialize_field => element(),
    SerializeStruct::serialize_field => field(name),
    SerializeStructVariant::serialize_field => field(name)
);

impl ser::SerializeMap for Parts<'_, '_> {
    type Ok = ();
    type Error = Problem;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.writer.part(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.element(value)
    }

    fn end(self) -> Result<()> {
        self.finish()
    }
}
