//! Gives a running world another seed.

use crate::base::Error;
use crate::format::Change;
use crate::world::World;

impl World {
    /// Replaces the seed, and starts every object's random stream anew from it. Copies of one save then take
    /// different courses, as replications need. Journals and the history record it.
    pub fn reseed(&mut self, seed: u64) -> Result<(), Error> {
        self.before_change()?;
        self.restart_streams(seed);
        self.after_change(Change::Reseed(seed))
    }

    pub(super) fn restart_streams(&mut self, seed: u64) {
        self.round_state.settings.seed = seed;
        for kind in 0..self.stores.len() {
            for id in self.ids_of_kind(kind) {
                self.start_stream(id);
            }
        }
    }
}
