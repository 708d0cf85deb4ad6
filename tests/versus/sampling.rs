//! Sampled and sleeping objects, against Bevy's ECS polling them on a fixed step.

use std::time::Duration;

use bevy_ecs::prelude::{Component, Query, Schedule};
use bevy_ecs::schedule::SingleThreadedExecutor;
use desk_core::World;
use desk_tests::workloads::sampling::{Mover, RATES, Sleeper, sampled, sleep_micros, thinkers};

use crate::duel::{Contender, Measure, PER_SECOND, Side};
use crate::{Pair, Result};

const fn pair(workload: &'static str, peer: &'static str, sides: fn() -> Result<[Side; 2]>) -> Pair {
    Pair { workload, peer, unit: PER_SECOND, sides }
}

pub const PAIRS: &[Pair] = &[
    pair("sleepers", "bevy", || against_bevy(1_000_000, 10_000, &[60])),
    pair("busy", "bevy", || against_bevy(0, 100_000, &[60])),
    pair("mixed-rates", "bevy", || against_bevy(0, 100_000, &RATES)),
    pair("two-threads", "one-thread", || {
        Ok([Box::new(Threads(thinkers(10_000, 2)?)), Box::new(Threads(thinkers(10_000, 1)?))])
    }),
];

fn against_bevy(sleepers: usize, movers: usize, rates: &[u32]) -> Result<[Side; 2]> {
    Ok([Box::new(Desk(sampled(sleepers, movers, rates)?)), Box::new(Bevy::new(sleepers, movers, rates))])
}

/// Advances a frame at a time, as a game would.
pub fn frames(world: &mut World, count: u32) -> Result<f64> {
    let start = world.now();
    for frame in 1..=count {
        world.advance_to(start + Duration::from_secs(frame.into()) / 60)?;
    }
    Ok(f64::from(count) / 60.0)
}

fn measures(wakes: u64, distance: f64) -> Result<Vec<Measure>> {
    let wakes = Measure { name: "wakes", value: wakes as f64, tolerance: 0.005 };
    Ok(vec![wakes, Measure { name: "metres moved", value: distance, tolerance: 0.005 }])
}

struct Desk(World);

impl Contender for Desk {
    fn turn(&mut self) -> Result<f64> {
        frames(&mut self.0, 60)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        let wakes = self.0.all::<Sleeper>().map(|(_, sleeper)| u64::from(sleeper.wakes)).sum();
        measures(wakes, self.0.all::<Mover>().map(|(_, mover)| f64::from(mover.position[0])).sum())
    }
}

struct Threads(World);

impl Contender for Threads {
    fn turn(&mut self) -> Result<f64> {
        frames(&mut self.0, 6)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        let digest = u64::from_str_radix(&self.0.digest().to_string(), 16)?;
        Ok([digest >> 32, digest & 0xffff_ffff]
            .map(|half| Measure { name: "digest", value: half as f64, tolerance: 0.0 })
            .into())
    }
}

#[derive(Component)]
struct Position([f32; 2]);
#[derive(Component)]
struct Velocity([f32; 2]);
#[derive(Component)]
struct Countdown {
    left: f32,
    period: f32,
}
#[derive(Component)]
struct Wakes(u32);
#[derive(Component)]
struct Accumulator {
    waited: f32,
    period: f32,
}

struct Bevy {
    world: bevy_ecs::world::World,
    schedule: Schedule,
    hz: u32,
}

impl Bevy {
    fn new(sleepers: usize, movers: usize, rates: &[u32]) -> Self {
        let (mut world, mut schedule) = (bevy_ecs::world::World::new(), Schedule::default());
        schedule.set_executor(SingleThreadedExecutor::new());
        let hz = rates.iter().copied().fold(60, u32::max);
        let dt = 1.0 / hz as f32;
        let periods = (0..sleepers).map(|index| sleep_micros(index) as f32 * 1e-6);
        world.spawn_batch(periods.map(|period| (Countdown { left: period, period }, Wakes(0))));
        schedule.add_systems(move |mut sleepers: Query<(&mut Countdown, &mut Wakes)>| {
            sleepers.iter_mut().for_each(|(mut countdown, mut wakes)| {
                countdown.left -= dt;
                if countdown.left <= 0.0 {
                    countdown.left += countdown.period;
                    wakes.0 += 1;
                }
            });
        });
        let mover = || (Position([0.0; 2]), Velocity([1.0, 0.5]));
        if rates.len() == 1 {
            world.spawn_batch((0..movers).map(|_| mover()));
            schedule.add_systems(move |mut movers: Query<(&mut Position, &Velocity)>| {
                movers.iter_mut().for_each(|(mut position, velocity)| advance(&mut position, velocity, dt));
            });
        } else {
            let accumulator =
                |index: usize| Accumulator { waited: 0.0, period: 1.0 / rates[index % rates.len()] as f32 };
            world.spawn_batch((0..movers).map(|index| (mover(), accumulator(index))));
            schedule.add_systems(move |mut movers: Query<(&mut Position, &Velocity, &mut Accumulator)>| {
                movers.iter_mut().for_each(|(mut position, velocity, mut accumulator)| {
                    accumulator.waited += dt;
                    if accumulator.waited >= accumulator.period {
                        accumulator.waited -= accumulator.period;
                        advance(&mut position, velocity, accumulator.period);
                    }
                });
            });
        }
        Self { world, schedule, hz }
    }
}

#[inline]
fn advance(position: &mut Position, velocity: &Velocity, dt: f32) {
    position.0[0] += velocity.0[0] * dt;
    position.0[1] += velocity.0[1] * dt;
}

impl Contender for Bevy {
    fn turn(&mut self) -> Result<f64> {
        (0..self.hz).for_each(|_| self.schedule.run(&mut self.world));
        Ok(1.0)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        let wakes = self.world.query::<&Wakes>().iter(&self.world).map(|wakes| u64::from(wakes.0)).sum();
        measures(wakes, self.world.query::<&Position>().iter(&self.world).map(|at| f64::from(at.0[0])).sum())
    }
}
