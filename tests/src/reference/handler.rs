//! What a handler can do in the plain kernel.

use super::{Change, Item, Name, Plain, Timer};
use crate::random_game::KINDS;
use crate::random_game::mind::{DEAF, Kernel, Letter, Mind, Pulse};

pub(super) struct Handler<'a> {
    pub plain: &'a mut Plain,
    pub me: Name,
    pub sender: Name,
    pub stamp: u64,
}

impl Kernel for Handler<'_> {
    type Id = Name;
    type Timer = u64;

    fn header(&self) -> (Name, Name, u64, u64) {
        (self.me, self.sender, self.plain.now, self.stamp)
    }

    fn log(&mut self, line: String) {
        self.plain.log.push(format!("[{}] {line}", self.plain.microstep));
    }

    fn read(&self, kind: usize, id: Name) -> Option<u64> {
        self.plain.minds.get(&id).filter(|_| id.0 == kind).map(|mind| mind.memory)
    }

    fn relatives(&self, group: u64) -> [Vec<Name>; 3] {
        let parent = self.plain.parents.get(&self.me).copied();
        let members = self.plain.members.iter().filter(|member| member.0 == group).map(|member| member.1);
        [parent.into_iter().collect(), self.plain.children(self.me), members.collect()]
    }

    fn send(&mut self, target: Name, delay: u64, letter: Letter<Name>) {
        if target.0 == KINDS || (target.0 == DEAF && matches!(letter, Letter::Poke(..))) {
            self.plain.unhandled += 1;
        } else {
            self.plain.post(self.plain.after(delay), target, self.me, self.plain.now + delay, letter);
        }
    }

    fn send_to_group(&mut self, group: u64, word: u64) {
        let [_, _, members] = self.relatives(group);
        members.into_iter().for_each(|member| self.send(member, 0, Letter::Word(word)));
    }

    fn send_to_children(&mut self, word: u64) {
        self.plain.children(self.me).into_iter().for_each(|child| self.send(child, 0, Letter::Word(word)));
    }

    fn set_timer(&mut self, delay: u64, repeat: bool, word: u64) -> u64 {
        self.plain.numbers += 1;
        let (number, period) = (self.plain.numbers, repeat.then_some(delay));
        self.plain.timers.insert(number, Timer { owner: self.me, word, period, paused_with: None });
        self.plain.arm(number, self.me, delay);
        number
    }

    fn cancel(&mut self, timer: u64) -> bool {
        self.plain.queue.remove(&Item::Numbered(timer));
        let was_there = self.plain.timers.remove(&timer).is_some();
        self.plain.cancelled += u64::from(was_there);
        was_there
    }

    fn rearm(&mut self, number: u64, delay: u64) -> bool {
        let Some(timer) = self.plain.timers.get_mut(&number) else { return false };
        timer.paused_with = None;
        self.plain.arm(number, self.me, delay);
        true
    }

    fn pause(&mut self, number: u64) -> bool {
        let Some((_, place)) = self.plain.queue.remove(&Item::Numbered(number)) else { return false };
        self.plain.timers.get_mut(&number).unwrap().paused_with = Some(place.0.time - self.plain.now);
        true
    }

    fn resume(&mut self, number: u64) -> bool {
        let left = self.plain.timers.get(&number).and_then(|timer| timer.paused_with);
        left.is_some_and(|left| self.rearm(number, left))
    }

    fn remaining(&self, number: u64) -> Option<u64> {
        let running = self.plain.queue.get_priority(&Item::Numbered(number));
        self.plain.timers.get(&number)?.paused_with.or(running.map(|place| place.0.time - self.plain.now))
    }

    fn sample(&mut self, pulse: Option<Pulse>) {
        let last = self.plain.pulses.remove(&self.me).map_or(self.plain.now, |old| old.1);
        self.plain.queue.remove(&Item::Sample(self.me));
        if let Some(pulse) = pulse {
            self.plain.pulses.insert(self.me, (pulse, last));
            self.plain.queue_sample(self.me);
        }
    }

    fn set_stride(&mut self, kind: usize, stride: u32) {
        self.plain.changes.push(Change::Stride(kind, stride));
    }

    fn spawn(&mut self, kind: usize, mind: Mind<Name, u64>, as_child: bool) -> Name {
        let child = self.plain.admit(kind, mind, self.me, self.plain.after(0));
        self.plain.changes.extend(as_child.then_some(Change::Parent(child, Some(self.me))));
        child
    }

    fn despawn(&mut self, other: Option<Name>) {
        if other.is_none() {
            self.plain.resigned.insert(self.me);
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
