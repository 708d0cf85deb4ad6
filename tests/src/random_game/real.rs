//! Random games on DESK.

use std::time::Duration;

use desk_core::{Context, Error, Group, Id, Kind, Object, Rate, Time, Timer, World, WorldBuilder};
use serde::{Deserialize, Serialize};

use super::mind::{Call, DEAF, Kernel, Letter, Mind, Pulse, READS, SPAWNS};
use super::{Act, Outcome, Scene};

const NAMES: [&str; 4] = ["alone", "split", "social", "deaf"];

/// Evaluates `$body` with `$name` as the actor type of kind number `$kind`.
macro_rules! with_kind {
    ($kind:expr, $name:ident => $body:expr) => {
        match $kind {
            0 => {
                type $name = Actor<0>;
                $body
            }
            1 => {
                type $name = Actor<1>;
                $body
            }
            2 => {
                type $name = Actor<2>;
                $body
            }
            _ => {
                type $name = Actor<3>;
                $body
            }
        }
    };
}

#[derive(Clone, Serialize, Deserialize)]
struct Actor<const K: usize> {
    mind: Mind<Id, Timer>,
}

impl<const K: usize> Object for Actor<K> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(NAMES[K]);
        kind.on("word", |actor, word, cx| actor.mind.react(K, Call::Letter(Letter::Word(word)), cx));
        kind.on_sample(|actor, dt, cx| actor.mind.react(K, Call::Sample(dt.as_nanos() as u64), cx));
        if K != DEAF {
            kind.on("poke", |actor, (id, words), cx| {
                actor.mind.react(K, Call::Letter(Letter::Poke(id, words)), cx)
            });
        }
        if K != 0 {
            kind.parallel();
        }
        for &other in READS[K] {
            with_kind!(other, A => kind.reads::<A>());
        }
        for &other in SPAWNS[K] {
            with_kind!(other, A => kind.spawns::<A>());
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

impl<const K: usize> Kernel for Context<'_, Actor<K>> {
    type Id = Id;
    type Timer = Timer;

    fn header(&self) -> (Id, Id, u64, u64) {
        (self.id(), self.sender(), self.now().as_nanos(), self.stamp().as_nanos())
    }

    fn log(&mut self, line: String) {
        self.emit(line);
    }

    fn read(&self, kind: usize, id: Id) -> Option<u64> {
        with_kind!(kind, A => self.get::<A>(id).map(|actor| actor.mind.memory))
    }

    fn relatives(&self, group: u64) -> [Vec<Id>; 3] {
        [self.parent().into_iter().collect(), self.children().collect(), self.members(team(group)).collect()]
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
        Context::set_stride(self, NAMES[kind], stride);
    }

    fn spawn(&mut self, kind: usize, mind: Mind<Id, Timer>, as_child: bool) -> Id {
        with_kind!(kind, A => if as_child { self.spawn_child(A { mind }) } else { self.spawn(A { mind }) })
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
    builder.kind::<Actor<0>>().kind::<Actor<1>>().kind::<Actor<2>>().kind::<Actor<3>>()
}

/// Plays `scene` in a world from `builder`. `advance` takes the world to a time, in any way it likes.
pub fn play(
    scene: &Scene,
    builder: WorldBuilder,
    mut advance: impl FnMut(&mut World, Time) -> Result<(), Error>,
) -> Result<(Outcome, World), Error> {
    let mut world = with_actors(builder).start(Time::from_nanos(scene.start)).build()?;
    let (mut ids, mut log) = (Vec::new(), Vec::new());
    for act in &scene.acts {
        match *act {
            Act::Spawn { kind, seed } => {
                ids.push(with_kind!(kind, A => world.spawn(A { mind: Mind::new(seed, scene.unit) }))?);
            }
            Act::Input { source, target, stamp, word } => {
                let (door, stamp) = (world.door().source(source), Time::from_nanos(stamp));
                target
                    .map_or_else(|| door.broadcast(stamp, word), |index| door.send(ids[index], stamp, word));
            }
            Act::AdvanceTo(time) => advance(&mut world, Time::from_nanos(time))?,
        }
        for effect in world.take_effects() {
            log.extend(effect.get::<String>().map(|line| format!("[{}] {line}", effect.microstep)));
        }
    }
    let stats = world.stats();
    let counts = [
        stats.events,
        stats.samples,
        stats.cancelled,
        stats.undeliverable,
        stats.unhandled,
        stats.objects as u64,
    ];
    Ok((Outcome { log, counts }, world))
}
