//! Workloads of messages and timers.

use std::iter::repeat_n;
use std::time::Duration;

use desk_core::{Context, Error, Exponential, Ids, Kind, Object, Time, Timer, World};
use serde::{Deserialize, Serialize};

/// The least delay of a PHOLD message.
pub const LOOKAHEAD: Duration = Duration::from_millis(100);
/// The mean of the rest of its delay.
pub const MEAN_WAIT: Duration = Duration::from_millis(900);

/// What a PHOLD handler does to its 64 bytes.
#[inline]
pub fn touch(state: &mut [u64; 8], word: u64) {
    state[0] += 1;
    state[1 + word as usize % 7] ^= word;
}

/// A PHOLD message. The first that an object gets, from outside, makes it send one.
#[derive(Clone, Serialize, Deserialize)]
struct Ping<const TYPE: usize> {
    crowd: Ids,
    word: u64,
}

#[inline]
fn wait<T: Object>(cx: &Context<T>) -> Duration {
    LOOKAHEAD + cx.random(Exponential(MEAN_WAIT))
}

fn started(mut world: World, crowd: Ids) -> Result<World, Error> {
    world.door().broadcast(Time::ZERO, Ping::<0> { crowd, word: 0 });
    world.advance_to(Time::ZERO)?;
    Ok(world)
}

#[derive(Clone, Serialize, Deserialize)]
struct Node([u64; 8]);

impl Object for Node {
    fn define(kind: &mut Kind<Self>) {
        kind.on("input", |node, word: u64, _| touch(&mut node.0, word));
        kind.parallel().on("ping", |node, Ping::<0> { crowd, word }, cx| {
            touch(&mut node.0, word);
            cx.send_after(cx.random(crowd), wait(cx), Ping::<0> { crowd, word: cx.now().as_nanos() });
        });
    }
}

/// Objects of 64 bytes with one message in flight each, which they pass on at random.
pub fn phold(objects: usize, threads: usize) -> Result<World, Error> {
    let mut world = World::builder().threads(threads).kind::<Node>().build()?;
    let crowd = world.spawn_all(repeat_n(Node([0; 8]), objects))?;
    started(world, crowd)
}

/// The objects of the mixed PHOLD, by kind.
#[derive(Clone, Serialize, Deserialize)]
struct Directory([Ids; 4]);

impl Object for Directory {
    fn define(_: &mut Kind<Self>) {}
}

#[derive(Clone, Serialize, Deserialize)]
struct Mixed<const KIND: usize>([u64; 8]);

impl<const KIND: usize> Object for Mixed<KIND> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(["a", "b", "c", "d"][KIND]).on("0", Self::pass::<0>).on("1", Self::pass::<1>);
        kind.on("2", Self::pass::<2>).on("3", Self::pass::<3>).on("4", Self::pass::<4>);
        kind.on("5", Self::pass::<5>).on("6", Self::pass::<6>).on("7", Self::pass::<7>);
    }
}

impl<const KIND: usize> Mixed<KIND> {
    fn pass<const TYPE: usize>(&mut self, Ping { crowd, word }: Ping<TYPE>, cx: &mut Context<Self>) {
        touch(&mut self.0, word);
        let Some(Directory(kinds)) = crowd.get(0).and_then(|id| cx.get(id)) else { return };
        let (pick, word) = (cx.random(0..32), cx.now().as_nanos());
        let (target, delay) = (cx.random(kinds[pick % 4]), wait(cx));
        match pick / 4 {
            0 => cx.send_after(target, delay, Ping::<0> { crowd, word }),
            1 => cx.send_after(target, delay, Ping::<1> { crowd, word }),
            2 => cx.send_after(target, delay, Ping::<2> { crowd, word }),
            3 => cx.send_after(target, delay, Ping::<3> { crowd, word }),
            4 => cx.send_after(target, delay, Ping::<4> { crowd, word }),
            5 => cx.send_after(target, delay, Ping::<5> { crowd, word }),
            6 => cx.send_after(target, delay, Ping::<6> { crowd, word }),
            _ => cx.send_after(target, delay, Ping::<7> { crowd, word }),
        }
    }
}

/// The same with four kinds and eight types of message.
pub fn mixed_phold(objects: usize) -> Result<World, Error> {
    let kinds = World::builder().threads(1).kind::<Directory>().kind::<Mixed<0>>().kind::<Mixed<1>>();
    let mut world = kinds.kind::<Mixed<2>>().kind::<Mixed<3>>().build()?;
    let kinds = [
        world.spawn_all(repeat_n(Mixed::<0>([0; 8]), objects / 4))?,
        world.spawn_all(repeat_n(Mixed::<1>([0; 8]), objects / 4))?,
        world.spawn_all(repeat_n(Mixed::<2>([0; 8]), objects / 4))?,
        world.spawn_all(repeat_n(Mixed::<3>([0; 8]), objects / 4))?,
    ];
    let directory = world.spawn_all([Directory(kinds)])?;
    started(world, directory)
}

/// A time-out that the next ping, which comes once a second on average, beats nine times in ten.
pub const PATIENCE: Duration = Duration::from_millis(2300);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Watcher {
    state: [u64; 8],
    timeout: Timer,
}

#[derive(Clone, Serialize, Deserialize)]
struct TimedOut;

impl Object for Watcher {
    fn define(kind: &mut Kind<Self>) {
        kind.on("timed out", |watcher, TimedOut, _| touch(&mut watcher.state, 0));
        kind.on("ping", |watcher, Ping::<0> { crowd, word }, cx| {
            touch(&mut watcher.state, word);
            cx.cancel(watcher.timeout);
            watcher.timeout = cx.after(PATIENCE, TimedOut);
            cx.send_after(cx.random(crowd), wait(cx), Ping::<0> { crowd, word: cx.now().as_nanos() });
        });
    }
}

/// PHOLD in which each message cancels its target's time-out and sets another.
pub fn cancelling_phold(objects: usize) -> Result<World, Error> {
    let mut world = World::builder().threads(1).kind::<Watcher>().build()?;
    let crowd = world.spawn_all(repeat_n(Watcher::default(), objects))?;
    started(world, crowd)
}

/// The mean time between arrivals at the M/M/1 queue.
pub const ARRIVAL: Duration = Duration::from_millis(1000);
/// Its mean service time.
pub const SERVICE: Duration = Duration::from_millis(800);

/// An M/M/1 queue.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Server {
    present: u64,
    /// Customers that have left.
    pub served: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Arrive;
#[derive(Clone, Serialize, Deserialize)]
struct Leave;

impl Object for Server {
    fn define(kind: &mut Kind<Self>) {
        kind.on("arrive", |server, Arrive, cx| {
            cx.send_after(cx.id(), cx.random(Exponential(ARRIVAL)), Arrive);
            server.present += 1;
            if server.present == 1 {
                cx.send_after(cx.id(), cx.random(Exponential(SERVICE)), Leave);
            }
        });
        kind.on("leave", |server, Leave, cx| {
            (server.present, server.served) = (server.present - 1, server.served + 1);
            if server.present > 0 {
                cx.send_after(cx.id(), cx.random(Exponential(SERVICE)), Leave);
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.send(cx.id(), Arrive);
    }
}

/// One M/M/1 queue.
pub fn queue() -> Result<World, Error> {
    let mut world = World::builder().threads(1).kind::<Server>().build()?;
    world.spawn(Server::default())?;
    Ok(world)
}
