//! A shard's part in a load: placing the saved slots, and learning which objects the other ranks have.

use std::sync::Arc;

use super::ShardStore;
use super::team::Topic;
use crate::base::Error;
use crate::format::SavedWorld;
use crate::world::World;

impl World {
    /// Places all `count` slots of a divided kind that has none yet, as if they were spawned together.
    pub(crate) fn place_saved_slots(&mut self, kind: usize, count: u32) -> Result<(), Error> {
        Arc::make_mut(&mut self.shard_mut().state.placement).expect_batch(kind, count as usize);
        (0..count).try_for_each(|slot| self.place_slot(kind, slot).map(drop))
    }

    /// Tells the other ranks which of this rank's `saved` slots are vacant or have been used again.
    pub(crate) fn share_generations(&mut self, saved: &SavedWorld) -> Result<(), Error> {
        let Some(shard) = &self.shard else { return Ok(()) };
        let team = Arc::clone(&shard.team);
        let mut unusual = Vec::new();
        for (kind, saved) in saved.kinds.iter().enumerate().filter(|&(kind, _)| self.divides(kind)) {
            let slots = self.tables[kind].held_slots().zip(&saved.slots);
            let slots = slots.filter(|(_, saved)| saved.generation != 1);
            unusual.extend(slots.map(|(slot, saved)| (kind, slot, saved.generation)));
        }
        let lists = team.gather(Topic::Load, &unusual)?;
        for &(kind, slot, generation) in team.others().flat_map(|rank| &lists[rank]) {
            ShardStore::of_mut(&mut *self.stores[kind]).note(slot, generation);
        }
        Ok(())
    }

    /// Learns what the other ranks have pending.
    pub(crate) fn finish_loading_shard(&mut self) -> Result<(), Error> {
        if self.shard.is_none() {
            return Ok(());
        }
        let opening = self.open_accounts();
        self.close_accounts(&opening)
    }
}
