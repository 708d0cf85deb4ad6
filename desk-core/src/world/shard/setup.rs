//! Turns a new world into a shard, or says why it cannot be one.

use std::any::TypeId;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::errors::mistake;
use super::news::EffectForm;
use super::placement::{Homes, Placement, Placer};
use super::team::{Team, Topic, dissenter};
use super::{Accounts, Shard, ShardState, ShardStore};
use crate::base::digest::Digester;
use crate::base::{Digest, Error, Fault, Time};
use crate::object::Object;
use crate::storage::{Access, KindInfo, Message};
use crate::world::{World, WorldBuilder};

/// What a builder has been told about ranks.
#[derive(Clone, Default)]
pub(crate) struct Sharding {
    pub team: Option<Arc<Team>>,
    placers: Vec<KindPlacer>,
    effect_forms: Vec<EffectForm>,
}

#[derive(Clone)]
struct KindPlacer {
    type_id: TypeId,
    /// What to report if the world does not have that kind.
    unregistered: Fault,
    placer: Placer,
}

impl WorldBuilder {
    /// Chooses the [rank](Self::ranks) of each object of kind `T`. `place` is given the object's number within
    /// its kind, such as 7 for `Router#7`, and the number of ranks. It must always give the same answer.
    ///
    /// By default the objects of one [`spawn_all`](World::spawn_all) are cut into a range for each rank, and
    /// single objects go to the ranks in turn. Placement changes speed, never results.
    pub fn place<T: Object>(mut self, place: impl Fn(usize, usize) -> usize + Send + Sync + 'static) -> Self {
        let unregistered = Fault::unregistered::<T>();
        self.sharding.placers.push(KindPlacer {
            type_id: TypeId::of::<T>(),
            unregistered,
            placer: Arc::new(place),
        });
        self
    }

    /// Lets effects of type `E` travel between [ranks](Self::ranks). Every rank then gets all of them, in
    /// event order. In a sharded world, an effect of any other type is an error.
    pub fn effect<E: Message>(mut self) -> Self {
        self.sharding.effect_forms.push(EffectForm::of::<E>());
        self
    }
}

/// What must be the same on every rank when a world is built.
#[derive(Serialize, Deserialize)]
struct Recipe {
    seed: u64,
    kinds: Digest,
    settings: Digest,
}

impl World {
    /// Makes this world a shard, if `sharding` has a team.
    pub(in crate::world) fn become_shard(&mut self, sharding: Sharding) -> Result<(), Error> {
        let Some(team) = sharding.team.clone() else { return Ok(()) };
        compare_recipes(&team.gather(Topic::Build, &self.recipe_for(&sharding))?)?;
        let homes = self.homes(&sharding).map_err(|fault| Error::new(fault, self.now(), None))?;
        let placement = Placement::new(team.rank, team.count, homes);

        let divided: Vec<_> = (0..self.stores.len()).map(|kind| placement.divides(kind)).collect();
        let catalog = Arc::get_mut(&mut self.round_state.catalog).expect("a new world's catalog is its own");
        for (kind, info) in catalog.kinds.iter_mut().enumerate() {
            if divided[kind] {
                self.stores[kind] = Box::new(ShardStore::new(kind, self.stores[kind].blank()));
                self.tables[kind].become_share();
            } else {
                // The hooks of a copied kind must see the same on every rank.
                let reads = divided.iter().map(|is_divided| !is_divided).collect();
                info.access.get_or_insert(Access { reads, spawns: vec![false; divided.len()] });
            }
        }
        let state = ShardState {
            placement: Arc::new(placement),
            script: 0,
            pending_elsewhere: 0,
            next_elsewhere: Time::NEVER,
        };
        let effect_forms = sharding.effect_forms.into();
        self.shard = Some(Box::new(Shard { team, effect_forms, state, accounts: Accounts::default() }));
        Ok(())
    }

    fn recipe_for(&self, sharding: &Sharding) -> Recipe {
        let mut kinds = Digester::default();
        for (info, store) in self.round_state.catalog.kinds.iter().zip(&self.stores) {
            let handlers: Vec<_> = info.messages.iter().map(|message| message.name).collect();
            let promise = info.lookahead.map(|promise| (promise.delay, promise.may_despawn));
            let access = info.access.as_ref().map(|access| (&access.reads, &access.spawns));
            kinds.add(&(info.name, info.type_name, handlers, info.has_sampler, info.rate));
            kinds.add(&(promise, access, store.versions()));
        }
        for form in &sharding.effect_forms {
            kinds.add(form.type_name);
        }
        let settings = &self.round_state.settings;
        let limits = (settings.strict, settings.max_microsteps, settings.max_objects);
        let settings = Digest::of(&(self.now(), self.round_state.measures.warm_up, limits));
        Recipe { seed: self.seed(), kinds: kinds.finish(), settings }
    }

    /// For each kind, its placement if it is divided.
    fn homes(&self, sharding: &Sharding) -> Result<Vec<Option<Homes>>, Fault> {
        let catalog = &self.round_state.catalog;
        let is_stranger = |placer: &&KindPlacer| !catalog.by_type.contains_key(&placer.type_id);
        if let Some(stranger) = sharding.placers.iter().find(is_stranger) {
            return Err(stranger.unregistered.clone());
        }
        let mut homes = Vec::new();
        for info in &catalog.kinds {
            let placer = sharding.placers.iter().rfind(|placer| placer.type_id == info.type_id);
            if let Some(problem) = obstacle(info, &catalog.kinds, placer.is_some()) {
                let problem = format!("cannot be sharded: {problem}");
                return Err(Fault::BadDefinition { kind: info.name, problem });
            }
            homes
                .push(info.has_events().then(|| Homes::new(placer.map(|placer| Arc::clone(&placer.placer)))));
        }
        Ok(homes)
    }
}

/// Why a world with this kind cannot be sharded, and the fix.
fn obstacle(info: &KindInfo, kinds: &[KindInfo], is_placed: bool) -> Option<String> {
    if info.has_events() && info.lookahead.is_none() {
        let fix = "declare the shortest delay of its messages with `kind.lookahead(..)`. DESK's own resources, \
                   stores and space have none, so keep such a queue or place in your own objects";
        return Some(format!("it has handlers but no look-ahead, so it could reach any rank at once; {fix}"));
    }
    if is_placed && !info.has_events() {
        return Some("it has no handlers, so every rank has a copy of it; remove its `place`".to_owned());
    }
    let access = info.access.as_ref()?;
    if access.spawns.contains(&true) {
        return Some("it spawns objects; spawn them from outside the world".to_owned());
    }
    let (read, _) =
        kinds.iter().zip(&access.reads).find(|&(other, &is_read)| is_read && other.has_events())?;
    let fix = "send the data in messages, or keep it in a kind that has no handlers";
    Some(format!("it reads `{}`, whose objects may be on other ranks; {fix}", read.name))
}

fn compare_recipes(recipes: &[Recipe]) -> Result<(), Error> {
    if let Some(rank) = dissenter(recipes.iter().map(|recipe| recipe.kinds)) {
        let what = "have different kinds, handlers or effects";
        return Err(mistake(format!("the worlds of ranks 0 and {rank} {what}; run the same program on all")));
    }
    compare_seeds(recipes.iter().map(|recipe| recipe.seed).collect())?;
    if let Some(rank) = dissenter(recipes.iter().map(|recipe| recipe.settings)) {
        let what = "have different starts, warm-ups or limits";
        return Err(mistake(format!("the worlds of ranks 0 and {rank} {what}; give all the same settings")));
    }
    Ok(())
}

pub(super) fn compare_seeds(seeds: Vec<u64>) -> Result<(), Error> {
    let Some(rank) = dissenter(&seeds) else { return Ok(()) };
    let (first, other) = (seeds[0], seeds[rank]);
    Err(mistake(format!("rank 0 has the seed {first} and rank {rank} has {other}; give all the same seed")))
}
