//! The ordering contract, written as plainly as possible: one priority queue whose priority is the
//! contract's order, and one entry for each sample, timer and message. It shares no code with DESK.

mod handler;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;

use priority_queue::PriorityQueue;

use crate::random_game::mind::{Call, Letter, Mind, Pulse};
use crate::random_game::{Act, KINDS, Outcome, Scene};
use handler::Handler;

/// Kind, slot and generation. Input sources are of the kind after the last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Name(usize, u32, u32);

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(KINDS, source, _) => write!(f, "input#{source}"),
            Self(kind, slot, 1) => write!(f, "kind{kind}#{slot}"),
            Self(kind, slot, generation) => write!(f, "kind{kind}#{slot}.{generation}"),
        }
    }
}

/// Rules 2 and 3.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    time: u64,
    microstep: u32,
    kind: usize,
    within: Within,
}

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
    letters: BTreeMap<u64, (u64, Letter<Name>)>,
    timers: BTreeMap<u64, Timer>,
    /// With the time of the last sample.
    pulses: BTreeMap<Name, (Pulse, u64)>,
    strides: BTreeMap<usize, u32>,
    minds: BTreeMap<Name, Mind<Name, u64>>,
    unborn: Vec<(Name, Mind<Name, u64>)>,
    greeted: BTreeSet<Name>,
    resigned: BTreeSet<Name>,
    free: [Vec<Name>; KINDS],
    used: [u32; KINDS],
    members: BTreeSet<(u64, Name)>,
    parents: BTreeMap<Name, Name>,
    changes: Vec<Change>,
    log: Vec<String>,
    events: u64,
    samples: u64,
    cancelled: u64,
    undeliverable: u64,
    unhandled: u64,
}

pub(crate) fn play(scene: &Scene) -> Outcome {
    let mut plain = Plain::default();
    let (mut open, mut names) = (scene.start, Vec::new());
    let mut inputs = Vec::new();
    for act in &scene.acts {
        match *act {
            Act::Spawn { kind, seed } => {
                names.push(plain.admit(kind, Mind::new(seed, scene.unit), Name(KINDS, 0, 1), (open, 0)));
                plain.end_round();
            }
            Act::Input { source, target, stamp, word } => {
                let source = Name(KINDS, source.into(), 1);
                inputs.push((stamp.max(open), source, target.map(|index| names[index]), stamp, word));
            }
            Act::AdvanceTo(end) => {
                inputs.sort_by_key(|input| input.0);
                for (lands, source, target, stamp, word) in inputs.extract_if(.., |input| input.0 <= end) {
                    plain.run_before(lands);
                    let everyone = plain.minds.keys().copied().collect();
                    for target in target.map_or(everyone, |target| vec![target]) {
                        plain.post((lands, 0), target, source, stamp, Letter::Word(word));
                    }
                }
                plain.run_before(end + 1);
                open = end + 1;
            }
        }
    }
    let Plain { log, events, samples, cancelled, undeliverable, unhandled, minds, .. } = plain;
    Outcome { log, counts: [events, samples, cancelled, undeliverable, unhandled, minds.len() as u64] }
}

impl Plain {
    fn push(&mut self, item: Item, (time, microstep): (u64, u32), kind: usize, within: Within) {
        self.queue.push(item, Reverse(Place { time, microstep, kind, within }));
    }

    fn after(&self, delay: u64) -> (u64, u32) {
        if delay == 0 { (self.now, self.microstep + 1) } else { (self.now + delay, 0) }
    }

    fn post(&mut self, when: (u64, u32), target: Name, sender: Name, stamp: u64, letter: Letter<Name>) {
        self.numbers += 1;
        let count = self.numbers;
        self.letters.insert(count, (stamp, letter));
        self.push(Item::Numbered(count), when, target.0, Within::Message { target, sender, count });
    }

    fn arm(&mut self, count: u64, owner: Name, delay: u64) {
        let within = Within::Message { target: owner, sender: owner, count };
        self.push(Item::Numbered(count), self.after(delay), owner.0, within);
    }

    fn queue_sample(&mut self, object: Name) {
        let (Pulse { period, phase }, _) = self.pulses[&object];
        let stride = u64::from(*self.strides.get(&object.0).unwrap_or(&1));
        let (step, kept) = (period * stride, (phase + 1) % period * stride / period);
        let mut time = (self.now / step).saturating_sub(1) * step + kept * period + phase;
        while time <= self.now {
            time += step;
        }
        self.push(Item::Sample(object), (time, 0), object.0, Within::Sample { period, phase, object });
    }

    fn admit(&mut self, kind: usize, mind: Mind<Name, u64>, by: Name, when: (u64, u32)) -> Name {
        let object = self.free[kind].pop().unwrap_or_else(|| {
            self.used[kind] += 1;
            Name(kind, self.used[kind] - 1, 1)
        });
        self.unborn.push((object, mind));
        self.push(Item::Spawned(object), when, kind, Within::Spawned { object, by });
        object
    }

    fn children(&self, parent: Name) -> Vec<Name> {
        self.parents.iter().filter(|link| *link.1 == parent).map(|link| *link.0).collect()
    }

    fn run_before(&mut self, end: u64) {
        while let Some((_, Reverse(place))) = self.queue.pop_if(|_, place| place.0.time < end) {
            (self.now, self.microstep) = (place.time, place.microstep);
            self.handle(place.within);
            let round = |place: Place| (place.time, place.microstep);
            if self.queue.peek().is_none_or(|next| round(next.1.0) != round(place)) {
                self.end_round();
            }
        }
    }

    fn handle(&mut self, within: Within) {
        let now = self.now;
        match within {
            Within::Sample { object, .. } => {
                let last = std::mem::replace(&mut self.pulses.get_mut(&object).unwrap().1, now);
                self.queue_sample(object);
                self.samples += 1;
                self.call(object, object, now, Call::Sample(now - last));
            }
            Within::Spawned { object, by } if self.minds.contains_key(&object) => {
                self.greeted.insert(object);
                self.call(object, by, now, Call::Spawned);
            }
            Within::Spawned { .. } => {}
            Within::Message { target, sender, count } => {
                let letter = self.letters.remove(&count);
                if !self.minds.contains_key(&target) || self.resigned.contains(&target) {
                    match letter {
                        Some(_) => self.undeliverable += 1,
                        // A timer stays due until its owner is removed.
                        None => self.arm(count, target, 0),
                    }
                    return;
                }
                let (stamp, letter) = letter.unwrap_or_else(|| {
                    let Timer { word, period, .. } = self.timers[&count];
                    match period {
                        Some(period) => self.arm(count, target, period),
                        None => drop(self.timers.remove(&count)),
                    }
                    (now, Letter::Word(word))
                });
                self.events += 1;
                self.call(target, sender, stamp, Call::Letter(letter));
            }
        }
    }

    fn call(&mut self, me: Name, sender: Name, stamp: u64, call: Call<Name>) {
        let mut mind = self.minds.remove(&me).unwrap();
        mind.react(me.0, call, &mut Handler { plain: self, me, sender, stamp });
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
                if self.greeted.contains(&name) {
                    self.call(name, name, self.now, Call::Despawned);
                }
            }
        }
        for name in gone {
            self.minds.remove(&name);
            self.pulses.remove(&name);
            self.queue.remove(&Item::Sample(name));
            self.parents.remove(&name);
            self.members.retain(|member| member.1 != name);
            for (count, _) in self.timers.extract_if(.., |_, timer| timer.owner == name) {
                self.queue.remove(&Item::Numbered(count));
                self.cancelled += 1;
            }
            self.free[name.0].push(Name(name.0, name.1, name.2 + 1));
        }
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
                let sampled: Vec<_> = self.pulses.keys().copied().filter(|name| name.0 == kind).collect();
                sampled.into_iter().for_each(|name| self.queue_sample(name));
            }
        }
    }
}
