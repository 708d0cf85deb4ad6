//! Task graphs and the pool.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Barrier, Mutex};
use std::time::{Duration, Instant};

use desk_examples::{alignment, flags, frame_graph};
use desk_game::tasks::{Event, Graph, GraphError, Order, Task};
use desk_game::{Chance, Pool, Random};

const COSTLY: Duration = Duration::from_millis(50);

#[test]
fn on_random_graphs_each_task_runs_once_after_its_predecessors_and_never_beside_a_rival() {
    for (threads, order) in [1, 2, 7]
        .into_iter()
        .flat_map(|threads| [Order::Planned, Order::Lifo, Order::Fifo].map(|order| (threads, order)))
    {
        let (pool, caller) = (Pool::new(threads), std::thread::current().id());
        for seed in 0..40 {
            let mut random = Random::new(seed);
            let (tasks, density) = (random.draw(0..40), random.draw(0.0..0.3));
            let (ended, held): (Vec<_>, _) =
                ((0..tasks).map(|_| AtomicUsize::new(0)).collect(), [(); 3].map(|()| AtomicBool::new(false)));
            let (mut graph, mut nodes, ended, held) = (Graph::<usize>::new(), Vec::new(), &ended, &held);
            graph.set_order(order);
            for task in 0..tasks {
                let [before, uses] = [(task, density), (3, 0.2)].map(|(count, chance)| {
                    (0..count).filter(|_| random.draw(Chance(chance))).collect::<Vec<_>>()
                });
                let (is_pinned, adds, (first, used)) =
                    (random.draw(Chance(0.1)), random.draw(Chance(0.3)), (before.clone(), uses.clone()));
                let node = graph.add("task", move |it| {
                    assert!(
                        first.iter().all(|&first| ended[first].load(SeqCst) == it.data() + 1)
                            && (!is_pinned || std::thread::current().id() == caller)
                    );
                    assert!(used.iter().all(|&resource| !held[resource].swap(true, SeqCst)));
                    std::thread::yield_now();
                    used.iter().for_each(|&resource| held[resource].store(false, SeqCst));
                    let end =
                        move |it: &Task<usize>| assert_eq!(ended[task].fetch_add(1, SeqCst), *it.data());
                    if adds { it.spawn(move |it| it.spawn(end)) } else { end(it) }
                });
                let mut settings = graph.set(&node);
                before.iter().for_each(|&first| _ = settings.after(&nodes[first]));
                uses.iter().for_each(|resource| _ = settings.uses(resource.to_string()));
                settings.priority(random.draw(0..20) / 18).cost(COSTLY);
                is_pinned.then(|| settings.pinned());
                nodes.push(node);
            }
            (0..4).for_each(|run| graph.run(&pool, &run).unwrap());
            assert!(ended.iter().all(|count| count.load(SeqCst) == 4), "seed {seed}");
        }
    }
}

#[test]
fn ready_tasks_go_by_priority_then_deadline_then_the_chosen_order() {
    for (order, expected) in [(Order::Fifo, "cdeabf"), (Order::Lifo, "cdebfa"), (Order::Planned, "cdebfa")] {
        let (log, mut graph) = (&Mutex::new(String::new()), Graph::new());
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
    [(&b, &a), (&c, &b), (&a, &c)].into_iter().for_each(|(task, first)| _ = graph.set(task).after(first));
    assert_eq!(
        (graph.run(&Pool::new(2), &()), free.take()),
        (Err(GraphError::Cycle(["a", "b", "c"].map(String::from).into())), None)
    );
}

#[test]
fn a_panic_or_a_cancellation_skips_only_what_depends_on_it_and_only_once() {
    let (mut graph, pool) = (Graph::<u32>::new(), Pool::new(2));
    let source = graph.add("source", |task| 12 / task.data());
    let (sink, other) =
        (graph.then("sink", &source, |value, _| value + 1), graph.add("other", |task| *task.data()));
    let mut run =
        |divisor| (graph.run(&pool, &divisor).map_err(|error| error.to_string()), sink.take(), other.take());
    assert_eq!(
        run(0),
        (Err("the task `source` panicked: attempt to divide by zero".to_owned()), None, Some(0))
    );
    source.cancel();
    assert_eq!([run(3), run(3)], [(Ok(()), None, Some(3)), (Ok(()), Some(5), Some(3))]);
}

#[test]
fn a_task_that_waits_for_a_time_or_an_event_holds_no_thread() {
    for threads in [1, 2] {
        let ([inside, outside], started, mut graph) =
            ([(); 2].map(|()| Event::new()), Instant::now(), Graph::new());
        let [patient, last, late] =
            [(); 3].map(|()| graph.add("waits", |_| (started.elapsed(), inside.is_set(), outside.is_set())));
        let (ask, asked) = std::sync::mpsc::channel();
        graph.then("setter", &late, |_, _| inside.set());
        graph.then("asker", &patient, move |_, _| ask.send(()));
        graph.set(&patient).waits_for(&inside).priority(9);
        graph.set(&last).waits_for(&outside);
        graph.set(&late).not_before(Duration::from_millis(20));
        std::thread::scope(|scope| {
            let outside = &outside;
            scope.spawn(move || asked.recv().map(|()| outside.set()));
            graph.run(&Pool::new(threads), &()).unwrap();
        });
        assert!(
            late.take().unwrap().0 >= Duration::from_millis(20)
                && patient.take().unwrap().1
                && last.take().unwrap().2
        );
    }
}

#[test]
fn the_rest_of_a_graph_goes_on_around_a_pinned_task_and_subgraphs_mix_in() {
    let (both, total, mut graph) = (Barrier::new(2), &AtomicUsize::new(0), Graph::new());
    let (pinned, other) =
        (graph.add("pinned", |_| (both.wait(), Pool::worker()).1), graph.add("other", |_| _ = both.wait()));
    let adder = graph.then("adder", &other, |(), task| {
        let mut inner = Graph::new();
        let seven = inner.add("seven", |_| 7);
        inner.then("add", &seven, |seven, _| total.fetch_add(*seven, SeqCst));
        task.spawn_graph(inner);
    });
    let after = graph.then("after", &adder, |(), _| total.load(SeqCst));
    graph.set(&pinned).pinned();
    graph.run(&Pool::new(2), &()).unwrap();
    assert_eq!((pinned.take(), after.take()), (Some(0), Some(7)));
}

#[test]
fn a_consumer_starts_while_its_producer_works_and_the_buffer_is_bounded() {
    for threads in [1, 3] {
        let (consumed, mut graph) = (AtomicUsize::new(0), Graph::new());
        let produce = |batch: usize, (): &()| {
            (assert!(batch <= consumed.load(SeqCst) + 5), (batch < 100_000).then_some(batch)).1
        };
        graph.stream("stream", 4, produce, |batch, ()| assert_eq!(consumed.fetch_add(1, SeqCst), batch));
        graph.run(&Pool::new(threads), &()).unwrap();
        assert_eq!(consumed.load(SeqCst), 100_000);
    }
}

#[test]
fn a_chain_of_100_000_tasks_overflows_no_stack() {
    let mut graph = Graph::new();
    let first = graph.add("first", |_| 0);
    let last = (0..100_000).fold(first, |last, _| graph.then("next", &last, |count, _| count + 1));
    (0..2).for_each(|_| graph.run(&Pool::new(2), &()).unwrap());
    assert_eq!(last.take(), Some(100_000));
    assert!(graph.profile().tasks.iter().filter(|task| task.is_critical).count() > 99_000);
}

#[test]
fn running_a_graph_again_allocates_nothing_and_a_cheap_one_stays_on_its_thread() {
    let (mut graph, pool) = (Graph::new(), Pool::new(2));
    let nodes: Vec<_> = (0..20).map(|_| graph.add("cheap", |_| Pool::worker())).collect();
    (0..40).for_each(|_| graph.run(&pool, &()).unwrap());
    let run = |graph: &mut Graph| {
        // Hints stand in for measurements, which a busy machine would disturb.
        nodes.iter().for_each(|node| _ = graph.set(node).cost(Duration::from_nanos(50)));
        graph.run(&pool, &()).unwrap();
        assert!(nodes.iter().all(|node| node.take() == Some(0)));
    };
    assert_eq!(allocation_counter::measure(|| (0..100).for_each(|_| run(&mut graph))).count_total, 0);
    let mut shared = || {
        nodes.iter().for_each(|node| _ = graph.set(node).cost(COSTLY));
        graph.run(&pool, &()).unwrap();
    };
    (0..100).for_each(|_| shared());
    // The channels may still make room for a sleeper, once each.
    assert!(allocation_counter::measure(|| (0..1000).for_each(|_| shared())).count_total <= 4);
}

#[test]
fn map_zip_and_reduce_give_the_same_bits_at_any_thread_count() {
    let items: Vec<_> = (1..300_000).map(|item| 1.0 / f64::from(item)).collect();
    let plain: Vec<_> = items.iter().map(|item| item.sin()).collect();
    let sums = [1, 2, 7].map(Pool::new).map(|pool| {
        assert_eq!(pool.map(&items, |item| item.sin()), plain);
        assert!(
            pool.zip(&items, &plain[..999], |a, b| a - b)
                .into_iter()
                .eq((0..999).map(|at| items[at] - plain[at]))
        );
        assert_eq!(pool.reduce(&items[..0], |item| *item, f64::max), None);
        pool.reduce(&items, |item| item.sin(), |a, b| a + b).unwrap()
    });
    assert!(sums.iter().all(|sum| *sum == sums[0] && (sum - plain.iter().sum::<f64>()).abs() < 1e-9));
}

#[test]
fn the_examples_agree_with_the_plain_algorithm_and_with_themselves() {
    let report =
        alignment::run(flags("--length 700 --block 13 --block 64 --block 9999 --threads 3")).unwrap();
    assert!((430..470).contains(&report.get::<u32>("length").unwrap()));
    let (folder, file) = (tempfile::tempdir().unwrap(), "frame.dot");
    let path = folder.path().join(file);
    let [one, many] = [1, 5].map(|threads| {
        frame_graph::run(flags(&format!("--frames 5 --threads {threads} --dot {}", path.display()))).unwrap()
    });
    assert_eq!(one.get::<f64>("spread").unwrap(), many.get::<f64>("spread").unwrap());
    assert_eq!(desk_examples::schedule::load(&path).unwrap().1.edges().count(), 5);
}
