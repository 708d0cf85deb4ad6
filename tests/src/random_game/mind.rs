//! What an actor does, whichever kernel it lives in.

use std::fmt::Debug;

use desk_core::Random;
use serde::{Deserialize, Serialize};

use super::KINDS;

/// Kind 0 runs alone. Kind 1 is split over threads, 2 reads itself, and 3 keeps to itself.
pub const READS: [&[usize]; KINDS] = [&[0, 1, 2, 3], &[0], &[2], &[]];
pub const SPAWNS: [&[usize]; KINDS] = [&[0, 1, 2, 3], &[1, 3], &[2, 3], &[]];
/// The kind that has no handler for pokes.
pub const DEAF: usize = 3;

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

/// The part of a kernel that a handler sees.
pub trait Kernel {
    type Id: Copy + Debug;
    type Timer: Copy;

    /// This object, the sender, the time and the stamp.
    fn header(&self) -> (Self::Id, Self::Id, u64, u64);
    fn log(&mut self, line: String);
    /// The memory of `id`, if it is of `kind` and can be read.
    fn read(&self, kind: usize, id: Self::Id) -> Option<u64>;
    /// Parent, children, and a group's members.
    fn relatives(&self, group: u64) -> [Vec<Self::Id>; 3];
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

impl<I: Copy + Debug, T: Copy> Mind<I, T> {
    pub fn new(seed: u64, unit: u64) -> Self {
        Self { memory: seed, unit, energy: 60, friends: Vec::new(), timers: Vec::new() }
    }

    pub fn react(&mut self, kind: usize, call: Call<I>, kernel: &mut impl Kernel<Id = I, Timer = T>) {
        let (me, sender, now, stamp) = kernel.header();
        self.friends.push(if let Call::Letter(Letter::Poke(friend, _)) = call { friend } else { sender });
        let mut line = format!("{me:?} at {now} ({stamp}): {call:?} from {sender:?}");
        let mut random = Random::new(self.remember(&line));
        for _ in 0..random.draw(1..5).min(self.energy) {
            self.energy = self.energy.saturating_sub(1);
            line += &self.act(kind, me, &mut random, kernel);
        }
        self.remember(&line);
        kernel.log(line);
    }

    fn remember(&mut self, line: &str) -> u64 {
        self.memory = line.bytes().fold(self.memory, |sum, byte| sum.wrapping_mul(31) ^ u64::from(byte));
        self.memory
    }

    /// Returns what it learnt.
    fn act(
        &mut self,
        kind: usize,
        me: I,
        random: &mut Random,
        kernel: &mut impl Kernel<Id = I, Timer = T>,
    ) -> String {
        let friend = self.friends[random.draw(0..self.friends.len())];
        let (delay, word, group) = (random.draw(0..4) * self.unit, random.draw(0..1000), random.draw(0..2));
        let timer = self.timers.iter().rev().nth(random.draw(0..2)).copied();
        match (random.draw(0..48), timer) {
            (0..6, _) => kernel.send(friend, delay, Letter::Word(word)),
            (6..10, _) => {
                let other = self.friends[random.draw(0..self.friends.len())];
                kernel.send(friend, delay / 2, Letter::Poke(other, [word; 3]));
            }
            (10, _) => kernel.send(me, 0, Letter::Word(word)),
            (11, _) => kernel.send_to_group(group, word),
            (12, _) => kernel.send_to_children(word),
            (13..17, _) => self.timers.push(kernel.set_timer(delay, false, word)),
            (17, _) => self.timers.push(kernel.set_timer(delay + self.unit, true, word)),
            (18..20, Some(timer)) => return format!(" cancel {}", kernel.cancel(timer)),
            (20..23, Some(timer)) => return format!(" rearm {}", kernel.rearm(timer, delay)),
            (23..25, Some(timer)) => return format!(" pause {}", kernel.pause(timer)),
            (25..28, Some(timer)) => return format!(" resume {}", kernel.resume(timer)),
            (28, Some(timer)) => return format!(" remaining {:?}", kernel.remaining(timer)),
            (29..32, _) => {
                let period = delay + self.unit;
                kernel.sample(Some(Pulse { period, phase: random.draw(0..2) * self.unit % period }));
            }
            (32, _) => kernel.sample(None),
            (33, _) => kernel.set_stride(random.draw(0..KINDS), random.draw(1..3)),
            (34..37, _) if !SPAWNS[kind].is_empty() => {
                let mut child = Self::new(random.bits(), self.unit);
                (child.energy, child.friends) = (self.energy / 3, vec![friend]);
                let its_kind = SPAWNS[kind][random.draw(0..SPAWNS[kind].len())];
                self.friends.push(kernel.spawn(its_kind, child, word % 2 == 0));
            }
            (37, _) if word % 2 == 0 => kernel.despawn(Some(friend).filter(|_| word % 4 == 0)),
            (38, _) => kernel.orphan(friend),
            (39..42, _) => kernel.set_member(group, word % 3 > 0),
            (42..44, _) => {
                let relatives = kernel.relatives(group);
                self.friends.extend(relatives.iter().flatten());
                return format!(" relatives {relatives:?}");
            }
            _ => {
                let seen: Vec<_> = READS[kind].iter().map(|&other| kernel.read(other, friend)).collect();
                return format!(" read {seen:?}");
            }
        }
        String::new()
    }
}
