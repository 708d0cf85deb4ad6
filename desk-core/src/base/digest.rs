//! A hash of any serde value that ignores what is not state: the order of a map or a hash set, and a
//! NaN's bits.
//!
//! Journals hold digests, so a value's digest stays the same from one release to the next.

use std::fmt;

use serde::{Deserialize, Serialize, ser};

use crate::base::hash;

/// A hash of a world's state. Two worlds with the same digest will go on the same way.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Digest(u64);

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

pub(crate) struct Digester {
    hash: u64,
    bytes: usize,
    most_bytes: usize,
    /// The words that a [recorder](Digester::recorder) has been given.
    words: Option<Vec<u64>>,
}

impl Default for Digester {
    #[inline]
    fn default() -> Self {
        Self { hash: 0, bytes: 0, most_bytes: usize::MAX, words: None }
    }
}

impl Digest {
    #[inline]
    pub(crate) fn of<T: Serialize + ?Sized>(value: &T) -> Self {
        let mut digester = Digester::default();
        digester.add(value);
        digester.finish()
    }

    pub(crate) fn bits(self) -> u64 {
        self.0
    }
}

/// Closes a sequence, so that `[[1], [2]]` and `[[1, 2], []]` differ.
const END: u64 = 0x656e_645f_6f66_5f69;
/// Stands for a field that a struct left out, so that its value cannot pass for the next field's.
const SKIPPED: u64 = 0x736b_6970_7065_645f;

impl Digester {
    /// A digester that also keeps its words, so that another can be given the same ones.
    pub fn recorder() -> Self {
        // With no room for bytes, every word takes the slow path.
        Self { most_bytes: 0, words: Some(Vec::new()), ..Self::default() }
    }

    pub fn take_words(&mut self) -> std::vec::Drain<'_, u64> {
        self.words.as_mut().expect("only a recorder has words").drain(..)
    }

    #[inline]
    pub fn add<T: Serialize + ?Sized>(&mut self, value: &T) {
        // A value that refuses to be written still counts for what it wrote.
        if value.serialize(&mut *self).is_err() {
            let _ = self.word(!END);
        }
    }

    /// Adds a value of up to this size. All larger values count alike, and cost no more to add.
    pub fn add_small<T: Serialize>(&mut self, value: &T, most_bytes: usize) {
        let mut own = Self { most_bytes, ..Self::default() };
        self.add(&value.serialize(&mut own).ok().map(|()| own.hash));
    }

    pub fn finish(&self) -> Digest {
        Digest(self.hash)
    }

    /// About how much memory all that was added takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    #[inline]
    fn word(&mut self, word: u64) -> fmt::Result {
        self.bytes += 8;
        self.hash = hash::fold(self.hash, word);
        if self.bytes > self.most_bytes { self.record(word) } else { Ok(()) }
    }

    /// Fails unless this is a recorder.
    #[cold]
    fn record(&mut self, word: u64) -> fmt::Result {
        self.words.as_mut().map(|words| words.push(word)).ok_or(fmt::Error)
    }

    fn variant(&mut self, name: &str) -> Result<&mut Self, fmt::Error> {
        self.word(hash::bytes(name.as_bytes()))?;
        Ok(self)
    }

    fn unordered(&mut self) -> Unordered<'_> {
        let most_bytes = if self.words.is_some() { usize::MAX } else { self.most_bytes };
        Unordered {
            entry: Digester { hash: 0, bytes: self.bytes, most_bytes, words: None },
            outer: self,
            hashes: Vec::new(),
        }
    }
}

/// Whether `C` is a hash set, or an iterator over a hash table. Serde shows a set as a plain sequence, so
/// only the type's name reveals that its order is an accident.
fn is_unordered<C>() -> bool {
    let name = std::any::type_name::<C>();
    let outermost = name.split_once('<').map_or(name, |(outermost, _)| outermost);
    outermost.ends_with("::HashSet") || outermost.starts_with("std::collections::hash::")
}

macro_rules! words {
    ($($method:ident: $type:ty),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> fmt::Result {
            self.word(value as u64)
        }
    )*};
}

type Name = &'static str;

impl<'a> ser::Serializer for &'a mut Digester {
    type Ok = ();
    type Error = fmt::Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Unordered<'a>;
    type SerializeStruct = Fields<'a>;
    type SerializeStructVariant = Fields<'a>;

    words!(serialize_bool: bool, serialize_char: char);
    words!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    words!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);

    fn serialize_i128(self, value: i128) -> fmt::Result {
        self.serialize_u128(value as u128)
    }

    fn serialize_u128(self, value: u128) -> fmt::Result {
        self.word(value as u64)?;
        self.word((value >> 64) as u64)
    }

    fn serialize_f32(self, value: f32) -> fmt::Result {
        self.serialize_f64(value.into())
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> fmt::Result {
        self.word(if value.is_nan() { u64::MAX } else { value.to_bits() })
    }

    fn serialize_str(self, value: &str) -> fmt::Result {
        self.serialize_bytes(value.as_bytes())
    }

    fn serialize_bytes(self, value: &[u8]) -> fmt::Result {
        self.bytes += value.len();
        self.word(hash::bytes(value))
    }

    fn serialize_none(self) -> fmt::Result {
        self.word(0)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> fmt::Result {
        self.word(1)?;
        value.serialize(self)
    }

    fn serialize_unit(self) -> fmt::Result {
        self.word(0)
    }

    fn serialize_unit_struct(self, _: Name) -> fmt::Result {
        self.word(0)
    }

    fn serialize_unit_variant(self, _: Name, _: u32, variant: Name) -> fmt::Result {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> fmt::Result {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T>(self, _: Name, _: u32, variant: Name, value: &T) -> fmt::Result
    where
        T: Serialize + ?Sized,
    {
        value.serialize(self.variant(variant)?)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, fmt::Error> {
        Ok(self)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, fmt::Error> {
        Ok(self)
    }

    fn serialize_tuple_struct(self, _: Name, _: usize) -> Result<Self, fmt::Error> {
        Ok(self)
    }

    fn serialize_tuple_variant(self, _: Name, _: u32, variant: Name, _: usize) -> Result<Self, fmt::Error> {
        self.variant(variant)
    }

    fn collect_seq<C>(self, collection: C) -> fmt::Result
    where
        C: IntoIterator<Item: Serialize>,
    {
        if is_unordered::<C>() {
            let mut elements = self.unordered();
            for element in collection {
                elements.close_entry_with(&element)?;
            }
            return elements.finish();
        }
        for element in collection {
            element.serialize(&mut *self)?;
        }
        self.word(END)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Unordered<'a>, fmt::Error> {
        Ok(self.unordered())
    }

    #[inline]
    fn serialize_struct(self, _: Name, _: usize) -> Result<Fields<'a>, fmt::Error> {
        Ok(Fields { digester: self, skipped: 0 })
    }

    fn serialize_struct_variant(
        self,
        _: Name,
        _: u32,
        variant: Name,
        _: usize,
    ) -> Result<Fields<'a>, fmt::Error> {
        Ok(Fields { digester: self.variant(variant)?, skipped: 0 })
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! sequences {
    ($($trait:ident::$method:ident),*) => {$(
        impl ser::$trait for &mut Digester {
            type Ok = ();
            type Error = fmt::Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> fmt::Result {
                value.serialize(&mut **self)
            }

            #[inline]
            fn end(self) -> fmt::Result {
                self.word(END)
            }
        }
    )*};
}

sequences!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

/// Hashes a struct's fields without their names, so that renaming one changes nothing.
///
/// A field that is left out counts only when a later one is written. So a struct can gain a last field, and
/// keeps its digest for as long as it leaves that field out.
pub(crate) struct Fields<'a> {
    digester: &'a mut Digester,
    skipped: usize,
}

macro_rules! structs {
    ($($trait:ident),*) => {$(
        impl ser::$trait for Fields<'_> {
            type Ok = ();
            type Error = fmt::Error;

            #[inline]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, _: Name, value: &T) -> fmt::Result {
                for _ in 0..std::mem::take(&mut self.skipped) {
                    self.digester.word(SKIPPED)?;
                }
                value.serialize(&mut *self.digester)
            }

            #[inline]
            fn skip_field(&mut self, _: Name) -> fmt::Result {
                self.skipped += 1;
                Ok(())
            }

            #[inline]
            fn end(self) -> fmt::Result {
                self.digester.word(END)
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);

/// Hashes each entry of a map or a set by itself, so that the hashes can be sorted.
pub(crate) struct Unordered<'a> {
    outer: &'a mut Digester,
    entry: Digester,
    hashes: Vec<u64>,
}

impl Unordered<'_> {
    fn close_entry_with<T: Serialize + ?Sized>(&mut self, value: &T) -> fmt::Result {
        value.serialize(&mut self.entry)?;
        self.hashes.push(std::mem::take(&mut self.entry.hash));
        Ok(())
    }

    fn finish(mut self) -> fmt::Result {
        self.hashes.sort_unstable();
        self.outer.bytes = self.entry.bytes;
        self.hashes.serialize(self.outer)
    }
}

impl ser::SerializeMap for Unordered<'_> {
    type Ok = ();
    type Error = fmt::Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> fmt::Result {
        key.serialize(&mut self.entry)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> fmt::Result {
        self.close_entry_with(value)
    }

    fn end(self) -> fmt::Result {
        self.finish()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

    use super::*;

    fn of(value: impl Serialize) -> Digest {
        Digest::of(&value)
    }

    #[test]
    fn map_order_and_nan_bits_are_not_state() {
        let pairs = (0..50).map(|n| (n, n * n));
        assert_eq!(of(pairs.clone().collect::<HashMap<_, _>>()), of(pairs.collect::<BTreeMap<_, _>>()));
        assert_eq!(of(f64::NAN), of(-f64::NAN));
    }

    #[test]
    fn a_hash_set_counts_in_any_order_and_other_sequences_in_theirs() {
        let set = |count| (0..count).collect::<HashSet<u32>>();
        assert_eq!(of(set(50)), of(set(50)));
        assert_ne!(of(set(50)), of(set(49)));
        assert_ne!(of(vec![set(1), set(2)]), of(vec![set(2), set(1)]));
        assert_ne!(of(vec![1, 2]), of(vec![2, 1]));
        // A tuple does not go through `collect_seq`, so it shows what a sequence's digest has always been.
        assert_eq!(of(vec![1, 2]), of((1, 2)));
        assert_eq!(of(BTreeSet::from([2, 1])), of((1, 2)));
    }

    #[test]
    fn a_skipped_field_counts_only_before_a_written_one() {
        #[derive(Serialize)]
        struct Purse {
            #[serde(skip_serializing_if = "Option::is_none")]
            gold: Option<u32>,
            #[serde(skip_serializing_if = "Option::is_none")]
            debt: Option<u32>,
        }

        let rich = of(Purse { gold: Some(5), debt: None });
        assert_ne!(rich, of(Purse { gold: None, debt: Some(5) }));
        assert_eq!(rich, of((Some(5),)));
    }

    #[test]
    fn shape_and_sign_are_state() {
        assert_ne!(of(vec![vec![1], vec![2]]), of(vec![vec![1, 2], vec![]]));
        assert_ne!(of(BTreeMap::from([(1, 2), (3, 4)])), of(BTreeMap::from([(1, 4), (3, 2)])));
        assert_ne!(of(Some(0)), of(None::<i32>));
        assert_ne!(of(0.0), of(-0.0));
    }
}
