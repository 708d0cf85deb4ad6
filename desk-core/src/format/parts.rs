//! A kind that is saved in *parts*, each with some of its slots, and the way back from parts to one kind.
//!
//! A checkpoint is a save whose large kinds are in parts. Each rank writes parts for its own slots, and a load
//! takes from the parts only the slots that it wants.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::frame::{Flaw, FrameReader, FrameWriter};
use super::value::skip;
use super::{SavedBirth, SavedEvent, SavedKind, SavedSampling, SavedSlot, SavedTimer};
use crate::base::Rate;

/// Some slots of one kind, with their timers and the messages for them.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedPart {
    /// The number of each slot in `tables`, in order.
    pub slots: Vec<u32>,
    pub births: Vec<SavedBirth>,
    /// Only the lists about single slots and messages count here. The kind's own piece has the rest.
    pub tables: SavedKind,
}

/// A part's line in a save's contents.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PartEntry {
    pub kind: u32,
    /// The first and the last slot that the part says anything about.
    pub first: u32,
    pub last: u32,
    /// The size of its frames in the file.
    pub bytes: u64,
}

impl SavedPart {
    /// The part's frames, and its entry.
    pub fn pack(&self, kind: usize) -> io::Result<(PartEntry, Vec<u8>)> {
        let mut bytes = Vec::new();
        let mut frames = FrameWriter::without_header(&mut bytes);
        frames.write_value(self)?;
        frames.write_piece(&self.tables.objects)?;
        frames.write_piece(&self.tables.messages)?;
        let targets = self.tables.events.iter().map(|event| event.target.slot());
        let slots = self.slots.iter().copied().chain(targets);
        let first = slots.clone().min().unwrap_or(0);
        let last = slots.max().unwrap_or(0);
        Ok((PartEntry { kind: kind as u32, first, last, bytes: bytes.len() as u64 }, bytes))
    }

    pub(super) fn read(frames: &mut FrameReader<impl Read>) -> Result<Self, Flaw> {
        let mut part: Self = frames.read_value()?;
        part.tables.objects = frames.read_piece()?.into();
        part.tables.messages = frames.read_piece()?.into();
        Ok(part)
    }
}

/// Collects the slots of one kind from parts that come in any order.
pub(crate) struct Assembler {
    /// An object is its meaning, and then its tuning if the kind has any.
    values_per_object: usize,
    /// The objects and messages that have been kept. The ranges below point into it.
    bytes: Vec<u8>,
    slots: Vec<(u32, SavedSlot, Range<usize>)>,
    sampled: Vec<(SavedSampling, Rate)>,
    timers: Vec<(SavedTimer, Range<usize>)>,
    events: Vec<(SavedEvent, Range<usize>)>,
}

fn damaged(what: &str) -> String {
    format!("it is damaged: {what} cannot be right")
}

impl Assembler {
    pub fn new(kind: &SavedKind) -> Self {
        Self {
            values_per_object: if kind.versions.tuning.is_some() { 2 } else { 1 },
            bytes: Vec::new(),
            slots: Vec::new(),
            sampled: Vec::new(),
            timers: Vec::new(),
            events: Vec::new(),
        }
    }

    /// Takes what `tables` has for the slots that are `wanted`. `numbers` has the number of each of its slots.
    pub fn add(
        &mut self,
        numbers: impl ExactSizeIterator<Item = u32>,
        tables: &SavedKind,
        wanted: impl Fn(u32) -> bool,
    ) -> Result<(), String> {
        if numbers.len() != tables.slots.len() {
            return Err(damaged("a part's list of slots"));
        }
        let objects = &mut &tables.objects[..];
        for (number, slot) in numbers.zip(&tables.slots) {
            let values = if slot.is_occupied() { self.values_per_object } else { 0 };
            let kept = self.take_values(objects, values, wanted(number))?;
            self.slots.extend(kept.map(|bytes| (number, slot.clone(), bytes)));
        }
        for sampling in tables.sampled.iter().filter(|sampling| wanted(sampling.slot)) {
            let rate = tables.rates.get(sampling.rate as usize).ok_or_else(|| damaged("a sampling rate"))?;
            self.sampled.push((sampling.clone(), *rate));
        }
        let messages = &mut &tables.messages[..];
        for timer in &tables.timers {
            let kept = self.take_values(messages, 1, wanted(timer.slot))?;
            self.timers.extend(kept.map(|bytes| (timer.clone(), bytes)));
        }
        for event in &tables.events {
            let kept = self.take_values(messages, 1, wanted(event.target.slot()))?;
            self.events.extend(kept.map(|bytes| (event.clone(), bytes)));
        }
        if objects.is_empty() && messages.is_empty() { Ok(()) } else { Err(damaged("the length of a part")) }
    }

    /// Takes `count` values off the front of `source`. If they are wanted, returns where they are kept.
    fn take_values(
        &mut self,
        source: &mut &[u8],
        count: usize,
        is_wanted: bool,
    ) -> Result<Option<Range<usize>>, String> {
        let before = *source;
        for _ in 0..count {
            skip(source).map_err(|cause| format!("it is damaged: {cause}"))?;
        }
        if !is_wanted {
            return Ok(None);
        }
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&before[..before.len() - source.len()]);
        Ok(Some(start..self.bytes.len()))
    }

    /// Replaces what `kind` has about single slots and messages. Fails unless the slots that were kept are
    /// exactly the `expected` ones.
    pub fn finish(mut self, kind: &mut SavedKind, expected: impl Iterator<Item = u32>) -> Result<(), String> {
        self.slots.sort_by_key(|&(number, ..)| number);
        self.timers.sort_by_key(|(timer, _)| timer.slot);
        if !self.slots.iter().map(|&(number, ..)| number).eq(expected) {
            return Err(damaged("the slots of its parts"));
        }
        kind.division = None;
        kind.slots = self.slots.iter().map(|(_, slot, _)| slot.clone()).collect();
        kind.objects = self.joined(self.slots.iter().map(|(.., bytes)| bytes)).into();
        let messages =
            self.timers.iter().map(|(_, bytes)| bytes).chain(self.events.iter().map(|(_, bytes)| bytes));
        kind.messages = self.joined(messages).into();
        kind.timers = self.timers.into_iter().map(|(timer, _)| timer).collect();
        kind.events = self.events.into_iter().map(|(event, _)| event).collect();

        kind.rates.clear();
        kind.sampled.clear();
        let mut positions = BTreeMap::new();
        self.sampled.sort_by_key(|(sampling, _)| sampling.slot);
        for (sampling, rate) in self.sampled {
            let grid = rate.as_grid().ok_or_else(|| damaged("a sampling rate"))?;
            let position = *positions.entry(grid).or_insert_with(|| {
                kind.rates.push(rate);
                kind.rates.len() as u32 - 1
            });
            kind.sampled.push(SavedSampling { rate: position, ..sampling });
        }
        Ok(())
    }

    fn joined<'a>(&self, ranges: impl Iterator<Item = &'a Range<usize>>) -> Vec<u8> {
        let mut joined = Vec::new();
        for range in ranges {
            joined.extend_from_slice(&self.bytes[range.clone()]);
        }
        joined
    }
}
