//! Task graphs and the pool.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Barrier, Mutex};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use desk_all_examples::{alignment, flags, frame_graph, schedule};
use desk_game::tasks::{Event, Graph, GraphError, Order, Task};
use desk_game::{Chance, Pool, Random};

/// A hint that makes any graph worth sharing.
const COSTLY: Duration = Duration::from_millis(50);
const RESOURCES: usize = 3;

/// One task of a random graph.
struct RandomTask {
    predecessors: Vec<usize>,
    resources: Vec<usize>,
    is_pinned: bool,
    /// Whether the task ends in a grandchild.
    spawns: bool,
    priority: i32,
}

/// A random graph whose tasks check that they run when they may. Each run is lent its own number.
struct RandomGraph {
    tasks: Vec<RandomTask>,
    /// How many times each task has ended.
    ended: Vec<AtomicUsize>,
    is_held: [AtomicBool; RESOURCES],
    caller: ThreadId,
}

impl RandomGraph {
    fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let count = random.draw(0..40);
        let density = random.draw(0.0..0.3);
        let task = |number| RandomTask {
            predecessors: (0..number).filter(|_| random.draw(Chance(density))).collect(),
            resources: (0..RESOURCES).filter(|_| random.draw(Chance(0.2))).collect(),
            is_pinned: random.draw(Chance(0.1)),
            spawns: random.draw(Chance(0.3)),
            priority: random.draw(Chance(0.1)).into(),
        };
        Self {
            tasks: (0..count).map(task).collect(),
            ended: (0..count).map(|_| AtomicUsize::new(0)).collect(),
            is_held: Default::default(),
            caller: std::thread::current().id(),
        }
    }

    fn graph(&self) -> Graph<'_, usize> {
        let mut graph = Graph::new();
        let mut nodes = Vec::new();
        for (number, task) in self.tasks.iter().enumerate() {
            let node = graph.add("task", move |running| self.work(number, running));
            let mut settings = graph.set(&node);
            settings.priority(task.priority).cost(COSTLY);
            for &predecessor in &task.predecessors {
                settings.after(&nodes[predecessor]);
            }
            for resource in &task.resources {
                settings.uses(resource.to_string());
            }
            if task.is_pinned {
                settings.pinned();
            }
            nodes.push(node);
        }
        graph
    }

    fn work<'a>(&'a self, number: usize, running: &Task<'_, 'a, usize>) {
        let task = &self.tasks[number];
        let run = *running.data();
        assert!(task.predecessors.iter().all(|&first| self.ended[first].load(SeqCst) == run + 1));
        assert!(!task.is_pinned || std::thread::current().id() == self.caller);

        for &resource in &task.resources {
            assert!(!self.is_held[resource].swap(true, SeqCst));
        }
        std::thread::yield_now();
        for &resource in &task.resources {
            self.is_held[resource].store(false, SeqCst);
        }

        let end = move || assert_eq!(self.ended[number].fetch_add(1, SeqCst), run);
        if task.spawns {
            running.spawn(move |child| child.spawn(move |_| end()));
        } else {
            end();
        }
    }
}

#[test]
fn on_random_graphs_each_task_runs_once_after_its_predecessors_and_never_beside_a_rival() {
    const RUNS: usize = 4;
    for threads in [1, 2, 7] {
        let pool = Pool::new(threads);
        for order in [Order::Planned, Order::Lifo, Order::Fifo] {
            for seed in 0..40 {
                let random_graph = RandomGraph::new(seed);
                let mut graph = random_graph.graph();
                graph.set_order(order);
                for run in 0..RUNS {
                    graph.run(&pool, &run).unwrap();
                }
                assert!(random_graph.ended.iter().all(|count| count.load(SeqCst) == RUNS), "seed {seed}");
            }
        }
    }
}

#[test]
fn ready_tasks_go_by_priority_then_deadline_then_the_chosen_order() {
    for (order, expected) in [(Order::Fifo, "cdeabf"), (Order::Lifo, "cdebfa"), (Order::Planned, "cdebfa")] {
        let log = &Mutex::new(String::new());
        let mut graph = Graph::new();
        let [_, b, c, d, e, f] = ['a', 'b', 'c', 'd', 'e', 'f']
            .map(|name| graph.add(name.to_string(), move |_| log.lock().unwrap().push(name)));
        graph.set_order(order);
        graph.set(&c).priority(1);
        graph.set(&d).deadline(Duration::ZERO);
        graph.set(&e).deadline(Duration::from_secs(999));
        graph.set(&f).after(&b);
        graph.run(&Pool::new(1), &()).unwrap();
        assert_eq!(*log.lock().unwrap(), expected);
        assert!(graph.profile().missed().map(|task| &task.name).eq(["d"]));
    }
}

#[test]
fn a_cycle_is_listed_before_anything_runs() {
    let mut graph = Graph::new();
    let [free, a, b, c] = ["free", "a", "b", "c"].map(|name| graph.add(name, |_| 1));
    graph.set(&b).after(&a);
    graph.set(&c).after(&b);
    graph.set(&a).after(&c);
    let cycle = ["a", "b", "c"].map(String::from).into();
    assert_eq!(graph.run(&Pool::new(2), &()), Err(GraphError::Cycle(cycle)));
    assert_eq!(free.take(), None);
}

#[test]
fn a_panic_or_a_cancellation_skips_only_what_depends_on_it_and_only_once() {
    let pool = Pool::new(2);
    let mut graph = Graph::<u32>::new();
    let source = graph.add("source", |task| 12 / task.data());
    let sink = graph.then("sink", &source, |value, _| value + 1);
    let other = graph.add("other", |task| *task.data());

    let error = graph.run(&pool, &0).unwrap_err();
    assert_eq!(error.to_string(), "the task `source` panicked: attempt to divide by zero");
    assert_eq!([sink.take(), other.take()], [None, Some(0)]);

    source.cancel();
    graph.run(&pool, &3).unwrap();
    assert_eq!([sink.take(), other.take()], [None, Some(3)]);

    graph.run(&pool, &3).unwrap();
    assert_eq!([sink.take(), other.take()], [Some(5), Some(3)]);

    // The last run's result of `source` was not taken.
    graph.run(&pool, &0).unwrap_err();
    assert_eq!(source.take(), None);
}

#[test]
fn a_task_that_waits_for_a_time_or_an_event_holds_no_thread() {
    const DELAY: Duration = Duration::from_millis(20);
    for threads in [1, 2] {
        let inside = Event::new();
        let outside = Event::new();
        let (ask, asked) = std::sync::mpsc::channel();
        let started = Instant::now();

        // `late` sets `inside`, which lets `patient` run. That asks another thread to set `outside`.
        let mut graph = Graph::new();
        let patient = graph.add("patient", |_| inside.is_set());
        let last = graph.add("last", |_| outside.is_set());
        let late = graph.add("late", |_| started.elapsed());
        graph.then("setter", &late, |_, _| inside.set());
        graph.then("asker", &patient, move |_, _| ask.send(()));
        graph.set(&patient).waits_for(&inside).priority(9);
        graph.set(&last).waits_for(&outside);
        graph.set(&late).not_before(DELAY);
        std::thread::scope(|scope| {
            let outside = &outside;
            scope.spawn(move || asked.recv().map(|()| outside.set()));
            graph.run(&Pool::new(threads), &()).unwrap();
        });
        assert!(late.take().unwrap() >= DELAY);
        assert_eq!(patient.take(), Some(true));
        assert_eq!(last.take(), Some(true));
    }
}

#[test]
fn the_rest_of_a_graph_goes_on_around_a_pinned_task_and_subgraphs_mix_in() {
    let both = Barrier::new(2);
    let total = &AtomicUsize::new(0);
    let mut graph = Graph::new();
    let pinned = graph.add("pinned", |_| {
        both.wait();
        Pool::worker()
    });
    graph.set(&pinned).pinned();
    let other = graph.add("other", |_| both.wait());
    let adder = graph.then("adder", &other, |_, task| {
        let mut inner = Graph::new();
        let seven = inner.add("seven", |_| 7);
        inner.then("add", &seven, |seven, _| total.fetch_add(*seven, SeqCst));
        task.spawn_graph(inner);
    });
    let after = graph.then("after", &adder, |(), _| total.load(SeqCst));
    graph.run(&Pool::new(2), &()).unwrap();
    assert_eq!(pinned.take(), Some(0));
    assert_eq!(after.take(), Some(7));
}

#[test]
fn a_consumer_starts_while_its_producer_works_and_the_buffer_is_bounded() {
    const BATCHES: usize = 100_000;
    const ROOM: usize = 4;
    for threads in [1, 3] {
        let consumed = AtomicUsize::new(0);
        let produce = |batch: usize, (): &()| {
            // One more batch may be in the consumer's hands.
            assert!(batch <= consumed.load(SeqCst) + ROOM + 1);
            (batch < BATCHES).then_some(batch)
        };
        let mut graph = Graph::new();
        graph.stream("stream", ROOM, produce, |batch, ()| assert_eq!(consumed.fetch_add(1, SeqCst), batch));
        graph.run(&Pool::new(threads), &()).unwrap();
        assert_eq!(consumed.load(SeqCst), BATCHES);
    }
}

#[test]
fn a_chain_of_100_000_tasks_overflows_no_stack() {
    let mut graph = Graph::new();
    let mut last = graph.add("first", |_| 0);
    for _ in 0..100_000 {
        last = graph.then("next", &last, |count, _| count + 1);
    }
    for _ in 0..2 {
        graph.run(&Pool::new(2), &()).unwrap();
    }
    assert_eq!(last.take(), Some(100_000));
    assert!(graph.profile().tasks.iter().filter(|task| task.is_critical).count() > 99_000);
}

#[test]
fn running_a_graph_again_allocates_nothing_and_a_cheap_one_stays_on_its_thread() {
    const CHEAP: Duration = Duration::from_nanos(50);
    let pool = Pool::new(2);
    let mut graph = Graph::new();
    let nodes: Vec<_> = (0..20).map(|_| graph.add("cheap", |_| Pool::worker())).collect();
    // Hints stand in for measurements, which a busy machine would disturb.
    let mut run = |times: usize, hint: Duration| {
        for _ in 0..times {
            for node in &nodes {
                graph.set(node).cost(hint);
            }
            graph.run(&pool, &()).unwrap();
            assert!(hint == COSTLY || nodes.iter().all(|node| node.take() == Some(0)));
        }
    };
    run(40, CHEAP);
    assert_eq!(allocation_counter::measure(|| run(100, CHEAP)).count_total, 0);
    run(100, COSTLY);
    // The channels may still make room for a sleeper, once each.
    assert!(allocation_counter::measure(|| run(1000, COSTLY)).count_total <= 4);
}

#[test]
fn map_zip_and_reduce_give_the_same_bits_at_any_thread_count() {
    let items: Vec<_> = (1..300_000).map(|item| 1.0 / f64::from(item)).collect();
    let sines: Vec<_> = items.iter().map(|item| item.sin()).collect();
    let differences: Vec<_> = (0..999).map(|at| items[at] - sines[at]).collect();
    let sum_on = |pool: &Pool| pool.reduce(&items, |item| item.sin(), |a, b| a + b).unwrap();
    let sum = sum_on(&Pool::new(1));
    assert!((sum - sines.iter().sum::<f64>()).abs() < 1e-9);
    for pool in [1, 2, 7].map(Pool::new) {
        assert_eq!(pool.map(&items, |item| item.sin()), sines);
        assert_eq!(pool.zip(&items, &sines[..999], |a, b| a - b), differences);
        assert_eq!(pool.reduce(&items[..0], |item| *item, f64::max), None);
        assert_eq!(sum_on(&pool), sum);
    }
}

#[test]
fn the_alignment_example_agrees_with_the_plain_algorithm() {
    // The example fails if any size of block gives another length than the plain algorithm.
    let report =
        alignment::run(flags("--length 700 --block 13 --block 64 --block 9999 --threads 3")).unwrap();
    assert!((430..470).contains(&report.get::<u32>("length").unwrap()));
}

#[test]
fn the_frame_graph_example_is_the_same_on_any_threads_and_writes_dot_that_can_be_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("frame.dot");
    let spread_on = |threads: usize| {
        let line = format!("--frames 5 --threads {threads} --dot {}", path.display());
        frame_graph::run(flags(&line)).unwrap().get::<f64>("spread").unwrap()
    };
    assert_eq!(spread_on(1), spread_on(5));
    let (names, dag) = schedule::load(&path).unwrap();
    assert_eq!(names, ["input", "physics", "sound", "ai", "particles"]);
    assert_eq!(dag.edges().count(), 5);
}

#[test]
fn keeping_fewer_profiles_keeps_the_latest() {
    let pool = Pool::new(1);
    pool.keep_profiles(3);
    for name in ["first", "second", "third"] {
        let mut graph = Graph::new();
        graph.add(name, |_| {});
        graph.run(&pool, &()).unwrap();
    }
    pool.keep_profiles(1);
    let kept = format!("{:?}", pool.profiles());
    assert!(kept.contains("third") && !kept.contains("first"), "{kept}");
}
