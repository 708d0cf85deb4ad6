//! Work that can run on either processor: a job of its own, and tasks in a graph.

use std::cell::Cell;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use desk_game::schedule::{Dag, Schedule, Search};
use desk_game::tasks::Graph;
use desk_game::{Backend, Chance, Placed, Pool, Portable, Random};

/// Counts its runs in state that has to follow it. The GPU takes 200 µs to start, and is 20 times as fast.
struct Modelled {
    clock: Instant,
    noise: Random,
    state: (Backend, u32),
    gpu_load: Cell<f64>,
}

impl Portable for Modelled {
    type Input = f64;
    type Output = (Backend, u32);
    type Error = &'static str;

    fn size(&self, size: &f64) -> f64 {
        *size
    }

    fn run(&mut self, on: Backend, size: &f64) -> Result<Self::Output, Self::Error> {
        assert_eq!(on, self.state.0);
        let micros = if on == Backend::Cpu { *size } else { (200.0 + size / 20.0) * self.gpu_load.get() };
        self.clock +=
            Duration::try_from_secs_f64(1e-6 * micros * self.noise.draw(0.9..1.1)).or(Err("lost"))?;
        self.state.1 += 1;
        Ok(self.state)
    }

    fn move_to(&mut self, backend: Backend) -> Result<(), Self::Error> {
        (self.state.0, self.clock) = (backend, self.clock + Duration::from_micros(50));
        Ok(())
    }

    fn now(&self) -> Instant {
        self.clock
    }
}

#[test]
fn a_job_follows_size_and_load_with_its_state_and_does_not_flap() {
    let (clock, noise, state, gpu_load) = (Instant::now(), Random::new(1), (Backend::Cpu, 0), Cell::new(1.0));
    let (mut job, mut count) = (Placed::new(Modelled { clock, noise, state, gpu_load }), 0);
    let (cpu, gpu) = (Backend::Cpu, Backend::Gpu);
    // At 210 the two cost the same, so it stays where it was.
    for (size, load, home) in [
        (50.0, 1.0, cpu),
        (210.0, 1.0, cpu),
        (5000.0, 1.0, gpu),
        (210.0, 1.0, gpu),
        (5000.0, 30.0, cpu),
        (5000.0, 1.0, gpu),
        (5000.0, f64::NAN, cpu),
    ] {
        job.job().gpu_load.set(load);
        let (mut moves, mut away) = (0, 0);
        for run in 0..30_000 {
            let (before, (on, counted)) = (job.backend(), job.run(&size).unwrap());
            count += 1;
            assert_eq!(counted, count);
            (moves, away) =
                (moves + u32::from(job.backend() != before), away + u32::from(run >= 15_000 && on != home));
        }
        assert!(
            job.backend() == home && moves <= 1 && away < 150,
            "{size} x {load}: {moves} moves, {away} away"
        );
    }
    assert_eq!(job.failure(), Some(&"lost"));
}

#[test]
fn the_scheduler_uses_the_gpu_only_where_it_pays_for_its_transfers() {
    for (transfer, makespan, on_gpu) in [(5, 40, &[1][..]), (60, 120, &[])] {
        let dag = Dag::new(vec![10, 100, 10], [(0, 1, 0), (1, 2, 0)]).unwrap();
        let mut search =
            Search::new(dag.with_gpu(|task| ((task == 1).then_some(10), transfer)).unwrap(), 2, 0);
        search.run(500);
        assert_eq!((search.best().makespan(), search.best().gpu_list()), (makespan, on_gpu));
    }
}

#[test]
fn on_random_graphs_with_a_gpu_every_schedule_is_valid() {
    let mut used = 0;
    for seed in 0..100 {
        let mut random = Random::new(seed);
        let (tasks, processors) = (random.draw(1..20), random.draw(1..4));
        let forms: Vec<_> = (0..tasks)
            .map(|_| (Some(random.draw(0..30)).filter(|cost| cost % 2 == 0), random.draw(0..20)))
            .collect();
        let pairs = (0..tasks).flat_map(|to| (0..to).map(move |from| (from, to, seed % 3)));
        let edges: Vec<_> = pairs.filter(|_| random.draw(Chance(0.2))).collect();
        let dag = Dag::new((0..tasks).map(|_| random.draw(0..60)).collect(), edges).unwrap();
        let dag = dag.with_gpu(|task| forms[task]).unwrap();
        let mut search = Search::new(dag.clone(), processors, seed);
        search.run(300);
        let best = search.best();
        let is_on_gpu = |task| best.place(task).0 == Schedule::GPU;
        let end = |task: usize| {
            best.place(task).1 + if is_on_gpu(task) { forms[task].0.unwrap() } else { dag.cost(task) }
        };
        let lists = [best.lists(), &[best.gpu_list().to_vec()]].concat();
        assert!(lists.concat().len() == tasks && best.lists().len() <= processors);
        assert!(
            lists.iter().flat_map(|list| list.windows(2)).all(|pair| end(pair[0]) <= best.place(pair[1]).1)
        );
        for (from, to, cost) in dag.edges() {
            let wait = cost * u64::from(best.place(from).0 != best.place(to).0)
                + forms[from].1 * u64::from(is_on_gpu(from) != is_on_gpu(to));
            assert!(end(from) + wait <= best.place(to).1);
        }
        assert!(
            (0..tasks).map(end).max() == Some(best.makespan())
                && best.makespan() >= dag.lower_bound(processors)
        );
        used += best.gpu_list().len();
    }
    assert!(used > 100);
}

#[test]
fn a_gpu_form_overlaps_the_work_of_every_thread() {
    for threads in [1, 2] {
        let all = Barrier::new(threads + 1);
        let (mut graph, hour) = (Graph::<()>::new(), Duration::from_secs(3600));
        let first = graph.add("first", |task| task.is_on_gpu());
        let wave = graph.then("wave", &first, |first, task| (all.wait(), [*first, task.is_on_gpu()]).1);
        let last = graph.then("last", &wave, |wave, task| (*wave, task.is_on_gpu()));
        graph
            .set(&wave)
            .cost(hour)
            .gpu_form(Some(Duration::from_millis(1)))
            .transfer(Duration::from_micros(9));
        for _ in 0..threads {
            let other = graph.add("other", |_| _ = all.wait());
            graph.set(&other).after(&first);
        }
        graph.run(&Pool::new(threads), &()).unwrap();
        assert_eq!(last.take(), Some(([false, true], false)));
        assert!(graph.profile().tasks.iter().all(|task| task.is_on_gpu == (task.name == "wave")));
    }
}

#[test]
fn with_no_hints_each_form_is_measured_first() {
    let mut graph = Graph::<()>::new();
    let either = graph.add("either", |task| task.is_on_gpu());
    graph.set(&either).gpu_form(None);
    assert_eq!(
        [(); 2].map(|()| graph.run(&Pool::new(2), &()).map(|()| either.take())),
        [Ok(Some(false)), Ok(Some(true))]
    );
}
