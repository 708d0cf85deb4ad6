//! Task graphs on two threads, against rayon and against the same runtime with no plan.

use std::hint::black_box;
use std::path::Path;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

use desk_all_examples::alignment::{Table, strands};
use desk_all_examples::{flags, schedule, shockwave};
use desk_game::tasks::{Graph, Order};
use desk_game::{Clock, Options, Pool, Random, Session};
use desk_tests::workloads::churn;
use desk_tests::workloads::sampling::uneven_kinds;
use rayon::prelude::*;

use crate::duel::{Contender, Measure, PER_SECOND, Side, Unit};
use crate::sampling::Framed;
use crate::{Pair, Result};

const PER_RUN: Unit = Unit { name: "µs/run", per_second: 1e6 };

const fn pair(workload: &'static str, peer: &'static str, sides: fn() -> Result<[Side; 2]>) -> Pair {
    Pair { workload, peer, unit: PER_RUN, sides }
}

pub const PAIRS: &[Pair] = &[
    pair("empty-graph", "rayon", || layered::<0>(200)),
    pair("shared-graph", "rayon", || layered::<1400>(20)),
    pair("wavefront", "rayon", wavefront),
    Pair { workload: "uneven-kinds", peer: "fifo", unit: PER_SECOND, sides: uneven },
    Pair { workload: "frame-graph, shockwave", peer: "fifo", unit: PER_SECOND, sides: shockwave },
    pair("frame-graph, robot", "fifo", || published("stg/app/robot.stg")),
    pair("frame-graph, sparse", "fifo", || published("stg/app/sparse.stg")),
    pair("frame-graph, random 50", "fifo", || published("stg/50/rand0090.stg")),
    pair("frame-graph, random 10", "fifo", || {
        published("comm/2p_Random_Nodes_10_Density_1.50_CCR_10.00_WeightType_Random.dot")
    }),
    pair("frame-graph, stencil", "fifo", || {
        published("comm/2p_Stencil_Nodes_10_CCR_1.01_WeightType_Random.dot")
    }),
    pair("frame-graph, series-parallel", "fifo", || {
        published("comm/2p_SeriesParallel-MaxBf-2_Nodes_21_CCR_0.10_WeightType_Random.dot")
    }),
];

/// Something that is run several times in each turn. It gives a result that both sides must agree on.
struct Runs<F> {
    run: F,
    runs_per_turn: u32,
    result: f64,
}

fn repeated(runs_per_turn: u32, run: impl FnMut() -> Result<f64> + 'static) -> Side {
    Box::new(Runs { run, runs_per_turn, result: 0.0 })
}

impl<F: FnMut() -> Result<f64>> Contender for Runs<F> {
    fn turn(&mut self) -> Result<f64> {
        for _ in 0..self.runs_per_turn {
            self.result = (self.run)()?;
        }
        Ok(self.runs_per_turn.into())
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        Ok(vec![Measure { name: "result", value: self.result, tolerance: 0.0 }])
    }
}

fn rayon_pool() -> Result<rayon::ThreadPool> {
    Ok(rayon::ThreadPoolBuilder::new().num_threads(2).build()?)
}

const LAYER: usize = 40;
const LAYERED_TASKS: usize = 25 * LAYER;
/// How many tasks of the layer before each task waits for.
const PREDECESSORS: u32 = 2;

/// A graph of 25 layers of 40 tasks, in the form that rayon needs. Each task takes `STEPS` steps of
/// [`churn`], and counts its own runs.
struct Layered<const STEPS: u64> {
    successors: Vec<Vec<usize>>,
    waiting: Vec<AtomicU32>,
    runs: Vec<AtomicU64>,
}

impl<const STEPS: u64> Layered<STEPS> {
    /// The graph is leaked, so that a side can own tasks that borrow it.
    fn new() -> &'static Self {
        let mut random = Random::new(1);
        let mut successors = vec![Vec::new(); LAYERED_TASKS];
        for task in LAYER..LAYERED_TASKS {
            let layer_before = (task / LAYER - 1) * LAYER;
            for _ in 0..PREDECESSORS {
                successors[layer_before + random.draw(0..LAYER)].push(task);
            }
        }
        let waiting = (0..LAYERED_TASKS).map(|_| AtomicU32::new(0)).collect();
        let runs = (0..LAYERED_TASKS).map(|_| AtomicU64::new(0)).collect();
        Box::leak(Box::new(Self { successors, waiting, runs }))
    }

    fn work(&self, task: usize) {
        if STEPS > 0 {
            black_box(churn(black_box(1), STEPS));
        }
        let runs = &self.runs[task];
        runs.store(runs.load(Relaxed) + 1, Relaxed);
    }

    fn runs_of_last(&self) -> f64 {
        self.runs[LAYERED_TASKS - 1].load(Relaxed) as f64
    }

    fn as_graph(&self) -> Graph<'_> {
        let mut graph = Graph::new();
        let nodes: Vec<_> =
            (0..LAYERED_TASKS).map(|task| graph.add("task", move |_| self.work(task))).collect();
        for (node, successors) in nodes.iter().zip(&self.successors) {
            for &successor in successors {
                graph.set(&nodes[successor]).after(node);
            }
        }
        graph
    }

    fn run_on_rayon(&self, pool: &rayon::ThreadPool) {
        for waiting in &self.waiting[LAYER..] {
            waiting.store(PREDECESSORS, Relaxed);
        }
        pool.scope(|scope| {
            for task in 0..LAYER {
                scope.spawn(move |scope| self.visit(task, scope));
            }
        });
    }

    fn visit<'s>(&'s self, task: usize, scope: &rayon::Scope<'s>) {
        self.work(task);
        for &successor in &self.successors[task] {
            if self.waiting[successor].fetch_sub(1, AcqRel) == 1 {
                scope.spawn(move |scope| self.visit(successor, scope));
            }
        }
    }
}

/// With empty tasks, DESK finds the graph too cheap to share and keeps it on one thread, while rayon uses
/// two. With tasks of 2 µs, both use two.
fn layered<const STEPS: u64>(runs_per_turn: u32) -> Result<[Side; 2]> {
    let ours = Layered::<STEPS>::new();
    let mut graph = ours.as_graph();
    let pool = Pool::new(2);
    let desk = repeated(runs_per_turn, move || {
        graph.run(&pool, &())?;
        Ok(ours.runs_of_last())
    });

    let theirs = Layered::<STEPS>::new();
    let rayon_pool = rayon_pool()?;
    let rayon = repeated(runs_per_turn, move || {
        theirs.run_on_rayon(&rayon_pool);
        Ok(theirs.runs_of_last())
    });
    Ok([desk, rayon])
}

fn wavefront() -> Result<[Side; 2]> {
    let pool = Pool::new(2);
    let desk = at_best_block_side(move |table| Ok(table.graph().run(&pool, &())?))?;

    let rayon_pool = rayon_pool()?;
    let rayon = at_best_block_side(move |table| {
        rayon_pool.install(|| fill_by_diagonals(table));
        Ok(())
    })?;
    Ok([desk, rayon])
}

fn fill_by_diagonals(table: &Table) {
    let last = table.blocks() - 1;
    for diagonal in 0..=2 * last {
        let rows = diagonal.saturating_sub(last)..diagonal.min(last) + 1;
        rows.into_par_iter().for_each(|row| table.fill(row, diagonal - row));
    }
}

/// A side of `wavefront`, with the size of block at which it is fastest.
fn at_best_block_side(fill: impl Fn(&Table) -> Result<()> + 'static) -> Result<Side> {
    let strands = strands(7700);
    let align = move |side: usize| -> Result<f64> {
        let table = Table::new(&strands, side);
        fill(&table)?;
        Ok(table.length().into())
    };
    let mut best_side = 0;
    let mut best_time = Duration::MAX;
    for side in [50, 100, 150, 200, 300].repeat(3) {
        let started = Instant::now();
        align(side)?;
        if started.elapsed() < best_time {
            best_time = started.elapsed();
            best_side = side;
        }
    }
    Ok(repeated(1, move || align(best_side)))
}

fn uneven() -> Result<[Side; 2]> {
    Ok([Framed::side(uneven_kinds(Order::Planned)?), Framed::side(uneven_kinds(Order::Fifo)?)])
}

/// A published graph, with its costs scaled to between 10 and 500 µs of arithmetic.
fn published(file: &str) -> Result<[Side; 2]> {
    const FEWEST_STEPS: u64 = 7000;
    const MOST_STEPS: u64 = 350_000;
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/task-graphs");
    let (_, dag) = schedule::load(&folder.join(file))?;
    let highest_cost = (0..dag.tasks()).map(|task| dag.cost(task)).max().unwrap_or(1);

    let side = |order| {
        let mut graph = Graph::new();
        graph.set_order(order);
        let mut nodes = Vec::new();
        for task in 0..dag.tasks() {
            let steps = (MOST_STEPS * dag.cost(task) / highest_cost).max(FEWEST_STEPS);
            nodes.push(graph.add("work", move |_| churn(black_box(steps), steps) as u32));
        }
        for (from, to, _) in dag.edges() {
            graph.set(&nodes[to]).after(&nodes[from]);
        }
        let pool = Pool::new(2);
        repeated(10, move || {
            graph.run(&pool, &())?;
            Ok(nodes.iter().filter_map(|node| node.take()).map(f64::from).sum())
        })
    };
    Ok([side(Order::Planned), side(Order::Fifo)])
}

fn shockwave() -> Result<[Side; 2]> {
    let side = |order| -> Result<Side> {
        let mut options = Options::parse("--headless --threads 2 --seconds 9999".split(' '))?;
        let game = shockwave::game(flags("--size 128 --backend cpu --debris 12000"), &mut options)?;
        // On the real clock a session cuts a slow turn short, and the two sides would end at different times.
        let clock = Clock::fake(|_, _| Duration::ZERO);
        let session = game.world(|world| world.order(order)).start(options, clock)?;
        Ok(Box::new(Played { session }))
    };
    Ok([side(Order::Planned)?, side(Order::Fifo)?])
}

struct Played {
    session: Session,
}

impl Contender for Played {
    fn turn(&mut self) -> Result<f64> {
        let before = self.session.world().now();
        // One frame is too short a turn: the other side's workers would still be awake for much of it.
        for _ in 0..6 {
            self.session.turn()?;
        }
        Ok((self.session.world().now() - before).as_secs_f64())
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        let samples = self.session.world().stats().samples;
        Ok(vec![Measure { name: "samples", value: samples as f64, tolerance: 0.0 }])
    }
}
