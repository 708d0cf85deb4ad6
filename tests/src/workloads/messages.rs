//! PHOLD, the usual benchmark of discrete-event kernels, and its variants.
//!
//! Objects of 64 bytes pass messages to each other at random. Each object starts one message, and each
//! message that is handled causes one more, so the number in flight never changes.

use std::iter::repeat_n;
use std::time::Duration;

use desk_core::{Context, Error, Exponential, Ids, Kind, Message, Object, Time, Timer, World};
use serde::{Deserialize, Serialize};

/// The shortest delay of a PHOLD message.
pub const LOOKAHEAD: Duration = Duration::from_millis(100);
/// The mean of the rest of the delay, which is exponential.
pub const MEAN_WAIT: Duration = Duration::from_millis(900);

/// What a PHOLD handler does to its 64 bytes.
#[inline]
pub fn touch(state: &mut [u64; 8], word: u64) {
    state[0] += 1;
    state[1 + word as usize % 7] ^= word;
}

/// A PHOLD message of 16 bytes. `TYPE` makes several types of it.
#[derive(Clone, Serialize, Deserialize)]
struct Ping<const TYPE: usize> {
    crowd: Ids,
    word: u64,
}

impl<const TYPE: usize> Ping<TYPE> {
    #[inline]
    fn new(crowd: Ids, now: Time) -> Self {
        Self { crowd, word: now.as_nanos() }
    }
}

#[inline]
fn delay<T: Object>(cx: &Context<T>) -> Duration {
    LOOKAHEAD + cx.random(Exponential(MEAN_WAIT))
}

/// Gives every object its first message, which makes the object send one.
fn started(mut world: World, first: impl Message) -> Result<World, Error> {
    world.door().broadcast(Time::ZERO, first);
    world.advance_to(Time::ZERO)?;
    Ok(world)
}

/// Makes a world of `objects` copies of `node`.
fn crowd_of<T: Object>(node: T, objects: usize, threads: usize) -> Result<(World, Ids), Error> {
    // The default limits are about four million. The first round holds two messages for each object.
    let limit = (1 << 22).max(3 * objects);
    let builder = World::builder().threads(threads).max_objects(limit).max_pending(limit);
    let mut world = builder.kind::<T>().build()?;
    let crowd = world.spawn_all(repeat_n(node, objects))?;
    Ok((world, crowd))
}

/// The object of plain PHOLD. `AHEAD` says whether the kind declares its look-ahead.
#[derive(Clone, Serialize, Deserialize)]
struct Node<const AHEAD: bool>([u64; 8]);

impl<const AHEAD: bool> Object for Node<AHEAD> {
    fn define(kind: &mut Kind<Self>) {
        kind.named("Node").parallel();
        if AHEAD {
            kind.lookahead(LOOKAHEAD);
        }
        kind.on("input", |Node(state), word: u64, _| touch(state, word));
        kind.on("ping", |Node(state), Ping::<0> { crowd, word }, cx| {
            touch(state, word);
            cx.send_after(cx.random(crowd), delay(cx), Ping::<0>::new(crowd, cx.now()));
        });
    }
}

/// Plain PHOLD, with no look-ahead declared.
pub fn phold(objects: usize, threads: usize) -> Result<World, Error> {
    let (world, crowd) = crowd_of(Node::<false>([0; 8]), objects, threads)?;
    started(world, Ping::<0>::new(crowd, Time::ZERO))
}

/// The same program as [`phold`], with its look-ahead declared. Both reach the same digests.
pub fn phold_ahead(objects: usize, threads: usize) -> Result<World, Error> {
    let (world, crowd) = crowd_of(Node::<true>([0; 8]), objects, threads)?;
    started(world, Ping::<0>::new(crowd, Time::ZERO))
}

/// A PHOLD message of 48 bytes.
#[derive(Clone, Serialize, Deserialize)]
struct WidePing {
    crowd: Ids,
    /// The times of its last five hops, latest first.
    words: [u64; 5],
}

#[derive(Clone, Serialize, Deserialize)]
struct WideNode([u64; 8]);

impl Object for WideNode {
    fn define(kind: &mut Kind<Self>) {
        kind.parallel().on("ping", |WideNode(state), WidePing { crowd, words }, cx| {
            touch(state, words[0]);
            let words = [cx.now().as_nanos(), words[0], words[1], words[2], words[3]];
            cx.send_after(cx.random(crowd), delay(cx), WidePing { crowd, words });
        });
    }
}

/// PHOLD with messages of 48 bytes, on one thread.
pub fn wide_phold(objects: usize) -> Result<World, Error> {
    let (world, crowd) = crowd_of(WideNode([0; 8]), objects, 1)?;
    started(world, WidePing { crowd, words: [0; 5] })
}

#[derive(Clone, Serialize, Deserialize)]
struct TiedNode([u64; 8]);

impl Object for TiedNode {
    fn define(kind: &mut Kind<Self>) {
        kind.parallel().on("ping", |TiedNode(state), Ping::<0> { crowd, word }, cx| {
            touch(state, word);
            let target = cx.random(crowd);
            // Rounding to the nearest millisecond keeps the mean delay.
            let millis = (delay(cx).as_nanos() as u64 + 500_000) / 1_000_000;
            cx.send_after(target, Duration::from_millis(millis), Ping::<0>::new(crowd, cx.now()));
        });
    }
}

/// PHOLD with times in whole milliseconds, so that many events share each time. It has one thread.
pub fn tied_phold(objects: usize) -> Result<World, Error> {
    let (world, crowd) = crowd_of(TiedNode([0; 8]), objects, 1)?;
    started(world, Ping::<0>::new(crowd, Time::ZERO))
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
        kind.named(["a", "b", "c", "d"][KIND]);
        kind.on("0", Self::pass::<0>);
        kind.on("1", Self::pass::<1>);
        kind.on("2", Self::pass::<2>);
        kind.on("3", Self::pass::<3>);
        kind.on("4", Self::pass::<4>);
        kind.on("5", Self::pass::<5>);
        kind.on("6", Self::pass::<6>);
        kind.on("7", Self::pass::<7>);
    }
}

impl<const KIND: usize> Mixed<KIND> {
    /// Here a ping's `crowd` holds only the directory.
    fn pass<const TYPE: usize>(&mut self, Ping { crowd, word }: Ping<TYPE>, cx: &mut Context<Self>) {
        let Self(state) = self;
        touch(state, word);
        let Some(Directory(kinds)) = crowd.get(0).and_then(|id| cx.get(id)) else { return };
        // One draw picks both the kind of the target and the type of the message.
        let pick = cx.random(0..32);
        let target = cx.random(kinds[pick % 4]);
        let delay = delay(cx);
        let now = cx.now();
        match pick / 4 {
            0 => cx.send_after(target, delay, Ping::<0>::new(crowd, now)),
            1 => cx.send_after(target, delay, Ping::<1>::new(crowd, now)),
            2 => cx.send_after(target, delay, Ping::<2>::new(crowd, now)),
            3 => cx.send_after(target, delay, Ping::<3>::new(crowd, now)),
            4 => cx.send_after(target, delay, Ping::<4>::new(crowd, now)),
            5 => cx.send_after(target, delay, Ping::<5>::new(crowd, now)),
            6 => cx.send_after(target, delay, Ping::<6>::new(crowd, now)),
            _ => cx.send_after(target, delay, Ping::<7>::new(crowd, now)),
        }
    }
}

/// PHOLD with four kinds and eight types of message, on one thread.
pub fn mixed_phold(objects: usize) -> Result<World, Error> {
    let mut world = World::builder()
        .threads(1)
        .kind::<Directory>()
        .kind::<Mixed<0>>()
        .kind::<Mixed<1>>()
        .kind::<Mixed<2>>()
        .kind::<Mixed<3>>()
        .build()?;
    let kinds = [
        world.spawn_all(repeat_n(Mixed::<0>([0; 8]), objects / 4))?,
        world.spawn_all(repeat_n(Mixed::<1>([0; 8]), objects / 4))?,
        world.spawn_all(repeat_n(Mixed::<2>([0; 8]), objects / 4))?,
        world.spawn_all(repeat_n(Mixed::<3>([0; 8]), objects / 4))?,
    ];
    let directory = world.spawn_all([Directory(kinds)])?;
    started(world, Ping::<0>::new(directory, Time::ZERO))
}

/// The timeout of [`cancelling_phold`]. An object gets a ping once a second on average, so nine timeouts
/// in ten are cancelled.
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
            cx.send_after(cx.random(crowd), delay(cx), Ping::<0>::new(crowd, cx.now()));
        });
    }
}

/// PHOLD in which each message cancels its target's timeout and sets another. It has one thread.
pub fn cancelling_phold(objects: usize) -> Result<World, Error> {
    let (world, crowd) = crowd_of(Watcher::default(), objects, 1)?;
    started(world, Ping::<0>::new(crowd, Time::ZERO))
}
