//! The ordering contract, written as plainly as possible: one priority queue whose priority is the
//! contract's order, and one entry for each sample, timer and message. It shares no code with DESK.

mod handler;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;

use priority_queue::PriorityQueue;

use crate::random_game::kinds::KINDS;
use crate::random_game::mind::{Call, Letter, Mind, Pulse};
use crate::random_game::{Act, Counts, Outcome, Scene};
use handler::Handler;

/// An id. Input sources are of the kind after the last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Name {
    kind: usize,
    slot: u32,
    generation: u32,
}

impl Name {
    fn of_source(source: u16) -> Self {
        Self { kind: KINDS, slot: source.into(), generation: 1 }
    }
}

/// The same text as DESK's ids give, because the logs are compared as text.
impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { kind: KINDS, slot, .. } => write!(f, "input#{slot}"),
            Self { kind, slot, generation: 1 } => write!(f, "kind{kind}#{slot}"),
            Self { kind, slot, generation } => write!(f, "kind{kind}#{slot}.{generation}"),
        }
    }
}

/// The name of a round (rule 2).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Moment {
    time: u64,
    microstep: u32,
}

impl Moment {
    fn first_at(time: u64) -> Self {
        Self { time, microstep: 0 }
    }
}

/// A call's place in the order of rules 2 and 3.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    moment: Moment,
    kind: usize,
    within: Within,
}

/// The order within one kind's share of a round.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Within {
    Sample { period: u64, phase: u64, object: Name },
    Spawned { object: Name, by: Name },
    Message { target: Name, sender: Name, count: u64 },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Sample(Name),
    Spawned(Name),
    /// A message or a timer, by its number.
    Numbered(u64),
}

struct Timer {
    owner: Name,
    word: u64,
    period: Option<u64>,
    paused_with: Option<u64>,
}

struct Sampling {
    pulse: Pulse,
    /// The time of the last sample, or when sampling began.
    last: u64,
}

/// A message that is on its way.
struct Posted {
    stamp: u64,
    letter: Letter<Name>,
}

/// An input that has yet to land.
struct Input {
    lands: u64,
    source: Name,
    target: Option<Name>,
    stamp: u64,
    word: u64,
}

enum Change {
    Member(u64, Name, bool),
    Parent(Name, Option<Name>),
    Despawn(Name),
    Stride(usize, u32),
}

#[derive(Default)]
struct Plain {
    now: u64,
    microstep: u32,
    queue: PriorityQueue<Item, Reverse<Place>>,
    /// One counter for all senders orders each sender's messages as a counter of its own would.
    numbers: u64,
    letters: BTreeMap<u64, Posted>,
    timers: BTreeMap<u64, Timer>,
    samplings: BTreeMap<Name, Sampling>,
    strides: BTreeMap<usize, u32>,
    minds: BTreeMap<Name, Mind<Name, u64>>,
    unborn: Vec<(Name, Mind<Name, u64>)>,
    /// The objects whose `spawned` hook has run.
    started: BTreeSet<Name>,
    self_despawned: BTreeSet<Name>,
    free: [Vec<Name>; KINDS],
    used: [u32; KINDS],
    members: BTreeSet<(u64, Name)>,
    parents: BTreeMap<Name, Name>,
    changes: Vec<Change>,
    log: Vec<String>,
    counts: Counts,
    /// Every round that has run.
    rounds: BTreeSet<Moment>,
}

pub(crate) fn play(scene: &Scene) -> Outcome {
    let mut plain = Plain::default();
    // The first time that has not been finished (rule 8).
    let mut open = scene.start;
    let mut names = Vec::new();
    let mut inputs = Vec::new();
    for act in &scene.acts {
        match *act {
            Act::Spawn { kind, seed, ref friends } => {
                let mind = Mind::new(seed, scene.unit, friends.iter().map(|&index| names[index]).collect());
                names.push(plain.admit(kind, mind, Name::of_source(0), Moment::first_at(open)));
                plain.end_round();
            }
            Act::Input { source, target, stamp, word } => {
                let target = target.map(|index| names[index]);
                inputs.push(Input {
                    lands: stamp.max(open),
                    source: Name::of_source(source),
                    target,
                    stamp,
                    word,
                });
            }
            Act::AdvanceTo(end) => {
                inputs.sort_by_key(|input| input.lands);
                for input in inputs.extract_if(.., |input| input.lands <= end) {
                    plain.run_before(input.lands);
                    plain.land(&input);
                }
                plain.run_before(end + 1);
                open = end + 1;
            }
        }
    }
    let counts = Counts { objects: plain.minds.len(), rounds: plain.rounds.len() as u64, ..plain.counts };
    Outcome { log: plain.log, counts }
}

impl Plain {
    fn land(&mut self, input: &Input) {
        let moment = Moment::first_at(input.lands);
        // An input makes a round even if it reaches no object.
        self.rounds.insert(moment);
        let targets = match input.target {
            Some(target) => vec![target],
            None => self.minds.keys().copied().collect(),
        };
        for target in targets {
            self.post(moment, target, input.source, input.stamp, Letter::Word(input.word));
        }
    }

    fn push(&mut self, item: Item, moment: Moment, kind: usize, within: Within) {
        self.queue.push(item, Reverse(Place { moment, kind, within }));
    }

    fn after(&self, delay: u64) -> Moment {
        if delay == 0 {
            Moment { time: self.now, microstep: self.microstep + 1 }
        } else {
            Moment::first_at(self.now + delay)
        }
    }

    fn post(&mut self, when: Moment, target: Name, sender: Name, stamp: u64, letter: Letter<Name>) {
        self.numbers += 1;
        let count = self.numbers;
        self.letters.insert(count, Posted { stamp, letter });
        self.push(Item::Numbered(count), when, target.kind, Within::Message { target, sender, count });
    }

    fn arm(&mut self, count: u64, owner: Name, delay: u64) {
        let within = Within::Message { target: owner, sender: owner, count };
        self.push(Item::Numbered(count), self.after(delay), owner.kind, within);
    }

    fn queue_sample(&mut self, object: Name) {
        let Pulse { period, phase } = self.samplings[&object].pulse;
        let stride = u64::from(*self.strides.get(&object.kind).unwrap_or(&1));
        let step = period * stride;
        // The phase decides which of every `stride` ticks is kept.
        let kept = (phase + 1) % period * stride / period;
        let mut time = (self.now / step).saturating_sub(1) * step + kept * period + phase;
        while time <= self.now {
            time += step;
        }
        self.push(
            Item::Sample(object),
            Moment::first_at(time),
            object.kind,
            Within::Sample { period, phase, object },
        );
    }

    fn admit(&mut self, kind: usize, mind: Mind<Name, u64>, by: Name, when: Moment) -> Name {
        let object = self.free[kind].pop().unwrap_or_else(|| {
            self.used[kind] += 1;
            Name { kind, slot: self.used[kind] - 1, generation: 1 }
        });
        self.unborn.push((object, mind));
        self.push(Item::Spawned(object), when, kind, Within::Spawned { object, by });
        object
    }

    fn children(&self, parent: Name) -> Vec<Name> {
        self.parents
            .iter()
            .filter(|(_, its_parent)| **its_parent == parent)
            .map(|(child, _)| *child)
            .collect()
    }

    fn run_before(&mut self, end: u64) {
        while let Some((_, Reverse(place))) = self.queue.pop_if(|_, Reverse(place)| place.moment.time < end) {
            self.now = place.moment.time;
            self.microstep = place.moment.microstep;
            self.rounds.insert(place.moment);
            match place.within {
                Within::Sample { object, .. } => self.sample(object),
                Within::Spawned { object, by } => self.start(object, by),
                Within::Message { target, sender, count } => self.deliver(target, sender, count),
            }
            if self.queue.peek().is_none_or(|(_, Reverse(next))| next.moment != place.moment) {
                self.end_round();
            }
        }
    }

    fn sample(&mut self, object: Name) {
        let last = std::mem::replace(&mut self.samplings.get_mut(&object).unwrap().last, self.now);
        self.queue_sample(object);
        self.counts.samples += 1;
        self.call(object, object, self.now, Call::Sample(self.now - last));
    }

    fn start(&mut self, object: Name, by: Name) {
        if self.minds.contains_key(&object) {
            self.started.insert(object);
            self.call(object, by, self.now, Call::Spawned);
        }
    }

    /// Delivers the message or fires the timer with the number `count`.
    fn deliver(&mut self, target: Name, sender: Name, count: u64) {
        let posted = self.letters.remove(&count);
        if !self.minds.contains_key(&target) || self.self_despawned.contains(&target) {
            match posted {
                Some(_) => self.counts.undeliverable += 1,
                // A timer stays due until its owner is removed.
                None => self.arm(count, target, 0),
            }
            return;
        }
        let Posted { stamp, letter } = posted.unwrap_or_else(|| self.fire(count));
        self.counts.events += 1;
        self.call(target, sender, stamp, Call::Letter(letter));
    }

    fn fire(&mut self, count: u64) -> Posted {
        let Timer { owner, word, period, .. } = self.timers[&count];
        match period {
            Some(period) => self.arm(count, owner, period),
            None => drop(self.timers.remove(&count)),
        }
        Posted { stamp: self.now, letter: Letter::Word(word) }
    }

    fn call(&mut self, me: Name, sender: Name, stamp: u64, call: Call<Name>) {
        let mut mind = self.minds.remove(&me).unwrap();
        mind.react(me.kind, call, &mut Handler { plain: self, me, sender, stamp });
        self.minds.insert(me, mind);
    }

    /// Rules 5 and 9.
    fn end_round(&mut self) {
        let mut gone = Vec::new();
        while !self.unborn.is_empty() || !self.changes.is_empty() {
            self.minds.extend(self.unborn.drain(..));
            let earlier = gone.len();
            for change in std::mem::take(&mut self.changes) {
                self.apply(change, &mut gone);
            }
            for &name in &gone[earlier..] {
                if self.started.contains(&name) {
                    self.call(name, name, self.now, Call::Despawned);
                }
            }
        }
        for name in gone {
            self.remove(name);
        }
    }

    fn remove(&mut self, name: Name) {
        self.minds.remove(&name);
        self.samplings.remove(&name);
        self.queue.remove(&Item::Sample(name));
        self.parents.remove(&name);
        self.members.retain(|&(_, member)| member != name);
        for (count, _) in self.timers.extract_if(.., |_, timer| timer.owner == name) {
            self.queue.remove(&Item::Numbered(count));
            self.counts.cancelled += 1;
        }
        self.free[name.kind].push(Name { generation: name.generation + 1, ..name });
    }

    fn apply(&mut self, change: Change, gone: &mut Vec<Name>) {
        let stays = |name: &Name, gone: &[Name]| self.minds.contains_key(name) && !gone.contains(name);
        match change {
            Change::Member(group, name, true) => drop(self.members.insert((group, name))),
            Change::Member(group, name, false) => drop(self.members.remove(&(group, name))),
            Change::Parent(child, parent) if parent.iter().chain([&child]).all(|name| stays(name, gone)) => {
                self.parents.remove(&child);
                self.parents.extend(parent.map(|parent| (child, parent)));
            }
            Change::Parent(..) => {}
            Change::Despawn(root) => {
                let mut line = VecDeque::from([root]);
                while let Some(name) = line.pop_front() {
                    if stays(&name, gone) {
                        gone.push(name);
                        line.extend(self.children(name));
                    }
                }
            }
            Change::Stride(kind, stride) => {
                self.strides.insert(kind, stride);
                let sampled: Vec<_> =
                    self.samplings.keys().copied().filter(|name| name.kind == kind).collect();
                for name in sampled {
                    self.queue_sample(name);
                }
            }
        }
    }
}
