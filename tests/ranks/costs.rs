//! Measures the costs from which docs/ranks.md projects. Run it under `mpirun`, with one core for each rank.
//!
//! `rank-costs` and `rank-costs network` print nanoseconds for `tests/ranks/measure`. `rank-costs memory` prints
//! each rank's peak memory for a large network.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use desk_all_examples::network::model::{self, Layout};
use desk_core::ranks::Ranks;
use desk_core::{Context, Ids, Kind, Object, Time, World, WorldBuilder};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const LINK: Duration = Duration::from_millis(1);
const MILLION: usize = 1_000_000;
const REPEATS: usize = 7;

fn main() -> Result<()> {
    let ranks = Ranks::join()?;
    let lines = match std::env::args().nth(1).as_deref() {
        None if ranks.count() == 2 => times(&ranks)?,
        Some("network") => network(&ranks)?,
        Some("memory") => memory(&ranks)?,
        _ => return Err("run `rank-costs` on two ranks, or with `network` or `memory` on any number".into()),
    };
    if ranks.is_first() {
        println!("{}", lines.join("\n"));
    }
    Ok(())
}

fn builder(ranks: &Ranks) -> WorldBuilder {
    World::builder().threads(1).ranks(ranks)
}

/// Passes each packet to a random node among its peers, and does nothing else.
#[derive(Clone, Serialize, Deserialize)]
struct Node {
    /// All nodes are spawned together, so the first message tells their ids.
    nodes: Ids,
    first_peer: usize,
    peers: usize,
}

#[derive(Clone, Serialize, Deserialize)]
struct Packet {
    created: Time,
    hops: u64,
}

impl Object for Node {
    fn define(kind: &mut Kind<Self>) {
        kind.lookahead(LINK);
        kind.on("packet", Self::pass_on);
        kind.on("start", |node, nodes: Ids, cx| {
            node.nodes = nodes;
            node.pass_on(Packet { created: cx.now(), hops: 0 }, cx);
        });
    }
}

impl Node {
    fn pass_on(&mut self, packet: Packet, cx: &mut Context<Self>) {
        let peer = self.nodes.get(self.first_peer + cx.random(0..self.peers)).expect("peers are nodes");
        cx.send_after(
            peer,
            LINK + cx.random(Duration::ZERO..LINK),
            Packet { hops: packet.hops + 1, ..packet },
        );
    }
}

/// Each of two ranks has `half` nodes, whose packets either all cross or all stay.
fn nodes(ranks: &Ranks, half: usize, crosses: bool) -> Result<World> {
    let mut world = builder(ranks).kind::<Node>().build()?;
    let first_peer = |number: usize| if (number >= half) == crosses { 0 } else { half };
    let make = |number| Node { nodes: Ids::default(), first_peer: first_peer(number), peers: half };
    let nodes = world.spawn_each(2 * half, make)?;
    world.door().broadcast(Time::ZERO, nodes);
    Ok(world)
}

/// The median nanoseconds of a turn, for each of what `count` counts.
fn median_nanos(world: &mut World, turn: Duration, count: fn(&World) -> u64) -> Result<f64> {
    world.advance_by(turn)?;
    let mut costs = Vec::new();
    for _ in 0..REPEATS {
        let before = count(world);
        let ((), took) = timed(|| world.advance_by(turn))?;
        costs.push(took * 1e9 / (count(world) - before) as f64);
    }
    costs.sort_by(f64::total_cmp);
    Ok(costs[REPEATS / 2])
}

/// What `work` gave, and its seconds.
fn timed<T>(work: impl FnOnce() -> std::result::Result<T, desk_core::Error>) -> Result<(T, f64)> {
    let started = Instant::now();
    Ok((work()?, started.elapsed().as_secs_f64()))
}

fn times(ranks: &Ranks) -> Result<Vec<String>> {
    let windows = |world: &World| world.stats().windows.count;
    let events_per_rank = |world: &World| world.stats().events / 2;
    let window = median_nanos(&mut nodes(ranks, 1, true)?, 1000 * LINK, windows)?;
    let staying = median_nanos(&mut nodes(ranks, 100_000, false)?, 4 * LINK, events_per_rank)?;
    let crossing = median_nanos(&mut nodes(ranks, 100_000, true)?, 4 * LINK, events_per_rank)?;

    let mut elsewhere = builder(ranks).kind::<Node>().place::<Node>(|_, _| 1).build()?;
    let node = Node { nodes: Ids::default(), first_peer: 0, peers: 0 };
    let (_, naming) = timed(|| elsewhere.spawn_each(MILLION, |_| node.clone()))?;

    let mut network = large_network(ranks)?;
    let (_folder, path) = shared_path(ranks)?;
    let (_, digest) = timed(|| Ok(network.digest()))?;
    let ((), checkpoint) = timed(|| network.checkpoint(&path))?;
    let for_each_object = |seconds: f64| seconds * 1e9 / MILLION as f64;
    let costs = [
        ("window", window),
        ("event", staying),
        ("crossing", crossing - staying),
        ("naming", for_each_object(naming)),
        ("digest", for_each_object(digest)),
        ("checkpoint", for_each_object(checkpoint)),
    ];
    Ok(costs.map(|(name, nanos)| format!("{name} {nanos:.0}")).into())
}

/// The workload `ranks` of `versus`. On one rank it is the peer: a plain world with no look-ahead.
fn network(ranks: &Ranks) -> Result<Vec<String>> {
    const TURN: Duration = Duration::from_millis(200);
    let is_sharded = ranks.count() > 1;
    let builder = if is_sharded { builder(ranks) } else { World::builder().threads(1) };
    let mut world = model::build(builder, Layout { routers: 10_000, is_skewed: false }, is_sharded)?;
    world.advance_by(TURN)?;
    let nanos = median_nanos(&mut world, TURN, |world| world.stats().events)?;
    Ok(vec![format!("network {nanos:.0} {}", world.digest())])
}

fn large_network(ranks: &Ranks) -> Result<World> {
    let mut world = model::build(builder(ranks), Layout { routers: MILLION as u32, is_skewed: false }, true)?;
    world.advance_by(50 * LINK)?;
    Ok(world)
}

/// A folder that lasts until it is dropped, and the path of a file in that of rank 0.
fn shared_path(ranks: &Ranks) -> Result<(TempDir, PathBuf)> {
    let folder = tempfile::tempdir()?;
    let path = ranks.gather(&folder.path().join("network.desk"))?.remove(0);
    Ok((folder, path))
}

/// The most megabytes that each rank has had resident so far.
fn peaks(ranks: &Ranks) -> Result<Vec<u64>> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("the peak is not known")?;
    let kibibytes: u64 = line.trim().trim_end_matches(" kB").parse()?;
    Ok(ranks.gather(&(kibibytes * 1024 / 1_000_000))?)
}

fn memory(ranks: &Ranks) -> Result<Vec<String>> {
    let mut lines = vec![format!("megabytes at the start: {:?}", peaks(ranks)?)];
    let mut world = large_network(ranks)?;
    lines.push(format!("after the run: {:?}", peaks(ranks)?));

    let (_folder, path) = shared_path(ranks)?;
    let digest = world.digest();
    world.checkpoint(&path)?;
    lines.push(format!("after a digest and a checkpoint: {:?}", peaks(ranks)?));
    drop(world);
    let file_megabytes = std::fs::metadata(&path)?.len() / 1_000_000;
    drop(model::kinds(builder(ranks), true).load_checkpoint(&path)?);
    lines.push(format!("after a load: {:?}", peaks(ranks)?));
    lines.push(format!("digest {digest}, checkpoint of {file_megabytes} MB"));
    Ok(lines)
}
