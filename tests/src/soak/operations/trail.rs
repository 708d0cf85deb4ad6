//! The model: the list of all that was done to a world and has survived.
//!
//! Going back is cutting this list, and a snapshot is a copy of it. The state that it stands for is found by
//! doing it all again from the start, with no history involved.

use desk_core::{Error, Id, Time, World};

use super::game::{self, Mind};
use super::plain::{Name, Order, Plain};

/// An object, as each of the two kernels knows it.
#[derive(Clone, Copy)]
pub struct Target {
    pub id: Id,
    pub name: Name,
}

#[derive(Clone, Copy)]
pub struct Input {
    pub stamp: u64,
    pub source: u16,
    pub order: Order<Target>,
}

impl Input {
    pub fn send_to(self, world: &World) {
        let door = world.door().source(self.source);
        let stamp = Time::from_nanos(self.stamp);
        match self.order {
            Order::Send(target, word) => door.send(target.id, stamp, word),
            Order::Broadcast(word) => door.broadcast(stamp, word),
            Order::Despawn(target) => door.despawn(target.id, stamp),
        }
    }

    fn send_to_plain(self, plain: &mut Plain) {
        let order = match self.order {
            Order::Send(target, word) => Order::Send(target.name, word),
            Order::Broadcast(word) => Order::Broadcast(word),
            Order::Despawn(target) => Order::Despawn(target.name),
        };
        plain.send(self.stamp, self.source, order);
    }
}

#[derive(Clone, Copy)]
pub enum Act {
    Spawn {
        kind: usize,
        seed: u64,
        friend: Option<Target>,
    },
    Reseed(u64),
    /// An input that has landed.
    Input(Input),
    Step,
    Advance,
}

/// Each act has the time at which it took effect.
#[derive(Clone, Default)]
pub struct Trail {
    acts: Vec<(u64, Act)>,
}

impl Trail {
    pub fn push(&mut self, time: u64, act: Act) {
        self.acts.push((time, act));
    }

    pub fn now(&self) -> u64 {
        self.acts.last().map_or(0, |&(time, _)| time)
    }

    /// The same run, up to the end of `time`.
    pub fn until(&self, time: u64) -> Self {
        let mut trail = self.clone();
        trail.acts.retain(|&(act_time, _)| act_time <= time);
        trail.push(time, Act::Advance);
        trail
    }

    pub fn on_plain_kernel(&self) -> Plain {
        let mut plain = Plain::default();
        for &(time, act) in &self.acts {
            match act {
                Act::Spawn { kind, seed, friend } => {
                    plain.spawn(kind, Mind::new(seed, friend.map(|it| it.name)))
                }
                Act::Reseed(_) => {}
                Act::Input(input) => Input { stamp: time, ..input }.send_to_plain(&mut plain),
                Act::Step => plain.step(),
                Act::Advance => plain.advance_to(time),
            }
        }
        plain
    }

    /// A world that has done just these acts, on one thread. Its digest also covers what the plain kernel lacks.
    pub fn on_fresh_world(&self) -> Result<World, Error> {
        let mut world = game::builder(1).build()?;
        for &(time, act) in &self.acts {
            match act {
                Act::Spawn { kind, seed, friend } => {
                    game::spawn(&mut world, kind, Mind::new(seed, friend.map(|it| it.id)))?;
                }
                Act::Reseed(seed) => world.reseed(seed)?,
                Act::Input(input) => Input { stamp: time, ..input }.send_to(&world),
                Act::Step => _ = world.step()?,
                Act::Advance => world.advance_to(Time::from_nanos(time))?,
            }
        }
        Ok(world)
    }
}
