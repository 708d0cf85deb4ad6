//! The M/M/1 queue: the smallest world, with two events pending at most.

use std::time::Duration;

use desk_core::{Context, Error, Exponential, Kind, Message, Object, World};
use serde::{Deserialize, Serialize};

/// The mean time between arrivals.
pub const ARRIVAL: Duration = Duration::from_millis(1000);
/// The mean service time.
pub const SERVICE: Duration = Duration::from_millis(800);

/// `TIMERS` says whether the server sets timers or sends messages to itself.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Server<const TIMERS: bool> {
    present: u64,
    served: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Arrive;

#[derive(Clone, Serialize, Deserialize)]
struct Leave;

impl<const TIMERS: bool> Server<TIMERS> {
    #[inline]
    fn schedule(mean: Duration, message: impl Message, cx: &mut Context<Self>) {
        let delay = cx.random(Exponential(mean));
        if TIMERS {
            cx.after(delay, message);
        } else {
            cx.send_after(cx.id(), delay, message);
        }
    }
}

impl<const TIMERS: bool> Object for Server<TIMERS> {
    fn define(kind: &mut Kind<Self>) {
        kind.named("Server");
        kind.on("arrive", |server, Arrive, cx| {
            Self::schedule(ARRIVAL, Arrive, cx);
            server.present += 1;
            if server.present == 1 {
                Self::schedule(SERVICE, Leave, cx);
            }
        });
        kind.on("leave", |server, Leave, cx| {
            server.present -= 1;
            server.served += 1;
            if server.present > 0 {
                Self::schedule(SERVICE, Leave, cx);
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.send(cx.id(), Arrive);
    }
}

fn world_of<T: Object + Default>() -> Result<World, Error> {
    let mut world = World::builder().threads(1).kind::<T>().build()?;
    world.spawn(T::default())?;
    Ok(world)
}

/// One M/M/1 queue, whose server sends messages to itself.
pub fn queue() -> Result<World, Error> {
    world_of::<Server<false>>()
}

/// One M/M/1 queue, whose server sets timers with `cx.after`.
pub fn queue_on_timers() -> Result<World, Error> {
    world_of::<Server<true>>()
}
