//! A world whose objects are divided among ranks. Each rank's `World` is one *shard*.
//!
//! Every rank runs the same program. A shard holds its own objects of the *divided* kinds, with their timers and
//! the messages for them. It has a copy of all else: the kinds that have no events, the clock, the inputs, the
//! relations, the measures and the effects.
//!
//! | File | Job |
//! |---|---|
//! | `link.rs`, `team.rs` | What a transport must do, and how ranks talk without ever waiting in vain |
//! | `wire.rs`, `errors.rs` | The bytes that they send |
//! | `setup.rs` | What can be sharded |
//! | `placement.rs`, `store.rs`, `spawn.rs` | Which rank holds an object, how it keeps it, and how it gets it |
//! | `advance.rs` | The event loop: the ranks agree on a window or a round, and run it |
//! | `round.rs` | A round that no window can hold. `window/on_ranks.rs` runs windows |
//! | `news.rs` | What the ranks send each other after a window or a round |
//! | `accounts.rs` | The statistics |
//! | `digest.rs`, `load.rs` | The digest of all shards together, and a shard's part in a load |
//!
//! Invariant: between calls, the shards together are exactly the world of one process, and the copies are equal.

mod accounts;
mod advance;
mod digest;
pub(crate) mod errors;
pub(crate) mod link;
mod load;
mod news;
mod placement;
mod round;
mod setup;
mod spawn;
mod store;
pub(crate) mod team;
pub(crate) mod wire;

use std::sync::Arc;

use accounts::Accounts;
pub use accounts::RankStats;
pub(super) use digest::Key;
use news::EffectForm;
pub(super) use news::News;
pub(crate) use placement::Placement;
pub(crate) use setup::Sharding;
pub(super) use store::ShardStore;
use team::Team;

use super::World;
use crate::base::Time;
use crate::base::digest::Digester;
use crate::base::hash::fold;

pub(crate) struct Shard {
    pub team: Arc<Team>,
    effect_forms: Arc<[EffectForm]>,
    pub state: ShardState,
    accounts: Accounts,
}

/// What a snapshot must keep of a shard.
#[derive(Clone)]
pub(crate) struct ShardState {
    pub placement: Arc<Placement>,
    /// A hash of the spawns and inputs that have come from outside. The ranks compare it.
    script: u64,
    /// How many messages and timers the other ranks had when the last call ended, and when the first is due.
    pub pending_elsewhere: usize,
    pub next_elsewhere: Time,
}

impl Shard {
    /// The same shard, for a fork of its world.
    pub(super) fn blank(&self) -> Box<Self> {
        Box::new(Self {
            team: Arc::clone(&self.team),
            effect_forms: Arc::clone(&self.effect_forms),
            state: self.state.clone(),
            accounts: Accounts::default(),
        })
    }

    /// Notes something that came from outside, and that must be the same on every rank.
    pub fn add_to_script(&mut self, describe: impl FnOnce(&mut Digester)) {
        let mut digester = Digester::default();
        describe(&mut digester);
        self.state.script = fold(self.state.script, digester.finish().bits());
    }
}

impl World {
    /// Whether this world is a shard that holds only some objects of `kind`.
    pub(crate) fn divides(&self, kind: usize) -> bool {
        self.shard.as_ref().is_some_and(|shard| shard.state.placement.divides(kind))
    }

    /// Whether this world is the one to keep the object in a slot, or a copy of it.
    pub(crate) fn holds(&self, kind: usize, slot: u32) -> bool {
        let is_own = |shard: &Shard| shard.state.placement.home(kind, slot) == shard.team.rank;
        !self.divides(kind) || is_own(self.shard())
    }

    pub(in crate::world) fn shard(&self) -> &Shard {
        self.shard.as_ref().expect("only a sharded world gets here")
    }

    pub(in crate::world) fn shard_mut(&mut self) -> &mut Shard {
        self.shard.as_mut().expect("only a sharded world gets here")
    }
}
