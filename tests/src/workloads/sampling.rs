//! Workloads of sampled objects.

use std::time::Duration;

use desk_core::tasks::Order;
use desk_core::{Context, Error, Kind, Object, Rate, Time, World};
use serde::{Deserialize, Serialize};

use super::churn;

/// The rates of `mixed-rates`, in hertz.
pub const RATES: [u32; 5] = [5, 10, 30, 60, 240];

/// Moves at 1 m/s along x.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mover {
    /// The mover's position, in metres.
    pub position: [f32; 2],
    velocity: [f32; 2],
}

impl Object for Mover {
    fn define(kind: &mut Kind<Self>) {
        kind.on_sample(|mover, dt, _| {
            mover.position[0] += mover.velocity[0] * dt.as_secs_f32();
            mover.position[1] += mover.velocity[1] * dt.as_secs_f32();
        });
        kind.on("rate", |_, hz: u32, cx| cx.sample_at(Rate::hz(hz)));
    }
}

/// Does nothing but wake on a repeating timer.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sleeper {
    period_micros: u32,
    /// How many times the sleeper has woken.
    pub wakes: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Wake;

impl Object for Sleeper {
    fn define(kind: &mut Kind<Self>) {
        kind.on("wake", |sleeper, Wake, _| sleeper.wakes += 1);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.every(Duration::from_micros(self.period_micros.into()), Wake);
    }
}

/// The period of sleeper `index` in microseconds: spread evenly over 1 to 60 s, in no order.
pub fn sleep_micros(index: usize) -> u32 {
    1_000_000 + (index as u64 * 2_654_435_761 % 59_000_000) as u32
}

/// A world of `sleepers` on repeating timers, and of `movers` that are divided evenly among `rates`.
pub fn sampled(sleepers: usize, movers: usize, rates: &[u32]) -> Result<World, Error> {
    let mut world = World::builder().threads(1).kind::<Sleeper>().kind::<Mover>().build()?;
    for index in 0..sleepers {
        world.spawn(Sleeper { period_micros: sleep_micros(index), wakes: 0 })?;
    }
    for index in 0..movers {
        let mover = world.spawn(Mover { position: [0.0; 2], velocity: [1.0, 0.5] })?;
        world.door().send(mover, Time::ZERO, rates[index % rates.len()]);
    }
    world.advance_to(Time::ZERO)?;
    Ok(world)
}

/// Steps of [`churn`] that take about a microsecond.
const STEPS_PER_MICRO: u64 = 700;

#[derive(Clone, Serialize, Deserialize)]
struct Thinker {
    thought: u64,
}

impl Object for Thinker {
    fn define(kind: &mut Kind<Self>) {
        kind.parallel().rate(Rate::hz(60));
        kind.on_sample(|thinker, _, _| thinker.thought = churn(thinker.thought, STEPS_PER_MICRO));
    }
}

/// Objects whose handlers take about a microsecond, at 60 Hz.
pub fn thinkers(objects: u64, threads: usize) -> Result<World, Error> {
    let mut world = World::builder().threads(threads).kind::<Thinker>().build()?;
    for thought in 1..=objects {
        world.spawn(Thinker { thought })?;
    }
    world.advance_to(Time::ZERO)?;
    Ok(world)
}

/// The milliseconds that each kind of [`uneven_kinds`] takes in a round.
const UNEVEN_MILLIS: [u64; 5] = [3, 3, 2, 2, 2];

#[derive(Clone, Serialize, Deserialize)]
struct Uneven<const KIND: usize> {
    thought: u64,
}

impl<const KIND: usize> Object for Uneven<KIND> {
    fn define(kind: &mut Kind<Self>) {
        // A kind that reads itself can run beside other kinds, but cannot be split.
        kind.named(["a", "b", "c", "d", "e"][KIND]).parallel().reads::<Self>().rate(Rate::hz(60));
        kind.on_sample(|uneven, _, _| {
            uneven.thought = churn(uneven.thought, 1000 * STEPS_PER_MICRO * UNEVEN_MILLIS[KIND]);
        });
    }
}

/// Five kinds that cannot be split, on two threads. They cost 3, 3, 2, 2 and 2 ms a round, so taking the
/// first or the longest kind first needs 7 ms, and the best plan needs 6.
pub fn uneven_kinds(order: Order) -> Result<World, Error> {
    let mut world = World::builder()
        .threads(2)
        .order(order)
        .kind::<Uneven<0>>()
        .kind::<Uneven<1>>()
        .kind::<Uneven<2>>()
        .kind::<Uneven<3>>()
        .kind::<Uneven<4>>()
        .build()?;
    world.spawn(Uneven::<0> { thought: 1 })?;
    world.spawn(Uneven::<1> { thought: 2 })?;
    world.spawn(Uneven::<2> { thought: 3 })?;
    world.spawn(Uneven::<3> { thought: 4 })?;
    world.spawn(Uneven::<4> { thought: 5 })?;
    world.advance_to(Time::ZERO)?;
    Ok(world)
}
