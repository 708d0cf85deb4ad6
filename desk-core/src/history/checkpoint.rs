//! Checkpoints: saves that no rank has to hold whole, to write or to load.
//!
//! Each rank packs its own slots into parts. Rank 0 writes what all ranks have in common, and then the parts, as
//! the ranks hand them over one at a time. So a checkpoint is one file, and one rename puts it in place.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::save::save_birth;
use crate::base::{Digest, Error, Id};
use crate::format::{
    Assembler, Division, PartEntry, PartReader, Save, SavedBirth, SavedKind, SavedPart, SavedWorld,
};
use crate::storage::{Event, LifeEvent};
use crate::world::shard::errors::mistake;
use crate::world::shard::team::{Team, Topic, dissenter};
use crate::world::{World, WorldBuilder};

/// The most slots in one part. Whoever reads or forwards a part holds all of it.
const SLOTS_PER_PART: usize = 4096;

/// One rank's parts: their entries, and their frames.
#[derive(Default)]
struct Packed {
    entries: Vec<PartEntry>,
    frames: Vec<Vec<u8>>,
}

impl World {
    /// Writes a [save](Self::save) that can be [loaded](WorldBuilder::load_checkpoint) on any number of
    /// [ranks](WorldBuilder::ranks), or with [`Save::read`]. All ranks call it together, and rank 0 writes the file.
    ///
    /// Whatever was at `path` stays whole until the new file is complete.
    pub fn checkpoint(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let team = team_or_alone(self.shard.as_ref().map(|shard| &shard.team));
        let prepared = self.prepare();
        self.compare_calls(Topic::Checkpoint, self.now())?;
        let pack = || Ok((self.save_common_part()?, self.pack_parts()?));
        let packed = prepared.and_then(|()| pack().map_err(|cause| Error::file(Some(path), cause)));
        let (save, packed) = team.agree(Topic::Checkpoint, packed)?;

        let inputs = team.tell(Topic::Checkpoint, [save.world.inputs.len() as u64, 0, 0])?;
        if let Some(rank) = dissenter(inputs) {
            let fix = "send the same inputs through the door of every rank";
            return Err(Error::file(Some(path), format!("ranks 0 and {rank} have different inputs; {fix}")));
        }
        let entries = team.gather(Topic::Checkpoint, &packed.entries)?;
        let written = if team.is_first() {
            write_file(&team, path, &save, entries, packed.frames)
        } else {
            packed.frames.into_iter().try_for_each(|part| team.send(0, &part))
        };
        team.agree(Topic::Checkpoint, written)
    }

    /// Whether a checkpoint has `kind` in parts. These are the kinds that a sharded world divides.
    fn is_in_parts(&self, kind: usize) -> bool {
        self.round_state.catalog.kinds[kind].has_events()
    }

    fn save_common_part(&self) -> Result<Save, String> {
        let mut kinds = Vec::new();
        for kind in 0..self.stores.len() {
            let mut saved = self.save_outline(kind);
            let slots = self.tables[kind].slot_count();
            if self.is_in_parts(kind) {
                saved.division =
                    Some(Division { slots, objects: self.round_state.relations.count(kind) as u32 });
            } else {
                self.save_rows(kind, 0..slots as usize, &[], &mut saved)?;
            }
            kinds.push(saved);
        }
        let births = self.agenda.births.iter().filter(|birth| !self.is_in_parts(birth.id.kind()));
        Ok(Save { world: self.save_world(kinds, births)?, path: None })
    }

    fn pack_parts(&self) -> Result<Packed, String> {
        let events = self.events_by_target();
        let mut events = &events[..];
        let mut births: Vec<_> =
            self.agenda.births.iter().filter(|birth| self.is_in_parts(birth.id.kind())).collect();
        births.sort_unstable_by_key(|birth| birth.id);
        let mut births = &births[..];

        let mut packed = Packed::default();
        for kind in (0..self.stores.len()).filter(|&kind| self.is_in_parts(kind)) {
            let tables = &self.tables[kind];
            let row_count = tables.counters.len();
            // A kind with no slots still gets a part, for any messages to objects that never existed.
            for first in (0..row_count.max(1)).step_by(SLOTS_PER_PART) {
                let rows = first..row_count.min(first + SLOTS_PER_PART);
                let next_slot = if rows.end < row_count { tables.slot(rows.end) } else { u32::MAX };
                let belongs = |id: Id| (id.kind(), id.slot()) < (kind, next_slot);
                let own_events = take_while(&mut events, |event: &&Event| belongs(event.target));
                let own_births = take_while(&mut births, |birth: &&LifeEvent| belongs(birth.id));

                let mut part = SavedPart {
                    slots: rows.clone().map(|row| tables.slot(row)).collect(),
                    births: own_births.iter().map(|birth| save_birth(birth)).collect(),
                    tables: SavedKind::default(),
                };
                self.save_rows(kind, rows, own_events, &mut part.tables)?;
                let (entry, frames) = part.pack(kind).map_err(|error| error.to_string())?;
                packed.entries.push(entry);
                packed.frames.push(frames);
            }
        }
        Ok(packed)
    }
}

fn team_or_alone(team: Option<&Arc<Team>>) -> Arc<Team> {
    team.map_or_else(|| Arc::new(Team::alone()), Arc::clone)
}

/// Takes the items that `belong` off the front of a sorted list.
fn take_while<'a, T>(list: &mut &'a [T], belongs: impl Fn(&T) -> bool) -> &'a [T] {
    list.split_off(..list.partition_point(belongs)).unwrap_or_default()
}

/// Rank 0's work. `entries` has a list for each rank.
fn write_file(
    team: &Team,
    path: &Path,
    save: &Save,
    entries: Vec<Vec<PartEntry>>,
    own_parts: Vec<Vec<u8>>,
) -> Result<(), Error> {
    let senders = team.others().flat_map(|rank| std::iter::repeat_n(rank, entries[rank].len()));
    let mut received = senders.map(|rank| team.receive(rank).map_err(io::Error::other));
    let written =
        save.write_with_parts(path, entries.concat(), own_parts.into_iter().map(Ok).chain(&mut received));
    // If the file could not be written, other ranks are still waiting to hand over their parts.
    received.for_each(drop);
    written.map_err(|error| Error::file(Some(path), error.to_string()))
}

impl WorldBuilder {
    /// As [`load`](Self::load), from the file of a [checkpoint](World::checkpoint) or of any other save. Each
    /// [rank](Self::ranks) reads only the parts of a checkpoint that have its objects, so all ranks must be able to
    /// open `path`.
    pub fn load_checkpoint(self, path: impl AsRef<Path>) -> Result<World, Error> {
        let path = path.as_ref();
        let team = team_or_alone(self.sharding.team.as_ref());
        let opened = PartReader::open(path).map_err(|cause| Error::file(Some(path), cause));
        let (save, mut parts) = team.agree(Topic::Load, opened)?;
        self.load_share(save, Some(&mut parts))
    }

    /// Loads the objects that belong on this rank.
    pub(super) fn load_share(self, mut save: Save, parts: Option<&mut PartReader>) -> Result<World, Error> {
        let team = team_or_alone(self.sharding.team.as_ref());
        compare_saves(&team, &save)?;
        let mut world = self.build_for(&save)?;
        let selected = world.select_own_slots(&mut save, parts);
        team.agree(Topic::Load, selected)?;
        world.share_generations(&save.world)?;
        let loaded = world.put_in(&save).and_then(|()| world.load_inputs(&save));
        team.agree(Topic::Load, loaded)?;
        world.finish_loading_shard()?;
        Ok(world)
    }
}

/// Ranks on different machines may find different files at one path.
fn compare_saves(team: &Team, save: &Save) -> Result<(), Error> {
    let SavedWorld { seed, now, totals, kinds, .. } = &save.world;
    let counts: Vec<_> = kinds.iter().map(|kind| (kind.slot_count(), kind.samples, &kind.handlers)).collect();
    let summary = Digest::of(&(totals, counts)).bits();
    let saves = team.tell(Topic::Load, [*seed, now.as_nanos(), summary])?;
    match dissenter(saves) {
        Some(rank) => {
            Err(mistake(format!("ranks 0 and {rank} have different saves; give all the same file")))
        }
        None => Ok(()),
    }
}

impl World {
    /// Leaves each kind of `save` with the slots that this world is to hold, read from `parts` if need be.
    fn select_own_slots(&mut self, save: &mut Save, mut parts: Option<&mut PartReader>) -> Result<(), Error> {
        for kind in 0..save.world.kinds.len() {
            let count = save.world.kinds[kind].slot_count();
            self.check_slot_count(kind, count).map_err(|cause| save.error(cause))?;
            if self.divides(kind) {
                self.place_saved_slots(kind, count as u32)?;
            }
            let SavedWorld { kinds, births, .. } = &mut save.world;
            let selected = self.select_slots_of(kind, &mut kinds[kind], births, parts.as_deref_mut());
            selected.map_err(|cause| save.error(cause))?;
        }
        save.world.births.retain(|birth| self.holds(birth.id.kind(), birth.id.slot()));
        Ok(())
    }

    fn select_slots_of(
        &self,
        kind: usize,
        saved: &mut SavedKind,
        births: &mut Vec<SavedBirth>,
        parts: Option<&mut PartReader>,
    ) -> Result<(), String> {
        let count = saved.slot_count() as u32;
        let is_held = |slot: u32| self.holds(kind, slot);
        let mut assembler = Assembler::new(saved);
        match parts.filter(|_| saved.division.is_some()) {
            Some(parts) => {
                // One rank holds the messages for all slots past the kind's end, so one of those stands for all.
                let is_wanted = |entry: &PartEntry| {
                    entry.kind as usize == kind
                        && (entry.first.min(count)..=entry.last.min(count)).any(is_held)
                };
                for part in parts.parts(is_wanted) {
                    let part = part?;
                    assembler.add(part.slots.into_iter(), &part.tables, is_held)?;
                    births.extend(part.births.into_iter().filter(|birth| is_held(birth.id.slot())));
                }
            }
            None if self.divides(kind) => assembler.add(0..count, saved, is_held)?,
            None => return Ok(()),
        }
        assembler.finish(saved, (0..count).filter(|&slot| is_held(slot)))
    }
}
