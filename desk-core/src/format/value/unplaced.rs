//! Finds a field that was dropped under `flatten` or a tag.
//!
//! There serde copies the data into a buffer, and skips unknown fields of the buffer without telling the
//! reader. So the loaded value is written again and compared with the file. A key that has vanished was
//! either dropped, or read under an alias. Two more loads tell which: a key that the type reads cannot be
//! both left out and given twice with no effect.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::problem::Problem;
use super::tree::{Children, Field, Node};
use super::{decode_unchecked, encode};
use crate::base::Digest;

/// A list may hold the same renamed field a million times, and each trial loads the whole value. So a key
/// is tried once for each place and variant in which it appears, and in no more than this many.
const MOST_TRIALS_OF_A_KEY: usize = 64;
/// The same for all of a value's keys together.
const MOST_TRIALS: usize = 1024;

/// Fails if `saved` has a field that played no part in `loaded`.
pub(super) fn check<T: Serialize + DeserializeOwned>(saved: &[u8], loaded: &T) -> Result<(), String> {
    let mut rewritten = Vec::with_capacity(saved.len());
    encode(loaded, &mut rewritten)?;
    let mut search = Search::default();
    search.compare(Node::root(saved), Some(Node::root(&rewritten)), "");
    if search.vanished.is_empty() {
        return Ok(());
    }
    let digest = Digest::of(loaded);
    let loads_alike =
        |bytes: &[u8]| decode_unchecked::<T>(bytes).is_ok_and(|other| Digest::of(&other) == digest);
    for vanished in search.vanished {
        if loads_alike(&vanished.repeated(saved, 2)) && loads_alike(&vanished.repeated(saved, 0)) {
            return Err(Problem::unplaced().at(vanished.field.value.start).explain(saved));
        }
    }
    Ok(())
}

/// A field of the file that the loaded value does not write.
struct Vanished<'a> {
    map: Node<'a>,
    /// Where the map's first field starts, and how many it has.
    first_field: usize,
    fields: usize,
    field: Field<'a>,
}

impl Vanished<'_> {
    /// A copy of `saved` that has this field `times` times.
    fn repeated(&self, saved: &[u8], times: usize) -> Vec<u8> {
        let field = self.field.key.start..self.field.value.end;
        let mut bytes = saved[..self.map.start].to_vec();
        let fields = (self.fields - 1 + times) as u32;
        rmp::encode::write_map_len(&mut bytes, fields).expect("a vector takes any bytes");
        bytes.extend(&saved[self.first_field..field.start]);
        bytes.extend(saved[field.clone()].repeat(times));
        bytes.extend(&saved[field.end..]);
        bytes
    }
}

/// What tells two appearances of a key apart, as far as the bytes show it.
#[derive(PartialEq, Eq, Hash)]
struct Appearance<'a> {
    /// The key of the field that holds the map.
    holder: &'a str,
    /// The map's first value if that is a text, as a tag is.
    tag: Option<&'a str>,
    fields: usize,
}

#[derive(Default)]
struct Search<'a> {
    vanished: Vec<Vanished<'a>>,
    appearances: HashMap<&'a [u8], HashSet<Appearance<'a>>>,
}

impl<'a> Search<'a> {
    /// `rewritten` is `None` where it is not known what became of `saved`.
    fn compare(&mut self, saved: Node<'a>, rewritten: Option<Node>, holder: &'a str) {
        if rewritten.is_some_and(|rewritten| rewritten.bytes() == saved.bytes()) {
            return;
        }
        let counterparts = rewritten.map_or(Children::None, Node::children);
        match (saved.children(), counterparts) {
            (Children::None, _) => {}
            (Children::Elements(elements), Children::Elements(others)) => {
                self.compare_elements(&elements, &others, holder);
            }
            (Children::Elements(elements), _) => self.compare_elements(&elements, &[], holder),
            (Children::Fields(fields), Children::Fields(others)) => {
                self.compare_fields(saved, &fields, &others, holder);
            }
            (Children::Fields(fields), _) => self.compare_fields(saved, &fields, &[], holder),
        }
    }

    fn compare_elements(&mut self, elements: &[Node<'a>], others: &[Node], holder: &'a str) {
        for (index, &element) in elements.iter().enumerate() {
            self.compare(element, others.get(index).copied(), holder);
        }
    }

    fn compare_fields(&mut self, map: Node<'a>, fields: &[Field<'a>], others: &[Field], holder: &'a str) {
        let by_key: HashMap<_, _> = others.iter().map(|other| (other.key.bytes(), other.value)).collect();
        for &field in fields {
            let counterpart = by_key.get(field.key.bytes()).copied();
            if counterpart.is_none() {
                let appearance = Appearance { holder, tag: fields[0].value.text(), fields: fields.len() };
                let first_field = fields[0].key.start;
                self.add(Vanished { map, first_field, fields: fields.len(), field }, appearance);
            }
            self.compare(field.value, counterpart, field.key.text().unwrap_or(holder));
        }
    }

    fn add(&mut self, vanished: Vanished<'a>, appearance: Appearance<'a>) {
        // A field's name is a text. Other keys are those of a map, which takes them all.
        if vanished.field.key.text().is_none() || self.vanished.len() >= MOST_TRIALS {
            return;
        }
        let known = self.appearances.entry(vanished.field.key.bytes()).or_default();
        if known.len() < MOST_TRIALS_OF_A_KEY && known.insert(appearance) {
            self.vanished.push(vanished);
        }
    }
}
