//! A plain kernel for the cells: one list of events, which can be stepped a round at a time. It shares no
//! code with DESK, and knows nothing of history.

use std::collections::{BTreeMap, BTreeSet};

use super::game::{Deed, Mind};

/// An object. Names sort as ids do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    kind: usize,
    slot: u32,
    generation: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sender {
    Object(Name),
    Source(u16),
}

/// What an input does.
#[derive(Clone, Copy)]
pub enum Order<N> {
    Send(N, u64),
    Broadcast(u64),
    Despawn(N),
}

struct Event {
    time: u64,
    target: Name,
    sender: Sender,
    word: u64,
    is_timer: bool,
}

struct Input {
    lands: u64,
    source: u16,
    order: Order<Name>,
}

/// Within a kind, `spawned` hooks come before messages.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Call {
    Spawned { object: Name, spawner: Sender },
    Message { target: Name, sender: Sender },
}

#[derive(Default)]
pub struct Plain {
    pub now: u64,
    /// The first time that is not finished.
    pub open: u64,
    pub minds: BTreeMap<Name, Mind<Name>>,
    /// Each call's memory afterwards.
    pub effects: Vec<u64>,
    /// In the order in which they were sent.
    events: Vec<Event>,
    inputs: Vec<Input>,
    /// These join `minds` when the round ends.
    newborn: BTreeMap<Name, Mind<Name>>,
    /// The objects whose hook has yet to run, with their spawners and the latest time for it.
    unborn: Vec<(Name, Sender, u64)>,
    free: [Vec<Name>; 2],
    slots: [u32; 2],
}

impl Plain {
    pub fn spawn(&mut self, kind: usize, mind: Mind<Name>) {
        self.admit(kind, mind, Sender::Source(0), self.open);
        self.minds.append(&mut self.newborn);
    }

    pub fn send(&mut self, stamp: u64, source: u16, order: Order<Name>) {
        self.inputs.push(Input { lands: stamp.max(self.open), source, order });
    }

    pub fn next_time(&self) -> Option<u64> {
        let events = self.events.iter().map(|event| event.time);
        let inputs = self.inputs.iter().map(|input| input.lands);
        events.chain(inputs).chain(self.unborn.iter().map(|&(_, _, due)| due)).min()
    }

    pub fn advance_to(&mut self, time: u64) {
        while self.next_time().is_some_and(|next| next <= time) {
            self.step();
        }
        self.now = time;
        self.open = time + 1;
    }

    pub fn step(&mut self) {
        let Some(time) = self.next_time() else { return };
        self.now = time;
        self.open = time + 1;
        let mut doomed = self.land_inputs();
        let mut resigned = BTreeSet::new();
        for (call, word) in self.take_round() {
            let (Call::Spawned { object: me, spawner: sender } | Call::Message { target: me, sender }) = call;
            if self.minds.contains_key(&me) && !resigned.contains(&me) && self.call(me, sender, word) {
                resigned.insert(me);
                doomed.push(me);
            }
        }
        self.minds.append(&mut self.newborn);
        for name in doomed {
            self.remove(name);
        }
    }

    /// Returns the objects that are despawned from outside.
    fn land_inputs(&mut self) -> Vec<Name> {
        let time = self.now;
        let mut doomed = Vec::new();
        for input in self.inputs.extract_if(.., |input| input.lands == time) {
            let sender = Sender::Source(input.source);
            let event = |target, word| Event { time, target, sender, word, is_timer: false };
            match input.order {
                Order::Send(target, word) => self.events.push(event(target, word)),
                Order::Broadcast(word) => {
                    self.events.extend(self.minds.keys().map(|&name| event(name, word)))
                }
                Order::Despawn(target) => doomed.push(target),
            }
        }
        doomed
    }

    /// The calls that are due, each with its word. The sort is stable, so a sender's messages keep their order.
    fn take_round(&mut self) -> Vec<(Call, u64)> {
        let hooks = self.unborn.drain(..).map(|(object, spawner, _)| (Call::Spawned { object, spawner }, 0));
        let due = self.events.extract_if(.., |event| event.time == self.now);
        let messages =
            due.map(|event| (Call::Message { target: event.target, sender: event.sender }, event.word));
        let mut round: Vec<_> = hooks.chain(messages).collect();
        let kind = |(Call::Spawned { object, .. } | Call::Message { target: object, .. }): &Call| object.kind;
        round.sort_by(|(one, _), (other, _)| kind(one).cmp(&kind(other)).then(one.cmp(other)));
        round
    }

    /// Says whether the object despawned itself.
    fn call(&mut self, me: Name, sender: Sender, word: u64) -> bool {
        let sender = if let Sender::Object(name) = sender { Some(name) } else { None };
        let mind = self.minds.get_mut(&me).expect("the caller has looked");
        let deeds = mind.hear(me.kind, me, sender, self.now, word);
        self.effects.push(mind.memory);
        let sender = Sender::Object(me);
        let mut has_resigned = false;
        for deed in deeds {
            match deed {
                Deed::Send { target, delay, word } => {
                    self.events.push(Event { time: self.now + delay, target, sender, word, is_timer: false });
                }
                Deed::SetTimer { delay, word } => {
                    self.events.push(Event {
                        time: self.now + delay,
                        target: me,
                        sender,
                        word,
                        is_timer: true,
                    });
                }
                Deed::Spawn { kind, mind } => self.admit(kind, mind, sender, self.now),
                Deed::Despawn => has_resigned = true,
            }
        }
        has_resigned
    }

    fn admit(&mut self, kind: usize, mind: Mind<Name>, spawner: Sender, due: u64) {
        let name = self.free[kind].pop().unwrap_or_else(|| {
            self.slots[kind] += 1;
            Name { kind, slot: self.slots[kind] - 1, generation: 1 }
        });
        self.newborn.insert(name, mind);
        self.unborn.push((name, spawner, due));
    }

    fn remove(&mut self, name: Name) {
        if self.minds.remove(&name).is_some() {
            self.events.retain(|event| !(event.is_timer && event.target == name));
            self.free[name.kind].push(Name { generation: name.generation + 1, ..name });
        }
    }
}
