//! Random games on DESK.

use std::time::Duration;

use desk_core::{Context, Error, Group, Id, Kind, Object, Rate, Stats, Time, Timer, World, WorldBuilder};
use serde::{Deserialize, Serialize};

use super::kinds::{RULES, SHARDABLE_KINDS};
use super::mind::{Call, Header, Kernel, Letter, Mind, Pulse, Relatives};
use super::{Act, Counts, Outcome, Scene};

/// Evaluates `$body` with `$name` as the actor type of kind number `$kind`. That type takes `ON_RANKS`.
macro_rules! with_kind {
    ($kind:expr, $name:ident => $body:expr) => {
        with_kind!($kind, $name => $body, among 0 1 2 3 4 5 6)
    };
    ($kind:expr, $name:ident => $body:expr, among $($number:literal)*) => {
        match $kind {
            $($number => {
                type $name<const ON_RANKS: bool> = Actor<$number, ON_RANKS>;
                $body
            })*
            _ => unreachable!("there is no such kind"),
        }
    };
}

/// With `ON_RANKS`, the kinds that cannot be sharded keep their names and numbers, but have no handlers.
#[derive(Clone, Serialize, Deserialize)]
struct Actor<const K: usize, const ON_RANKS: bool> {
    mind: Mind<Id, Timer>,
}

impl<const K: usize, const ON_RANKS: bool> Object for Actor<K, ON_RANKS> {
    fn define(kind: &mut Kind<Self>) {
        let rules = &RULES[K];
        kind.named(rules.name);
        if ON_RANKS && !SHARDABLE_KINDS.contains(&K) {
            return;
        }
        kind.on("word", |actor, word, cx| actor.mind.react(K, Call::Letter(Letter::Word(word)), cx));
        kind.on_sample(|actor, dt, cx| actor.mind.react(K, Call::Sample(dt.as_nanos() as u64), cx));
        if rules.handles_pokes {
            kind.on("poke", |actor, (id, words), cx| {
                actor.mind.react(K, Call::Letter(Letter::Poke(id, words)), cx)
            });
        }
        if rules.is_parallel {
            kind.parallel();
        }
        if let Some(nanos) = rules.lookahead {
            kind.lookahead(Duration::from_nanos(nanos));
        }
        if !rules.may_despawn {
            kind.never_despawns();
        }
        for &other in rules.reads {
            with_kind!(other, A => kind.reads::<A<ON_RANKS>>());
        }
        for &other in rules.spawns {
            with_kind!(other, A => kind.spawns::<A<ON_RANKS>>());
        }
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.mind.react(K, Call::Spawned, cx);
    }

    fn despawned(&mut self, cx: &mut Context<Self>) {
        self.mind.react(K, Call::Despawned, cx);
    }
}

fn team(number: u64) -> Group {
    Group::named("team").numbered(number)
}

impl<const K: usize, const ON_RANKS: bool> Kernel for Context<'_, Actor<K, ON_RANKS>> {
    type Id = Id;
    type Timer = Timer;

    fn header(&self) -> Header<Id> {
        Header {
            me: self.id(),
            sender: self.sender(),
            now: self.now().as_nanos(),
            stamp: self.stamp().as_nanos(),
        }
    }

    fn log(&mut self, line: String) {
        self.emit(line);
    }

    fn read(&self, kind: usize, id: Id) -> Option<u64> {
        with_kind!(kind, A => self.get::<A<ON_RANKS>>(id).map(|actor| actor.mind.memory))
    }

    fn relatives(&self, group: u64) -> Relatives<Id> {
        Relatives {
            parent: self.parent(),
            children: self.children().collect(),
            members: self.members(team(group)).collect(),
        }
    }

    fn send(&mut self, target: Id, delay: u64, letter: Letter<Id>) {
        match letter {
            Letter::Word(word) => self.send_after(target, Duration::from_nanos(delay), word),
            Letter::Poke(id, words) => self.send_after(target, Duration::from_nanos(delay), (id, words)),
        }
    }

    fn send_to_group(&mut self, group: u64, word: u64) {
        self.send_to_group(team(group), word);
    }

    fn send_to_children(&mut self, word: u64) {
        self.send_to_children(word);
    }

    fn set_timer(&mut self, delay: u64, repeat: bool, word: u64) -> Timer {
        let delay = Duration::from_nanos(delay);
        if repeat { self.every(delay, word) } else { self.after(delay, word) }
    }

    fn cancel(&mut self, timer: Timer) -> bool {
        self.cancel(timer)
    }

    fn rearm(&mut self, timer: Timer, delay: u64) -> bool {
        self.rearm(timer, Duration::from_nanos(delay))
    }

    fn pause(&mut self, timer: Timer) -> bool {
        self.pause(timer)
    }

    fn resume(&mut self, timer: Timer) -> bool {
        self.resume(timer)
    }

    fn remaining(&self, timer: Timer) -> Option<u64> {
        self.remaining(timer).map(|left| left.as_nanos() as u64)
    }

    fn sample(&mut self, pulse: Option<Pulse>) {
        let Some(Pulse { period, phase }) = pulse else { return self.stop_sampling() };
        self.sample_at(Rate::every(Duration::from_nanos(period)).phase(Duration::from_nanos(phase)));
    }

    fn set_stride(&mut self, kind: usize, stride: u32) {
        Context::set_stride(self, RULES[kind].name, stride);
    }

    fn spawn(&mut self, kind: usize, mind: Mind<Id, Timer>, as_child: bool) -> Id {
        with_kind!(kind, A => {
            let actor = A::<ON_RANKS> { mind };
            if as_child { self.spawn_child(actor) } else { self.spawn(actor) }
        })
    }

    fn despawn(&mut self, other: Option<Id>) {
        match other {
            Some(other) => self.despawn_other(other),
            None => self.despawn(),
        }
    }

    fn orphan(&mut self, child: Id) {
        self.set_parent(child, None);
    }

    fn set_member(&mut self, group: u64, member: bool) {
        if member { self.join(team(group)) } else { self.leave(team(group)) }
    }
}

/// Registers the kinds of a random game.
pub fn with_actors(builder: WorldBuilder) -> WorldBuilder {
    register::<false>(builder)
}

/// Registers the kinds of a [shardable](Scene::shardable) random game.
pub fn with_shardable_actors(builder: WorldBuilder) -> WorldBuilder {
    register::<true>(builder).effect::<String>()
}

fn register<const ON_RANKS: bool>(builder: WorldBuilder) -> WorldBuilder {
    (0..RULES.len()).fold(builder, |builder, kind| with_kind!(kind, A => builder.kind::<A<ON_RANKS>>()))
}

/// Plays `scene` in a world from `builder`. `advance` takes the world to a time, in any way it likes.
pub fn play(
    scene: &Scene,
    builder: WorldBuilder,
    advance: impl FnMut(&mut World, Time) -> Result<(), Error>,
) -> Result<(Outcome, World), Error> {
    play_with::<false>(scene, with_actors(builder), advance)
}

/// As [`play`], for a [shardable](Scene::shardable) scene and a builder that may have ranks.
pub fn play_shardable(
    scene: &Scene,
    builder: WorldBuilder,
    advance: impl FnMut(&mut World, Time) -> Result<(), Error>,
) -> Result<(Outcome, World), Error> {
    play_with::<true>(scene, with_shardable_actors(builder), advance)
}

fn play_with<const ON_RANKS: bool>(
    scene: &Scene,
    builder: WorldBuilder,
    mut advance: impl FnMut(&mut World, Time) -> Result<(), Error>,
) -> Result<(Outcome, World), Error> {
    let mut world = builder.start(Time::from_nanos(scene.start)).build()?;
    let mut ids = Vec::new();
    let mut log = Vec::new();
    for act in &scene.acts {
        match *act {
            Act::Spawn { kind, seed, ref friends } => {
                let mind = Mind::new(seed, scene.unit, friends.iter().map(|&index| ids[index]).collect());
                ids.push(with_kind!(kind, A => world.spawn(A::<ON_RANKS> { mind }))?);
            }
            Act::Input { source, target, stamp, word } => {
                let door = world.door().source(source);
                let stamp = Time::from_nanos(stamp);
                match target {
                    Some(index) => door.send(ids[index], stamp, word),
                    None => door.broadcast(stamp, word),
                }
            }
            Act::AdvanceTo(time) => advance(&mut world, Time::from_nanos(time))?,
        }
        for effect in world.take_effects() {
            log.extend(effect.get::<String>().map(|line| format!("[{}] {line}", effect.microstep)));
        }
    }
    let Stats { events, samples, cancelled, undeliverable, unhandled, objects, rounds, .. } = world.stats();
    let counts = Counts { events, samples, cancelled, undeliverable, unhandled, objects, rounds };
    Ok((Outcome { log, counts }, world))
}
