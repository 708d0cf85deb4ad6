//! Workloads of messages and timers.

use std::time::Duration;

use desk_core::{Context, Error, Exponential, Id, Kind, Object, Time, Timer, World};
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

/// The ids of all PHOLD objects.
#[derive(Clone, Serialize, Deserialize)]
struct Directory(Vec<Id>);

impl Object for Directory {
    fn define(kind: &mut Kind<Self>) {
        kind.on("list", |directory, ids, _| directory.0 = ids);
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Node<const K: usize, const TYPES: usize>([u64; 8]);

#[derive(Clone, Serialize, Deserialize)]
struct Ping<const M: usize> {
    directory: Id,
    word: u64,
}

impl<const K: usize, const TYPES: usize> Object for Node<K, TYPES> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(["a", "b", "c", "d"][K]).parallel().reads::<Directory>().on("0", Self::pass::<0>);
        if TYPES > 1 {
            kind.on("1", Self::pass::<1>).on("2", Self::pass::<2>).on("3", Self::pass::<3>);
            kind.on("4", Self::pass::<4>).on("5", Self::pass::<5>).on("6", Self::pass::<6>);
            kind.on("7", Self::pass::<7>);
        }
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let directory = cx.only::<Directory>().expect("spawned first");
        cx.send_after(
            cx.id(),
            LOOKAHEAD + cx.random(Exponential(MEAN_WAIT)),
            Ping::<0> { directory, word: 0 },
        );
    }
}

impl<const K: usize, const TYPES: usize> Node<K, TYPES> {
    fn pass<const M: usize>(&mut self, Ping { directory, word }: Ping<M>, cx: &mut Context<Self>) {
        touch(&mut self.0, word);
        let Some(Directory(ids)) = cx.get(directory) else { return };
        let pick = cx.random(0..ids.len());
        let (target, word, delay) = (ids[pick], pick as u64, LOOKAHEAD + cx.random(Exponential(MEAN_WAIT)));
        match pick / 4 % TYPES {
            0 => cx.send_after(target, delay, Ping::<0> { directory, word }),
            1 => cx.send_after(target, delay, Ping::<1> { directory, word }),
            2 => cx.send_after(target, delay, Ping::<2> { directory, word }),
            3 => cx.send_after(target, delay, Ping::<3> { directory, word }),
            4 => cx.send_after(target, delay, Ping::<4> { directory, word }),
            5 => cx.send_after(target, delay, Ping::<5> { directory, word }),
            6 => cx.send_after(target, delay, Ping::<6> { directory, word }),
            _ => cx.send_after(target, delay, Ping::<7> { directory, word }),
        }
    }
}

fn listed(mut world: World, ids: Vec<Id>) -> Result<World, Error> {
    world.spawn(Directory(ids))?;
    world.advance_to(Time::ZERO)?;
    Ok(world)
}

/// Objects of 64 bytes with one message in flight each, which they pass on at random.
pub fn phold(objects: usize, threads: usize) -> Result<World, Error> {
    let mut world = World::builder().threads(threads).kind::<Directory>().kind::<Node<0, 1>>().build()?;
    let ids = (0..objects).map(|_| world.spawn(Node::<0, 1>([0; 8]))).collect::<Result<_, _>>()?;
    listed(world, ids)
}

/// The same with four kinds and eight types of message.
pub fn mixed_phold(objects: usize) -> Result<World, Error> {
    let kinds = World::builder().threads(1).kind::<Directory>().kind::<Node<0, 8>>().kind::<Node<1, 8>>();
    let mut world = kinds.kind::<Node<2, 8>>().kind::<Node<3, 8>>().build()?;
    let spawn = |index| match index % 4 {
        0 => world.spawn(Node::<0, 8>([0; 8])),
        1 => world.spawn(Node::<1, 8>([0; 8])),
        2 => world.spawn(Node::<2, 8>([0; 8])),
        _ => world.spawn(Node::<3, 8>([0; 8])),
    };
    let ids = (0..objects).map(spawn).collect::<Result<_, _>>()?;
    listed(world, ids)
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
        kind.on("ping", |watcher, Ping::<0> { directory, word }, cx| {
            touch(&mut watcher.state, word);
            cx.cancel(watcher.timeout);
            watcher.timeout = cx.after(PATIENCE, TimedOut);
            let Some(Directory(ids)) = cx.get(directory) else { return };
            let (pick, delay) = (cx.random(0..ids.len()), LOOKAHEAD + cx.random(Exponential(MEAN_WAIT)));
            cx.send_after(ids[pick], delay, Ping::<0> { directory, word: pick as u64 });
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let directory = cx.only::<Directory>().expect("spawned first");
        cx.send_after(
            cx.id(),
            LOOKAHEAD + cx.random(Exponential(MEAN_WAIT)),
            Ping::<0> { directory, word: 0 },
        );
    }
}

/// PHOLD in which each message cancels its target's time-out and sets another.
pub fn cancelling_phold(objects: usize) -> Result<World, Error> {
    let mut world = World::builder().threads(1).kind::<Directory>().kind::<Watcher>().build()?;
    let ids = (0..objects).map(|_| world.spawn(Watcher::default())).collect::<Result<_, _>>()?;
    listed(world, ids)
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
