//! Spawning from outside. Every rank names every object, and builds only its own.

use std::sync::Arc;

use super::ShardStore;
use super::errors::mistake;
use crate::base::digest::Digester;
use crate::base::hash::fold;
use crate::base::lock::lock;
use crate::base::{Error, Fault, Id, Ids};
use crate::object::Object;
use crate::storage::{Counters, IdAllocator, LifeEvent};
use crate::world::World;

impl World {
    /// As [`spawn_all`](Self::spawn_all) for the objects `make(0)` to `make(count - 1)`. In a
    /// [sharded](crate::WorldBuilder::ranks) world, each rank calls `make` only for the objects that it holds, so
    /// `make` must not depend on its earlier calls or on the rank. That cannot be checked.
    pub fn spawn_each<T: Object>(&mut self, count: usize, make: impl Fn(usize) -> T) -> Result<Ids, Error> {
        let kind = self.kind_of::<T>()?;
        if !self.divides(kind) {
            return self.spawn_all((0..count).map(make));
        }
        let make = &make;
        self.spawn_batch(kind, (0..count).map(|index| move || make(index)))
    }

    /// Spawns objects of a divided kind that every rank has made, so the ranks can be held to the same ones.
    pub(in crate::world) fn spawn_given<T: Object>(
        &mut self,
        kind: usize,
        objects: impl Iterator<Item = T>,
    ) -> Result<Ids, Error> {
        let mut given = Digester::default();
        let makers = objects.inspect(|object| given.add(object)).map(|object| move || object);
        let outcome = self.spawn_batch(kind, makers);
        self.shard_mut().add_to_script(|digester| *digester = given);
        outcome
    }

    /// Spawns objects of a divided kind in new slots.
    fn spawn_batch<T: Object>(
        &mut self,
        kind: usize,
        mut makers: impl Iterator<Item = impl FnOnce() -> T>,
    ) -> Result<Ids, Error> {
        if let (count, Some(most)) = makers.size_hint()
            && count == most
        {
            Arc::make_mut(&mut self.shard_mut().state.placement).expect_batch(kind, count);
        }
        let first = self.tables[kind].slot_count();
        let mut carrier = IdAllocator::new::<T>(kind);
        let outcome = makers.try_for_each(|make| self.admit(self.fresh_id(kind)?, make, &mut carrier));
        let end = self.tables[kind].slot_count();
        lock(&self.round_state.allocators[kind]).fresh = end;
        outcome.map(|()| Ids::new(kind, first, end - first))
    }

    /// Spawns one object of a divided kind, in a vacant slot if there is one.
    pub(in crate::world) fn spawn_one<T: Object>(&mut self, kind: usize, object: T) -> Result<Id, Error> {
        self.shard_mut().add_to_script(|digester| digester.add(&object));
        let vacant = lock(&self.round_state.allocators[kind]).free.pop();
        let id = vacant.map_or_else(|| self.fresh_id(kind), Ok)?;
        self.admit(id, || object, &mut IdAllocator::new::<T>(kind))?;
        lock(&self.round_state.allocators[kind]).fresh = self.tables[kind].slot_count();
        Ok(id)
    }

    fn fresh_id(&self, kind: usize) -> Result<Id, Error> {
        let slot = self.tables[kind].slot_count();
        let limit = self.round_state.settings.max_objects;
        if slot as usize >= limit {
            return Err(Error::new(Fault::too_many_objects(limit), self.now(), None));
        }
        Ok(Id::new(kind, slot, 1))
    }

    fn admit<T: Object>(
        &mut self,
        id: Id,
        make: impl FnOnce() -> T,
        carrier: &mut IdAllocator,
    ) -> Result<(), Error> {
        let kind = id.kind();
        let is_here = self.place_slot(kind, id.slot())?;
        self.round_state.relations.enrol(id);
        self.agenda.births_due = self.agenda.births_due.min(self.open);
        let store = ShardStore::of_mut(&mut *self.stores[kind]);
        if !is_here {
            store.note(id.slot(), id.generation());
            return Ok(());
        }
        store.put(id, make(), carrier);
        self.tables[kind].counters.resize_with(store.share.rows() as usize, Counters::default);
        self.start_stream(id);
        self.agenda.births.push(LifeEvent { id, by: Id::of_source(0), count: 0 });
        Ok(())
    }

    /// Finds the rank of a slot that is vacant or is the kind's next one. Returns whether that is this rank, and
    /// if so the slot has a row.
    pub(super) fn place_slot(&mut self, kind: usize, slot: u32) -> Result<bool, Error> {
        let shard = self.shard_mut();
        let ranks = shard.team.count;
        let home = match Arc::make_mut(&mut shard.state.placement).admit(kind, slot) {
            Ok(home) => home,
            Err(rank) => {
                let object = self.name(Id::new(kind, slot, 1));
                return Err(mistake(format!(
                    "`place` puts {object} on rank {rank}; give a rank below {ranks}"
                )));
            }
        };
        shard.state.script = fold(shard.state.script, Id::new(kind, slot, home as u32 + 1).bits());
        let is_here = home == shard.team.rank;
        if slot == self.tables[kind].slot_count() {
            ShardStore::of_mut(&mut *self.stores[kind]).share.extend(is_here);
            self.tables[kind].extend_share(is_here);
        }
        Ok(is_here)
    }
}
