//! Workloads of sampled objects.

use std::time::Duration;

use desk_core::{Context, Error, Kind, Object, Rate, Time, World};
use serde::{Deserialize, Serialize};

/// The rates of `mixed-rates`, in hertz.
pub const RATES: [u32; 5] = [5, 10, 30, 60, 240];

/// Moves at 1 m/s along x.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mover {
    /// Where it is.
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

/// Wakes now and then.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sleeper {
    period_micros: u32,
    /// How often it has.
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

/// `sleepers` on repeating timers, and `movers` shared out over `rates`.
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

#[derive(Clone, Serialize, Deserialize)]
struct Thinker(u64);

impl Object for Thinker {
    fn define(kind: &mut Kind<Self>) {
        kind.parallel().rate(Rate::hz(60)).on_sample(|thinker, _, _| {
            // A chain of dependent steps that takes about a microsecond.
            for _ in 0..700 {
                thinker.0 = (thinker.0 ^ (thinker.0 >> 29)).wrapping_mul(0x2545_f491_4f6c_dd1d);
            }
        });
    }
}

/// Objects with costly handlers at 60 Hz.
pub fn thinkers(objects: u64, threads: usize) -> Result<World, Error> {
    let mut world = World::builder().threads(threads).kind::<Thinker>().build()?;
    (1..=objects).try_for_each(|seed| world.spawn(Thinker(seed)).map(drop))?;
    world.advance_to(Time::ZERO)?;
    Ok(world)
}
