//! Sampled and sleeping objects, against Bevy's ECS on a fixed step.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use bevy_ecs::prelude::{Component, Entity, Query, Schedule};
use bevy_ecs::schedule::SingleThreadedExecutor;
use desk_core::World;
use desk_tests::workloads::sampling::{Mover, RATES, Sleeper, sampled, sleep_micros, thinkers};

use crate::duel::{Contender, Measure, PER_SECOND, Side, digest_measures};
use crate::{Pair, Result};

const SLEEPERS: usize = 1_000_000;

const fn pair(workload: &'static str, peer: &'static str, sides: fn() -> Result<[Side; 2]>) -> Pair {
    Pair { workload, peer, unit: PER_SECOND, sides }
}

pub const PAIRS: &[Pair] = &[
    pair("sleepers", "bevy-heap", || sleepers(Bevy::add_sleepers_in_heap)),
    pair("sleepers", "bevy", || sleepers(Bevy::add_polled_sleepers)),
    pair("busy", "bevy", || movers(&[60])),
    pair("mixed-rates", "bevy", || movers(&RATES)),
    pair("two-threads", "one-thread", || {
        Ok([Framed::side(thinkers(10_000, 2)?), Framed::side(thinkers(10_000, 1)?)])
    }),
];

fn sleepers(add_sleepers: fn(&mut Bevy, usize)) -> Result<[Side; 2]> {
    let mut bevy = Bevy::with_movers(SLEEPERS / 100, &[60]);
    add_sleepers(&mut bevy, SLEEPERS);
    let world = sampled(SLEEPERS, SLEEPERS / 100, &[60])?;
    Ok([Box::new(Desk { world }), Box::new(bevy)])
}

fn movers(rates: &[u32]) -> Result<[Side; 2]> {
    const MOVERS: usize = 100_000;
    let world = sampled(0, MOVERS, rates)?;
    Ok([Box::new(Desk { world }), Box::new(Bevy::with_movers(MOVERS, rates))])
}

/// Advances by `count` frames at 60 Hz, one at a time as a game would. Gives the seconds that passed.
pub fn frames(world: &mut World, count: u32) -> Result<f64> {
    let start = world.now();
    for frame in 1..=count {
        world.advance_to(start + Duration::from_secs(frame.into()) / 60)?;
    }
    Ok(f64::from(count) / 60.0)
}

/// A world that advances by a few frames in each turn, and must reach the same digest as the other side.
pub struct Framed {
    world: World,
}

impl Framed {
    pub fn side(world: World) -> Side {
        Box::new(Self { world })
    }
}

impl Contender for Framed {
    fn turn(&mut self) -> Result<f64> {
        frames(&mut self.world, 6)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        digest_measures(&self.world)
    }
}

fn measures(wakes: u64, distance: f64) -> Vec<Measure> {
    vec![
        Measure { name: "wakes", value: wakes as f64, tolerance: 0.005 },
        Measure { name: "metres moved", value: distance, tolerance: 0.005 },
    ]
}

struct Desk {
    world: World,
}

impl Contender for Desk {
    fn turn(&mut self) -> Result<f64> {
        frames(&mut self.world, 60)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        let wakes = self.world.all::<Sleeper>().map(|(_, sleeper)| u64::from(sleeper.wakes)).sum();
        let distance = self.world.all::<Mover>().map(|(_, mover)| f64::from(mover.position[0])).sum();
        Ok(measures(wakes, distance))
    }
}

#[derive(Component, Default)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Component)]
struct Velocity {
    x: f32,
    y: f32,
}

impl Position {
    #[inline]
    fn advance(&mut self, velocity: &Velocity, dt: f32) {
        self.x += velocity.x * dt;
        self.y += velocity.y * dt;
    }
}

/// Lets a mover run at a lower rate than the schedule.
#[derive(Component)]
struct Accumulator {
    waited: f32,
    period: f32,
}

#[derive(Component)]
struct Countdown {
    left: f32,
    period: f32,
}

#[derive(Component, Default)]
struct Wakes {
    count: u32,
}

/// An entry of the heap is one word, so that more of the heap fits in the cache. The low bits are the
/// sleeper's index, and the rest is its deadline in microseconds.
const INDEX_BITS: u32 = 24;

struct Bevy {
    world: bevy_ecs::world::World,
    schedule: Schedule,
    /// How often the schedule runs.
    hz: u32,
}

impl Bevy {
    /// The movers are divided evenly among `rates`.
    fn with_movers(count: usize, rates: &[u32]) -> Self {
        let mut schedule = Schedule::default();
        schedule.set_executor(SingleThreadedExecutor::new());
        let hz = rates.iter().copied().fold(60, u32::max);
        let mut bevy = Self { world: bevy_ecs::world::World::new(), schedule, hz };
        if rates.len() == 1 {
            bevy.add_movers(count);
        } else {
            bevy.add_movers_at_rates(count, rates);
        }
        bevy
    }

    fn dt(&self) -> f32 {
        1.0 / self.hz as f32
    }

    fn mover() -> (Position, Velocity) {
        (Position::default(), Velocity { x: 1.0, y: 0.5 })
    }

    fn add_movers(&mut self, count: usize) {
        let dt = self.dt();
        self.world.spawn_batch((0..count).map(|_| Self::mover()));
        // Bevy's `for_each` is faster than a `for` loop over a query.
        self.schedule.add_systems(move |mut movers: Query<(&mut Position, &Velocity)>| {
            movers.iter_mut().for_each(|(mut position, velocity)| position.advance(velocity, dt));
        });
    }

    fn add_movers_at_rates(&mut self, count: usize, rates: &[u32]) {
        let dt = self.dt();
        let accumulator =
            |index: usize| Accumulator { waited: 0.0, period: 1.0 / rates[index % rates.len()] as f32 };
        self.world.spawn_batch((0..count).map(|index| (Self::mover(), accumulator(index))));
        self.schedule.add_systems(move |mut movers: Query<(&mut Position, &Velocity, &mut Accumulator)>| {
            movers.iter_mut().for_each(|(mut position, velocity, mut accumulator)| {
                accumulator.waited += dt;
                if accumulator.waited >= accumulator.period {
                    accumulator.waited -= accumulator.period;
                    position.advance(velocity, accumulator.period);
                }
            });
        });
    }

    /// Every sleeper counts down in every frame, as with Bevy's own `Timer`.
    fn add_polled_sleepers(&mut self, count: usize) {
        let dt = self.dt();
        let periods = (0..count).map(|index| sleep_micros(index) as f32 * 1e-6);
        self.world.spawn_batch(periods.map(|period| (Countdown { left: period, period }, Wakes::default())));
        self.schedule.add_systems(move |mut sleepers: Query<(&mut Countdown, &mut Wakes)>| {
            sleepers.iter_mut().for_each(|(mut countdown, mut wakes)| {
                countdown.left -= dt;
                if countdown.left <= 0.0 {
                    countdown.left += countdown.period;
                    wakes.count += 1;
                }
            });
        });
    }

    /// The deadlines are in a heap, and a frame touches only the sleepers that are due.
    fn add_sleepers_in_heap(&mut self, count: usize) {
        let mut alarms = BinaryHeap::new();
        let mut sleepers: Vec<(Entity, u64)> = Vec::new();
        for index in 0..count {
            let period = u64::from(sleep_micros(index));
            sleepers.push((self.world.spawn(Wakes::default()).id(), period));
            alarms.push(Reverse(period << INDEX_BITS | index as u64));
        }
        let hz = u64::from(self.hz);
        let mut frame = 0;
        self.schedule.add_systems(move |mut all_wakes: Query<&mut Wakes>| {
            frame += 1;
            let now = frame * 1_000_000 / hz;
            while let Some(&Reverse(alarm)) = alarms.peek()
                && alarm >> INDEX_BITS <= now
            {
                let (sleeper, period) = sleepers[alarm as usize % (1 << INDEX_BITS)];
                alarms.pop();
                alarms.push(Reverse(alarm + (period << INDEX_BITS)));
                if let Ok(mut wakes) = all_wakes.get_mut(sleeper) {
                    wakes.count += 1;
                }
            }
        });
    }
}

impl Contender for Bevy {
    fn turn(&mut self) -> Result<f64> {
        for _ in 0..self.hz {
            self.schedule.run(&mut self.world);
        }
        Ok(1.0)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        let wakes = self.world.query::<&Wakes>().iter(&self.world).map(|wakes| u64::from(wakes.count)).sum();
        let distance = self.world.query::<&Position>().iter(&self.world).map(|at| f64::from(at.x)).sum();
        Ok(measures(wakes, distance))
    }
}
