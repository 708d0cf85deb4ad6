//! What a handler can do in the plain kernel.

use std::cmp::Reverse;

use super::{Change, Item, Name, Plain, Sampling, Timer};
use crate::random_game::kinds::RULES;
use crate::random_game::mind::{Header, Kernel, Letter, Mind, Pulse, Relatives};

pub(super) struct Handler<'a> {
    pub plain: &'a mut Plain,
    pub me: Name,
    pub sender: Name,
    pub stamp: u64,
}

impl Kernel for Handler<'_> {
    type Id = Name;
    type Timer = u64;

    fn header(&self) -> Header<Name> {
        Header { me: self.me, sender: self.sender, now: self.plain.now, stamp: self.stamp }
    }

    fn log(&mut self, line: String) {
        self.plain.log.push(format!("[{}] {line}", self.plain.microstep));
    }

    fn read(&self, kind: usize, id: Name) -> Option<u64> {
        self.plain.minds.get(&id).filter(|_| id.kind == kind).map(|mind| mind.memory)
    }

    fn relatives(&self, group: u64) -> Relatives<Name> {
        let memberships = self.plain.members.iter().filter(|(its_group, _)| *its_group == group);
        Relatives {
            parent: self.plain.parents.get(&self.me).copied(),
            children: self.plain.children(self.me),
            members: memberships.map(|&(_, member)| member).collect(),
        }
    }

    fn send(&mut self, target: Name, delay: u64, letter: Letter<Name>) {
        // An input source has no kind, and handles nothing.
        let is_handled = RULES
            .get(target.kind)
            .is_some_and(|rules| rules.handles_pokes || matches!(letter, Letter::Word(_)));
        if !is_handled {
            self.plain.counts.unhandled += 1;
        } else {
            self.plain.post(self.plain.after(delay), target, self.me, self.plain.now + delay, letter);
        }
    }

    fn send_to_group(&mut self, group: u64, word: u64) {
        for member in self.relatives(group).members {
            self.send(member, 0, Letter::Word(word));
        }
    }

    fn send_to_children(&mut self, word: u64) {
        for child in self.plain.children(self.me) {
            self.send(child, 0, Letter::Word(word));
        }
    }

    fn set_timer(&mut self, delay: u64, repeat: bool, word: u64) -> u64 {
        self.plain.numbers += 1;
        let number = self.plain.numbers;
        let period = repeat.then_some(delay);
        self.plain.timers.insert(number, Timer { owner: self.me, word, period, paused_with: None });
        self.plain.arm(number, self.me, delay);
        number
    }

    fn cancel(&mut self, timer: u64) -> bool {
        self.plain.queue.remove(&Item::Numbered(timer));
        let was_there = self.plain.timers.remove(&timer).is_some();
        self.plain.counts.cancelled += u64::from(was_there);
        was_there
    }

    fn rearm(&mut self, number: u64, delay: u64) -> bool {
        let Some(timer) = self.plain.timers.get_mut(&number) else { return false };
        timer.paused_with = None;
        self.plain.arm(number, self.me, delay);
        true
    }

    fn pause(&mut self, number: u64) -> bool {
        let Some((_, Reverse(place))) = self.plain.queue.remove(&Item::Numbered(number)) else {
            return false;
        };
        self.plain.timers.get_mut(&number).unwrap().paused_with = Some(place.moment.time - self.plain.now);
        true
    }

    fn resume(&mut self, number: u64) -> bool {
        let left = self.plain.timers.get(&number).and_then(|timer| timer.paused_with);
        left.is_some_and(|left| self.rearm(number, left))
    }

    fn remaining(&self, number: u64) -> Option<u64> {
        let running = self.plain.queue.get_priority(&Item::Numbered(number));
        self.plain
            .timers
            .get(&number)?
            .paused_with
            .or(running.map(|Reverse(place)| place.moment.time - self.plain.now))
    }

    fn sample(&mut self, pulse: Option<Pulse>) {
        let last = self.plain.samplings.remove(&self.me).map_or(self.plain.now, |old| old.last);
        self.plain.queue.remove(&Item::Sample(self.me));
        if let Some(pulse) = pulse {
            self.plain.samplings.insert(self.me, Sampling { pulse, last });
            self.plain.queue_sample(self.me);
        }
    }

    fn set_stride(&mut self, kind: usize, stride: u32) {
        self.plain.changes.push(Change::Stride(kind, stride));
    }

    fn spawn(&mut self, kind: usize, mind: Mind<Name, u64>, as_child: bool) -> Name {
        let child = self.plain.admit(kind, mind, self.me, self.plain.after(0));
        if as_child {
            self.plain.changes.push(Change::Parent(child, Some(self.me)));
        }
        child
    }

    fn despawn(&mut self, other: Option<Name>) {
        if other.is_none() {
            self.plain.self_despawned.insert(self.me);
        }
        self.plain.changes.push(Change::Despawn(other.unwrap_or(self.me)));
    }

    fn orphan(&mut self, child: Name) {
        self.plain.changes.push(Change::Parent(child, None));
    }

    fn set_member(&mut self, group: u64, member: bool) {
        self.plain.changes.push(Change::Member(group, self.me, member));
    }
}
