//! Names for objects and groups.
//!
//! Invariant: no two objects of one world ever have the same id, so a late message never reaches
//! the next occupant of a slot.

use std::fmt;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use crate::base::hash;

const GENERATION_BITS: u32 = 26;
const SLOT_BITS: u32 = 26;

/// The name of an object, or of a source of input. Ids sort by kind, then by slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Id(NonZeroU64);

impl Id {
    /// The kind number of input sources. It is the highest, so inputs sort after the objects' messages.
    pub(crate) const OUTSIDE: usize = (1 << (64 - SLOT_BITS - GENERATION_BITS)) - 1;
    pub(crate) const LAST_SLOT: u32 = (1 << SLOT_BITS) - 1;
    pub(crate) const LAST_GENERATION: u32 = (1 << GENERATION_BITS) - 1;

    /// Generations start at 1.
    #[inline]
    pub(crate) fn new(kind: usize, slot: u32, generation: u32) -> Self {
        let place = (kind as u64) << SLOT_BITS | u64::from(slot);
        Self(NonZeroU64::new(place << GENERATION_BITS | u64::from(generation)).unwrap_or(NonZeroU64::MIN))
    }

    pub(crate) fn of_source(source: u16) -> Self {
        Self::new(Self::OUTSIDE, source.into(), 1)
    }

    /// The number of the input source that this id names, or `None` for an object.
    pub fn source(self) -> Option<u16> {
        (self.kind() == Self::OUTSIDE).then_some(self.slot() as u16)
    }

    #[inline]
    pub(crate) fn kind(self) -> usize {
        (self.0.get() >> (SLOT_BITS + GENERATION_BITS)) as usize
    }

    #[inline]
    pub(crate) fn slot(self) -> u32 {
        (self.0.get() >> GENERATION_BITS) as u32 & Self::LAST_SLOT
    }

    #[inline]
    pub(crate) fn generation(self) -> u32 {
        self.0.get() as u32 & Self::LAST_GENERATION
    }

    pub(crate) fn bits(self) -> u64 {
        self.0.get()
    }

    #[inline]
    pub(crate) fn from_bits(bits: u64) -> Option<Self> {
        NonZeroU64::new(bits).map(Self)
    }
}

/// The slot, and the generation once the slot has been reused: `#3`, `#3.2`.
impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.generation() {
            1 => write!(f, "#{}", self.slot()),
            generation => write!(f, "#{}.{generation}", self.slot()),
        }
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source() {
            Some(source) => write!(f, "input#{source}"),
            None => write!(f, "kind{}{self}", self.kind()),
        }
    }
}

/// The ids of objects that were [spawned together](crate::World::spawn_all), stored in eight bytes.
/// Use it to find an object by its index, or to draw one with [`random`](crate::Context::random).
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Ids(u64);

impl Ids {
    /// The bits are those of the first id. The generation is always 1, so its bits hold the length.
    pub(crate) fn new(kind: usize, first: u32, len: u32) -> Self {
        Self(Id::new(kind, first, 1).bits() - 1 + u64::from(len))
    }

    /// How many ids there are.
    #[inline]
    pub fn len(self) -> usize {
        (self.0 as u32 & Id::LAST_GENERATION) as usize
    }

    /// Whether there are no ids.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The id of the object that was given at `index`.
    #[inline]
    pub fn get(self, index: usize) -> Option<Id> {
        let place = (self.0 >> GENERATION_BITS).wrapping_add(index as u64);
        Id::from_bits(place << GENERATION_BITS | 1).filter(|_| index < self.len())
    }

    /// All the ids, in order.
    pub fn iter(self) -> impl Iterator<Item = Id> {
        (0..).map_while(move |index| self.get(index))
    }
}

impl fmt::Debug for Ids {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.get(0) {
            Some(first) => write!(f, "{} ids from {first:?}", self.len()),
            None => write!(f, "no ids"),
        }
    }
}

/// A set that objects join and leave while the game runs. A group does not have to be registered.
///
/// ```
/// use desk_core::Group;
///
/// const ROOM: Group = Group::named("room");
/// assert_ne!(ROOM.numbered(1), ROOM.numbered(2));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Group(u64);

impl Group {
    /// The group with this name.
    pub const fn named(name: &str) -> Self {
        Self(hash::bytes(name.as_bytes()))
    }

    /// One of a family of groups, such as a room or a team.
    #[must_use]
    pub const fn numbered(self, number: u64) -> Self {
        Self(hash::fold(self.0, number))
    }
}
