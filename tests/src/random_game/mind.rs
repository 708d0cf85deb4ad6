//! What an actor does, whichever kernel it lives in.

use std::fmt::Debug;

use desk_core::Random;
use serde::{Deserialize, Serialize};

use super::kinds::{KINDS, RULES};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Letter<I> {
    Word(u64),
    /// Introduces an object, and is too large to be kept inline.
    Poke(I, [u64; 3]),
}

#[derive(Debug)]
pub enum Call<I> {
    Spawned,
    Despawned,
    Sample(#[expect(dead_code, reason = "it is logged through `Debug`")] u64),
    Letter(Letter<I>),
}

/// A sampling rate.
#[derive(Clone, Copy, PartialEq)]
pub struct Pulse {
    pub period: u64,
    pub phase: u64,
}

/// Who is being called, by whom, and when.
pub struct Header<I> {
    pub me: I,
    pub sender: I,
    pub now: u64,
    pub stamp: u64,
}

#[derive(Debug)]
pub struct Relatives<I> {
    pub parent: Option<I>,
    pub children: Vec<I>,
    /// The members of one group.
    pub members: Vec<I>,
}

/// The part of a kernel that a handler sees.
pub trait Kernel {
    type Id: Copy + Debug + PartialEq;
    type Timer: Copy;

    fn header(&self) -> Header<Self::Id>;
    fn log(&mut self, line: String);
    /// The memory of `id`, if it is of `kind` and can be read.
    fn read(&self, kind: usize, id: Self::Id) -> Option<u64>;
    fn relatives(&self, group: u64) -> Relatives<Self::Id>;
    fn send(&mut self, target: Self::Id, delay: u64, letter: Letter<Self::Id>);
    fn send_to_group(&mut self, group: u64, word: u64);
    fn send_to_children(&mut self, word: u64);
    fn set_timer(&mut self, delay: u64, repeat: bool, word: u64) -> Self::Timer;
    fn cancel(&mut self, timer: Self::Timer) -> bool;
    fn rearm(&mut self, timer: Self::Timer, delay: u64) -> bool;
    fn pause(&mut self, timer: Self::Timer) -> bool;
    fn resume(&mut self, timer: Self::Timer) -> bool;
    fn remaining(&self, timer: Self::Timer) -> Option<u64>;
    fn sample(&mut self, pulse: Option<Pulse>);
    fn set_stride(&mut self, kind: usize, stride: u32);
    fn spawn(&mut self, kind: usize, mind: Mind<Self::Id, Self::Timer>, as_child: bool) -> Self::Id;
    fn despawn(&mut self, other: Option<Self::Id>);
    fn orphan(&mut self, child: Self::Id);
    fn set_member(&mut self, group: u64, member: bool);
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Mind<I, T> {
    pub memory: u64,
    unit: u64,
    /// Actions left, so that every game ends.
    energy: u32,
    friends: Vec<I>,
    timers: Vec<T>,
}

/// What an actor has drawn for one action. Each action uses only some of it.
struct Choice<I> {
    kind: usize,
    me: I,
    is_new: bool,
    friend: I,
    delay: u64,
    word: u64,
    group: u64,
}

impl<I: Copy + Debug + PartialEq, T: Copy> Mind<I, T> {
    pub fn new(seed: u64, unit: u64, friends: Vec<I>) -> Self {
        Self { memory: seed, unit, energy: 60, friends, timers: Vec::new() }
    }

    /// Handles any call: it takes a few random actions, and logs a line that describes the call and them.
    pub fn react(&mut self, kind: usize, call: Call<I>, kernel: &mut impl Kernel<Id = I, Timer = T>) {
        let Header { me, sender, now, stamp } = kernel.header();
        self.friends.push(if let Call::Letter(Letter::Poke(friend, _)) = call { friend } else { sender });
        let mut line = format!("{me:?} at {now} ({stamp}): {call:?} from {sender:?}");
        let mut random = Random::new(self.remember(&line));
        for _ in 0..random.draw(1..5).min(self.energy) {
            self.energy = self.energy.saturating_sub(1);
            let choice = Choice {
                kind,
                me,
                is_new: matches!(call, Call::Spawned),
                friend: self.any_friend(&mut random),
                delay: random.draw(0..4) * self.unit,
                word: random.draw(0..1000),
                group: random.draw(0..2),
            };
            line += &match random.draw(0..48) {
                0..13 => self.send(&choice, &mut random, kernel),
                13..29 => self.use_timers(&choice, &mut random, kernel),
                29..34 => self.change_sampling(&choice, &mut random, kernel),
                34..42 => self.change_relations(&choice, &mut random, kernel),
                _ => self.look(&choice, &mut random, kernel),
            };
        }
        self.remember(&line);
        kernel.log(line);
    }

    fn remember(&mut self, line: &str) -> u64 {
        self.memory = line.bytes().fold(self.memory, |sum, byte| sum.wrapping_mul(31) ^ u64::from(byte));
        self.memory
    }

    fn any_friend(&self, random: &mut Random) -> I {
        self.friends[random.draw(0..self.friends.len())]
    }

    // Each family of actions returns what the actor learnt from it, for the log.

    fn send(&self, choice: &Choice<I>, random: &mut Random, kernel: &mut impl Kernel<Id = I>) -> String {
        let &Choice { kind, me, friend, delay, word, group, .. } = choice;
        let lookahead = RULES[kind].lookahead;
        let least_delay = if friend == me { 0 } else { lookahead.unwrap_or(0) };
        match random.draw(0..13) {
            0..6 => kernel.send(friend, least_delay + delay, Letter::Word(word)),
            6..10 => {
                kernel.send(friend, least_delay + delay / 2, Letter::Poke(self.any_friend(random), [word; 3]))
            }
            10 => kernel.send(me, 0, Letter::Word(word)),
            _ if lookahead.is_some() => kernel.send(me, delay, Letter::Word(word)),
            11 => kernel.send_to_group(group, word),
            _ => kernel.send_to_children(word),
        }
        String::new()
    }

    fn use_timers(
        &mut self,
        choice: &Choice<I>,
        random: &mut Random,
        kernel: &mut impl Kernel<Id = I, Timer = T>,
    ) -> String {
        let &Choice { delay, word, .. } = choice;
        let recent_timer = self.timers.iter().rev().nth(random.draw(0..2)).copied();
        match (random.draw(0..16), recent_timer) {
            (0..2, Some(timer)) => return format!(" cancel {}", kernel.cancel(timer)),
            (2..5, Some(timer)) => return format!(" rearm {}", kernel.rearm(timer, delay)),
            (5..7, Some(timer)) => return format!(" pause {}", kernel.pause(timer)),
            (7..10, Some(timer)) => return format!(" resume {}", kernel.resume(timer)),
            (10, Some(timer)) => return format!(" remaining {:?}", kernel.remaining(timer)),
            (11, _) => self.timers.push(kernel.set_timer(delay + self.unit, true, word)),
            _ => self.timers.push(kernel.set_timer(delay, false, word)),
        }
        String::new()
    }

    fn change_sampling(
        &self,
        choice: &Choice<I>,
        random: &mut Random,
        kernel: &mut impl Kernel<Id = I>,
    ) -> String {
        match random.draw(0..5) {
            0..3 => {
                let period = choice.delay + self.unit;
                kernel.sample(Some(Pulse { period, phase: random.draw(0..2) * self.unit % period }));
            }
            3 if choice.may_reach_others() => kernel.set_stride(random.draw(0..KINDS), random.draw(1..3)),
            _ => kernel.sample(None),
        }
        String::new()
    }

    fn change_relations(
        &mut self,
        choice: &Choice<I>,
        random: &mut Random,
        kernel: &mut impl Kernel<Id = I, Timer = T>,
    ) -> String {
        let &Choice { kind, me, friend, word, group, .. } = choice;
        let rules = &RULES[kind];
        match random.draw(0..8) {
            0..3 if !rules.spawns.is_empty() => {
                let mut child = Self::new(random.bits(), self.unit, vec![friend]);
                child.energy = self.energy / 3;
                let its_kind = rules.spawns[random.draw(0..rules.spawns.len())];
                self.friends.push(kernel.spawn(its_kind, child, word % 2 == 0));
            }
            3 if rules.may_despawn && word % 4 == 0 => kernel.despawn(None),
            3 if rules.may_despawn && word % 4 == 1 => {
                kernel.despawn(Some(if choice.may_reach_others() { friend } else { me }));
            }
            4 if choice.may_reach_others() => kernel.orphan(friend),
            5.. if choice.may_reach_others() => kernel.set_member(group, word % 3 > 0),
            _ => {}
        }
        String::new()
    }

    fn look(&mut self, choice: &Choice<I>, random: &mut Random, kernel: &mut impl Kernel<Id = I>) -> String {
        if random.draw(0..3) == 0 {
            let relatives = kernel.relatives(choice.group);
            self.friends.extend(relatives.parent.iter().chain(&relatives.children).chain(&relatives.members));
            return format!(" {relatives:?}");
        }
        let reads = RULES[choice.kind].reads;
        let seen: Vec<_> = reads.iter().map(|&other| kernel.read(other, choice.friend)).collect();
        format!(" read {seen:?}")
    }
}

impl<I> Choice<I> {
    /// Whether the actor may do what other objects see at once. With a look-ahead, only `spawned` may.
    fn may_reach_others(&self) -> bool {
        RULES[self.kind].lookahead.is_none() || self.is_new
    }
}
