//! A model that does all that a sharded world allows, beyond what the random games do: measures, a warm-up, a
//! copied kind with hooks, watchers, families, paces, and slots that are used again.
//!
//! The fixture `colony-2.checkpoint` holds this model, so it must stay as it is.

use std::collections::HashMap;
use std::time::Duration;

use desk_core::stats::ResetMeasures;
use desk_core::{
    Chance, Context, Digest, Error, Gone, Group, Id, Ids, Kind, Object, Paced, Rate, Time, World,
    WorldBuilder,
};
use serde::{Deserialize, Serialize};

pub const LINK: Duration = Duration::from_millis(10);
pub const ANTS: usize = 60;
const GUARDS: Group = Group::named("guards");

/// What an ant does on its fifth visit, besides passing it on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Quirk {
    None,
    Panics,
    SendsEarly,
    /// Sets timers with no delay for ever.
    Spins,
    EmitsStranger,
    SendsUnsendable,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Ant {
    pub number: usize,
    quirk: Quirk,
    visits: u32,
    /// A map counts in a digest in no order.
    visitors: HashMap<Id, u32>,
    /// It is saved as tuning.
    #[serde(skip)]
    tiredness: f64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Visit {
    trail: Vec<usize>,
}
#[derive(Clone, Serialize, Deserialize)]
struct Rest;
#[derive(Clone, Serialize, Deserialize)]
struct Spin;

/// It does not come back from its bytes as it was.
#[derive(Clone, Serialize, Deserialize)]
struct Unsendable {
    #[serde(skip_deserializing)]
    secret: u32,
}

impl Ant {
    pub fn new(number: usize, quirk: Quirk) -> Self {
        Self { number, quirk, visits: 0, visitors: HashMap::new(), tiredness: 0.0 }
    }

    fn visit(&mut self, mut visit: Visit, cx: &mut Context<Self>) {
        self.visits += 1;
        self.tiredness += cx.random(0.0..1.0);
        *self.visitors.entry(cx.sender()).or_default() += 1;
        // A sum of floats and a level both depend on the order in which they are recorded.
        cx.record("tiredness", self.tiredness);
        cx.set_level("visits", self.visits);
        visit.trail.insert(0, self.number);
        visit.trail.truncate(3);
        if cx.random(Chance(0.3)) {
            cx.after(Duration::from_millis(cx.random(0..30)), Rest);
        }
        let Some(nest) = cx.single::<Nest>() else { return };
        let next = cx.random(nest.ants);
        cx.send_after(next, LINK + Duration::from_millis(cx.random(0..8)), visit);
        if self.visits == 5 {
            self.misbehave(nest.ants, cx);
        }
        if self.visits == 7 && self.number % 4 == 1 {
            cx.despawn();
        }
    }

    fn misbehave(&self, ants: Ids, cx: &mut Context<Self>) {
        let far_away = ants.get((self.number + ANTS / 2) % ANTS).unwrap();
        match self.quirk {
            Quirk::None => {}
            Quirk::Panics => panic!("ant {} is lost", self.number),
            Quirk::SendsEarly => cx.send_after(far_away, LINK / 2, Rest),
            Quirk::Spins => cx.send(cx.id(), Spin),
            Quirk::EmitsStranger => cx.emit(1.5_f32),
            Quirk::SendsUnsendable => cx.send_after(far_away, LINK, Unsendable { secret: 7 }),
        }
    }
}

impl Object for Ant {
    fn define(kind: &mut Kind<Self>) {
        kind.lookahead(LINK).reads::<Nest>();
        kind.tuning(
            1,
            |ant| ant.tiredness,
            |ant, tiredness| {
                ant.tiredness = tiredness;
                Ok(())
            },
        );
        kind.on("visit", Self::visit);
        kind.on("rest", |ant, Rest, cx| cx.emit(format!("rests after {} visits", ant.visits)));
        kind.on("spin", |_, Spin, cx| _ = cx.after(Duration::ZERO, Spin));
        kind.on("unsendable", |_, _: Unsendable, _| {});
        kind.on("gone", |_, Gone, cx| cx.emit(format!("misses {}", cx.sender())));
        kind.on("paced", |_, Paced, cx| cx.emit(format!("sees a pace of {}", cx.pace(cx.sender()))));
        kind.on("reset", |ant, ResetMeasures, _| ant.tiredness = 0.0);
        kind.on_sample(|_, step, cx| cx.emit((cx.members(GUARDS).count(), step)));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.add_to_level("ants", 1);
        cx.emit(format!("is one of {}", cx.population::<Self>()));
        let ants = cx.single::<Nest>().unwrap().ants;
        let other = |apart: usize| ants.get((self.number + apart) % ANTS).unwrap();
        match self.number % 10 {
            0 => cx.watch(other(31)),
            1 => cx.join(GUARDS),
            2 => cx.set_parent(cx.id(), Some(other(27))),
            3 => cx.set_pace(other(28), 0.5 + self.number as f64 / 100.0),
            _ => {}
        }
        if self.number % 10 < 3 {
            cx.sample_at(Rate::hz(20).staggered(3));
        }
    }

    fn despawned(&mut self, cx: &mut Context<Self>) {
        cx.add_to_level("ants", -1);
        cx.emit("is despawned".to_owned());
    }
}

/// It has no handlers, so every rank has a copy.
#[derive(Clone, Serialize, Deserialize)]
pub struct Nest {
    pub ants: Ids,
}

impl Object for Nest {
    fn define(_: &mut Kind<Self>) {}

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.emit("opens".to_owned());
        cx.record("tiredness", 0.25);
        cx.send(self.ants.get(0).unwrap(), "nobody handles this".to_owned());
        for ant in self.ants.iter() {
            cx.send(ant, Visit { trail: Vec::new() });
        }
    }
}

/// Another copied kind. When it goes, it takes an ant with it and slows one down.
#[derive(Clone, Serialize, Deserialize)]
struct Flood {
    ants: Ids,
}

impl Object for Flood {
    fn define(_: &mut Kind<Self>) {}

    fn despawned(&mut self, cx: &mut Context<Self>) {
        cx.emit("recedes".to_owned());
        cx.despawn_other(self.ants.get(ANTS - 2).unwrap());
        cx.set_pace(self.ants.get(ANTS - 10).unwrap(), 0.25);
        cx.send(self.ants.get(ANTS - 4).unwrap(), Rest);
    }
}

pub fn kinds(builder: WorldBuilder) -> WorldBuilder {
    builder.kind::<Nest>().kind::<Ant>().kind::<Flood>().effect::<String>().effect::<(usize, Duration)>()
}

/// A colony in which every seventh ant has `quirk`. Its inputs wait at its door.
pub fn build(builder: WorldBuilder, quirk: Quirk) -> Result<World, Error> {
    let mut world = kinds(builder).warm_up(Time::from_millis(25)).max_microsteps(40).build()?;
    let ants = world
        .spawn_each(ANTS, |number| Ant::new(number, if number % 7 == 6 { quirk } else { Quirk::None }))?;
    world.spawn(Nest { ants })?;
    let flood = world.spawn(Flood { ants })?;
    let door = world.door();
    door.broadcast(Time::from_millis(33), Visit { trail: vec![1] });
    door.send(ants.get(ANTS - 1).unwrap(), Time::from_millis(41), Rest);
    door.broadcast(Time::ZERO, 'x');
    door.despawn(ants.get(29).unwrap(), Time::from_millis(47));
    door.despawn(flood, Time::from_millis(72));
    door.broadcast(Time::from_millis(90), ResetMeasures);
    Ok(world)
}

/// Advances to `millis`, and then spawns a few ants, which take any vacant slots.
pub fn live_until(world: &mut World, millis: u64) -> Result<(), Error> {
    world.advance_to(Time::from_millis(millis))?;
    (0..5).try_for_each(|number| world.spawn(Ant::new(millis as usize + number, Quirk::None)).map(drop))
}

/// The effects since they were last taken.
pub fn take_effects(world: &mut World) -> Vec<String> {
    let describe = |effect: desk_core::Effect| {
        format!("{effect:?}: {:?} {:?}", effect.get::<String>(), effect.get::<(usize, Duration)>())
    };
    world.take_effects().map(describe).collect()
}

/// All that can be seen of a world on any rank.
#[derive(Debug, PartialEq)]
pub struct Sight {
    pub digest: Digest,
    pub effects: Vec<String>,
    /// As text, in which NaN equals NaN.
    pub means: String,
    pub counts: Vec<u64>,
    pub next: Option<Time>,
}

impl Sight {
    pub fn of(world: &mut World) -> Self {
        let stats = world.stats();
        let mut counts =
            vec![stats.events, stats.samples, stats.cancelled, stats.undeliverable, stats.unhandled];
        counts.extend([stats.rounds, stats.objects as u64]);
        counts.extend(stats.kinds.iter().flat_map(|kind| &kind.events).map(|&(_, count)| count));
        let next = world.next_deadline();
        counts.push(world.stats().pending as u64);
        let means = format!("{:?}", world.means());
        Self { digest: world.digest(), effects: take_effects(world), means, counts, next }
    }
}
