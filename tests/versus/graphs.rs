//! Task graphs, against rayon and against the same runtime with no plan.

use std::hint::black_box;
use std::sync::atomic::{
    AtomicU32, AtomicU64,
    Ordering::{AcqRel, Relaxed},
};

use desk_examples::alignment::{Table, strands};
use desk_examples::{flags, schedule, shockwave};
use desk_game::tasks::{Graph, Order};
use desk_game::{Clock, Options, Pool, Random, Session};
use rayon::prelude::*;

use crate::duel::{Contender, Measure, PER_SECOND, Side, Unit};
use crate::{Pair, Result};

const PER_RUN: Unit = Unit { name: "µs/run", per_second: 1e6 };

const fn pair(workload: &'static str, peer: &'static str, sides: fn() -> Result<[Side; 2]>) -> Pair {
    Pair { workload, peer, unit: PER_RUN, sides }
}

pub const PAIRS: &[Pair] = &[
    pair("empty-graph", "rayon", empty),
    pair("wavefront", "rayon", wavefront),
    Pair { workload: "frame-graph, shockwave", peer: "fifo", unit: PER_SECOND, sides: rounds },
    pair("frame-graph, robot", "fifo", || real_work("stg/app/robot.stg")),
    pair("frame-graph, sparse", "fifo", || real_work("stg/app/sparse.stg")),
    pair("frame-graph, random 50", "fifo", || real_work("stg/50/rand0090.stg")),
    pair("frame-graph, random 10", "fifo", || {
        real_work("comm/2p_Random_Nodes_10_Density_1.50_CCR_10.00_WeightType_Random.dot")
    }),
    pair("frame-graph, stencil", "fifo", || {
        real_work("comm/2p_Stencil_Nodes_10_CCR_1.01_WeightType_Random.dot")
    }),
    pair("frame-graph, series-parallel", "fifo", || {
        real_work("comm/2p_SeriesParallel-MaxBf-2_Nodes_21_CCR_0.10_WeightType_Random.dot")
    }),
];

/// Something that is run so many times a turn, and gives a figure that both sides must agree on.
struct Runs<F>(F, u32, f64);

impl<F: FnMut() -> Result<f64>> Contender for Runs<F> {
    fn turn(&mut self) -> Result<f64> {
        for _ in 0..self.1 {
            self.2 = self.0()?;
        }
        Ok(self.1.into())
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        Ok(vec![Measure { name: "result", value: self.2, tolerance: 0.0 }])
    }
}

fn threads() -> Result<(Pool, rayon::ThreadPool)> {
    Ok((Pool::new(2), rayon::ThreadPoolBuilder::new().num_threads(2).build()?))
}

/// 25 layers of 40 tasks. Each waits for two of the layer before, and only counts its own runs.
fn empty() -> Result<[Side; 2]> {
    struct Counted {
        after: Vec<Vec<usize>>,
        waiting: Vec<AtomicU32>,
        runs: &'static [AtomicU64],
    }
    fn visit<'s>(graph: &'s Counted, task: usize, scope: &rayon::Scope<'s>) {
        count(&graph.runs[task]);
        for &next in graph.after[task].iter().filter(|&&next| graph.waiting[next].fetch_sub(1, AcqRel) == 1) {
            scope.spawn(move |scope| visit(graph, next, scope));
        }
    }
    fn count(runs: &AtomicU64) {
        runs.store(runs.load(Relaxed) + 1, Relaxed);
    }
    let counters = || &*(0..1000).map(|_| AtomicU64::new(0)).collect::<Vec<_>>().leak();
    let ((pool, theirs), mut random, mut graph, runs) =
        (threads()?, Random::new(1), Graph::new(), counters());
    let nodes: Vec<_> = runs.iter().map(|runs| graph.add("empty", move |_| count(runs))).collect();
    let mut counted = Counted {
        after: vec![Vec::new(); 1000],
        waiting: (0..1000).map(|_| AtomicU32::new(0)).collect(),
        runs: counters(),
    };
    for task in (40..1000).flat_map(|task| [task; 2]) {
        let first = task / 40 * 40 - 40 + random.draw(0..40);
        graph.set(&nodes[task]).after(&nodes[first]);
        counted.after[first].push(task);
    }
    let ours = move || Ok(graph.run(&pool, &()).map(|()| runs[999].load(Relaxed) as f64)?);
    let theirs = move || {
        let graph = &counted;
        graph.waiting[40..].iter().for_each(|waiting| waiting.store(2, Relaxed));
        theirs.scope(|scope| (0..40).for_each(|task| scope.spawn(move |scope| visit(graph, task, scope))));
        Ok(graph.runs[999].load(Relaxed) as f64)
    };
    Ok([Box::new(Runs(ours, 200, 0.0)), Box::new(Runs(theirs, 200, 0.0))])
}

/// Each side uses the block side at which it is fastest.
fn wavefront() -> Result<[Side; 2]> {
    fn at_best(run: impl Fn(&Table) -> Result<()> + 'static) -> Side {
        let strands = strands(7700);
        let once = move |side: usize| {
            let table = Table::new(&strands, side);
            run(&table).map(|()| f64::from(table.length()))
        };
        let time = |side: &usize| {
            (0..3).map(|_| std::time::Instant::now()).map(|started| (once(*side), started.elapsed()).1).min()
        };
        let best = [50, 100, 150, 200, 300].into_iter().min_by_key(time).unwrap_or(100);
        Box::new(Runs(move || once(best), 1, 0.0))
    }
    let (pool, theirs) = threads()?;
    let by_diagonals = move |table: &Table| {
        let last = table.blocks() - 1;
        let diagonal = |sum: usize| {
            (sum.saturating_sub(last)..sum.min(last) + 1)
                .into_par_iter()
                .for_each(|row| table.fill(row, sum - row))
        };
        theirs.install(|| (0..=2 * last).for_each(diagonal));
        Ok(())
    };
    Ok([at_best(move |table| Ok(table.graph().run(&pool, &())?)), at_best(by_diagonals)])
}

/// A published graph, with its costs scaled to about 10 to 500 µs of arithmetic.
fn real_work(file: &str) -> Result<[Side; 2]> {
    let (_, dag) = schedule::load(
        &std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/task-graphs").join(file),
    )?;
    let most = (0..dag.tasks()).map(|task| dag.cost(task)).max().unwrap_or(1);
    Ok([Order::Planned, Order::Fifo].map(|order| {
        let (mut graph, pool) = (Graph::new(), Pool::new(2));
        let churn = |rounds: u64| {
            (0..rounds)
                .fold(black_box(rounds), |word, _| word.wrapping_mul(0x2545_f491_4f6c_dd1d).rotate_left(9))
        };
        let rounds = (0..dag.tasks()).map(|task| (400_000 * dag.cost(task) / most).max(8000));
        let nodes: Vec<_> = rounds.map(|rounds| graph.add("work", move |_| churn(rounds))).collect();
        dag.edges().for_each(|(from, to, _)| _ = graph.set(&nodes[to]).after(&nodes[from]));
        graph.set_order(order);
        let run = move || {
            Ok(graph
                .run(&pool, &())
                .map(|()| nodes.iter().filter_map(|node| node.take()).fold(0, |a, b| a ^ b) as f64)?)
        };
        Box::new(Runs(run, 10, 0.0)) as Side
    }))
}

fn rounds() -> Result<[Side; 2]> {
    let side = |order| -> Result<Side> {
        let mut options = Options::parse("--headless --threads 2 --seconds 9999".split(' '))?;
        let game = shockwave::game(flags("--size 128 --backend cpu --debris 12000"), &mut options)?
            .world(|world| world.order(order));
        Ok(Box::new(Played(game.start(options, Clock::real())?)))
    };
    Ok([side(Order::Planned)?, side(Order::Fifo)?])
}

struct Played(Session);

impl Contender for Played {
    fn turn(&mut self) -> Result<f64> {
        let before = self.0.world().now();
        self.0.turn()?;
        Ok((self.0.world().now() - before).as_secs_f64())
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        Ok(vec![Measure { name: "samples", value: self.0.world().stats().samples as f64, tolerance: 0.0 }])
    }
}
