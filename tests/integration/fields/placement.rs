//! Work that can run on either processor: a job of its own, and tasks in a graph.

use std::cell::Cell;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use desk_game::schedule::{Dag, Schedule, Search};
use desk_game::tasks::Graph;
use desk_game::{Backend, Chance, Placed, Pool, Portable, Random};

/// A job on a fake clock. Its GPU takes 200 µs to start, and is then 20 times as fast as its CPU.
struct Modelled {
    clock: Instant,
    noise: Random,
    /// The processor that holds the job's state, which is its count of runs.
    state_on: Backend,
    runs: u32,
    /// How many times slower than usual the GPU is. NaN stands for a GPU that is lost.
    gpu_load: Cell<f64>,
}

impl Portable for Modelled {
    type Input = f64;
    type Output = Backend;
    type Error = &'static str;

    fn size(&self, size: &f64) -> f64 {
        *size
    }

    fn run(&mut self, on: Backend, size: &f64) -> Result<Backend, Self::Error> {
        assert_eq!(on, self.state_on);
        let micros = if on == Backend::Cpu { *size } else { (200.0 + size / 20.0) * self.gpu_load.get() };
        let seconds = 1e-6 * micros * self.noise.draw(0.9..1.1);
        self.clock += Duration::try_from_secs_f64(seconds).or(Err("lost"))?;
        self.runs += 1;
        Ok(on)
    }

    fn move_to(&mut self, backend: Backend) -> Result<(), Self::Error> {
        self.state_on = backend;
        self.clock += Duration::from_micros(50);
        Ok(())
    }

    fn now(&self) -> Instant {
        self.clock
    }
}

#[test]
fn a_job_follows_size_and_load_with_its_state_and_does_not_flap() {
    let mut job = Placed::new(Modelled {
        clock: Instant::now(),
        noise: Random::new(1),
        state_on: Backend::Cpu,
        runs: 0,
        gpu_load: Cell::new(1.0),
    });
    // At a size of 210 the two cost the same, so the job stays where it was.
    for (size, load, home) in [
        (50.0, 1.0, Backend::Cpu),
        (210.0, 1.0, Backend::Cpu),
        (5000.0, 1.0, Backend::Gpu),
        (210.0, 1.0, Backend::Gpu),
        (5000.0, 30.0, Backend::Cpu),
        (5000.0, 1.0, Backend::Gpu),
        (5000.0, f64::NAN, Backend::Cpu),
    ] {
        job.job().gpu_load.set(load);
        let runs_before = job.job().runs;
        let mut moves = 0;
        let mut late_runs_away = 0;
        for run in 0..30_000 {
            let home_before = job.backend();
            let ran_on = job.run(&size).unwrap();
            assert_eq!(job.job().runs, runs_before + run + 1);
            moves += u32::from(job.backend() != home_before);
            late_runs_away += u32::from(run >= 15_000 && ran_on != home);
        }
        assert_eq!(job.backend(), home, "{size} x {load}");
        assert!(moves <= 1, "{size} x {load}: {moves} moves");
        assert!(late_runs_away < 150, "{size} x {load}: {late_runs_away} runs away");
    }
    assert_eq!(job.failure(), Some(&"lost"));
}

#[test]
fn the_scheduler_uses_the_gpu_only_where_it_pays_for_its_transfers() {
    for (transfer, makespan, on_gpu) in [(5, 40, &[1][..]), (60, 120, &[])] {
        let dag = Dag::new(vec![10, 100, 10], [(0, 1, 0), (1, 2, 0)]).unwrap();
        let dag = dag.with_gpu(|task| ((task == 1).then_some(10), transfer)).unwrap();
        let mut search = Search::new(dag, 2, 0);
        search.run(500);
        assert_eq!(search.best().makespan(), makespan);
        assert_eq!(search.best().gpu_list(), on_gpu);
    }
}

/// A task's cost on the GPU, if it can run there, and the cost of moving its result between the processors.
#[derive(Clone, Copy)]
struct GpuForm {
    cost: Option<u64>,
    transfer: u64,
}

fn assert_valid(schedule: &Schedule, dag: &Dag, forms: &[GpuForm], processors: usize) {
    let processor = |task| schedule.place(task).0;
    let start = |task| schedule.place(task).1;
    let is_on_gpu = |task| processor(task) == Schedule::GPU;
    let end =
        |task: usize| start(task) + if is_on_gpu(task) { forms[task].cost.unwrap() } else { dag.cost(task) };

    assert!(schedule.lists().len() <= processors);
    let mut lists = schedule.lists().to_vec();
    lists.push(schedule.gpu_list().to_vec());
    assert_eq!(lists.concat().len(), forms.len());
    for &[earlier, later] in lists.iter().flat_map(|list| list.array_windows()) {
        assert!(end(earlier) <= start(later));
    }
    for (from, to, cost) in dag.edges() {
        let message = if processor(from) == processor(to) { 0 } else { cost };
        let transfer = if is_on_gpu(from) == is_on_gpu(to) { 0 } else { forms[from].transfer };
        assert!(end(from) + message + transfer <= start(to));
    }
    assert_eq!((0..forms.len()).map(end).max(), Some(schedule.makespan()));
    assert!(schedule.makespan() >= dag.lower_bound(processors));
}

#[test]
fn on_random_graphs_with_a_gpu_every_schedule_is_valid() {
    let mut tasks_on_gpu = 0;
    for seed in 0..100 {
        let mut random = Random::new(seed);
        let tasks = random.draw(1..20);
        let processors = random.draw(1..4);
        let mut forms = Vec::new();
        for _ in 0..tasks {
            let cost = Some(random.draw(0..30)).filter(|cost| cost % 2 == 0);
            forms.push(GpuForm { cost, transfer: random.draw(0..20) });
        }
        let pairs = (0..tasks).flat_map(|to| (0..to).map(move |from| (from, to, seed % 3)));
        let edges: Vec<_> = pairs.filter(|_| random.draw(Chance(0.2))).collect();
        let dag = Dag::new((0..tasks).map(|_| random.draw(0..60)).collect(), edges).unwrap();
        let dag = dag.with_gpu(|task| (forms[task].cost, forms[task].transfer)).unwrap();

        let mut search = Search::new(dag.clone(), processors, seed);
        search.run(300);
        assert_valid(search.best(), &dag, &forms, processors);
        tasks_on_gpu += search.best().gpu_list().len();
    }
    assert!(tasks_on_gpu > 100);
}

#[test]
fn a_gpu_form_overlaps_the_work_of_every_thread() {
    for threads in [1, 2] {
        // Nothing passes this barrier unless the GPU form and every thread are at work at once.
        let all = Barrier::new(threads + 1);
        let mut graph = Graph::<()>::new();
        let first = graph.add("first", |task| task.is_on_gpu());
        let wave = graph.then("wave", &first, |first, task| {
            all.wait();
            [*first, task.is_on_gpu()]
        });
        let last = graph.then("last", &wave, |wave, task| (*wave, task.is_on_gpu()));
        graph
            .set(&wave)
            .cost(Duration::from_secs(3600))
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
    for is_on_gpu in [false, true] {
        graph.run(&Pool::new(2), &()).unwrap();
        assert_eq!(either.take(), Some(is_on_gpu));
    }
}
