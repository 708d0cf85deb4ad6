//! The genetic scheduler, against an independent checker and against proven optima.

use std::path::Path;

use desk_all_examples::schedule;
use desk_game::schedule::{Dag, Schedule, Search};
use desk_game::{Chance, Pool, Random};

use crate::support::needs;

/// Checks that a schedule is valid. It looks only at the result, and shares no code with the scheduler.
fn check(dag: &Dag, schedule: &Schedule, processors: usize) {
    let processor = |task| schedule.place(task).0;
    let start = |task| schedule.place(task).1;
    let end = |task| start(task) + dag.cost(task);

    let mut listed = schedule.lists().concat();
    listed.sort_unstable();
    assert!(listed.into_iter().eq(0..dag.tasks()));
    assert!(schedule.lists().len() <= processors);
    for (number, list) in schedule.lists().iter().enumerate() {
        assert!(list.iter().all(|&task| processor(task) == number));
        assert!(list.windows(2).all(|pair| end(pair[0]) <= start(pair[1])));
    }

    let mut position = vec![0; dag.tasks()];
    for (at, &task) in schedule.order().iter().enumerate() {
        position[task] = at;
    }
    for (from, to, cost) in dag.edges() {
        let delay = if processor(from) == processor(to) { 0 } else { cost };
        assert!(end(from) + delay <= start(to));
        assert!(position[from] < position[to]);
    }
    assert_eq!((0..dag.tasks()).map(end).max().unwrap_or(0), schedule.makespan());
}

/// About a third of the tasks cost nothing.
fn random_dag(random: &mut Random, edges_cost: bool) -> Dag {
    let tasks = random.draw(0..25);
    let density = random.draw(0.0..0.4);
    let edge_costs = if edges_cost { 0..random.draw(1..300) } else { 0..1 };
    let costs = (0..tasks).map(|_| random.draw(0..40_u64) * random.draw(0..3_u64)).collect();
    let mut edges = Vec::new();
    for to in 0..tasks {
        for from in to + 1..tasks {
            if random.draw(Chance(density)) {
                edges.push((from, to, random.draw(edge_costs.clone())));
            }
        }
    }
    Dag::new(costs, edges).unwrap()
}

#[test]
fn on_random_graphs_every_schedule_is_valid_seeded_and_never_gets_worse() {
    for seed in 0..120 {
        let mut random = Random::new(seed);
        let dag = random_dag(&mut random, seed % 2 == 1);
        let processors = random.draw(1..6);
        let mut search = Search::new(dag.clone(), processors, seed);
        let mut twin = Search::new(dag.clone(), processors, seed);
        let mut longest = (0..dag.tasks()).map(|task| dag.cost(task)).sum();
        for evaluations in [0, 1, 50, 500] {
            let before = search.evaluations();
            assert_eq!(search.run(evaluations), twin.run(evaluations));
            assert_eq!(search.best(), twin.best());
            assert!(search.evaluations() <= before + evaluations);
            check(&dag, search.best(), processors);
            assert!((dag.lower_bound(processors)..=longest).contains(&search.best().makespan()));
            longest = search.best().makespan();
        }
    }
}

/// Solves one published case, and gives the makespan over the optimum. Both rows start with the file's name
/// and the number of processors. Then one has the optimum, and the other the makespans of simple schedulers.
fn gap(folder: &Path, optimum_row: &str, baseline_row: &str, evaluations: u64) -> f64 {
    let optimum_row: Vec<_> = optimum_row.split(',').collect();
    let baseline_row: Vec<_> = baseline_row.split(',').collect();
    assert_eq!(optimum_row[..2], baseline_row[..2]);
    let (_, dag) = schedule::load(&folder.join(optimum_row[0])).unwrap();
    let processors = optimum_row[1].parse().unwrap();
    let optimum = optimum_row[2].parse().unwrap();

    let mut search = Search::new(dag.clone(), processors, 0);
    // The search would find nothing shorter, so stopping at the optimum only saves time.
    while search.evaluations() < evaluations && search.best().makespan() > optimum {
        search.run(500.min(evaluations - search.evaluations()));
    }
    check(&dag, search.best(), processors);
    let makespan = search.best().makespan();
    for baseline in &baseline_row[2..] {
        assert!(makespan <= baseline.parse().unwrap(), "{}", optimum_row[0]);
    }
    makespan as f64 / optimum as f64
}

#[test]
fn the_public_sets_are_solved_to_their_optima_and_never_worse_than_their_baselines() {
    for (set, evaluations, least_optimal, worst_gap) in
        [("stg", 10_000, 231, 1.01), ("comm", 100_000, 57, 1.03)]
    {
        let Some(folder) = needs::data(&format!("task-graphs/{set}")) else { return };
        let optima = std::fs::read_to_string(folder.join("optima.csv")).unwrap();
        let baselines = std::fs::read_to_string(folder.join("baselines.csv")).unwrap();
        let cases: Vec<_> = optima.lines().zip(baselines.lines()).skip(1).collect();
        let gaps =
            Pool::default().map(&cases, |(optimum, baseline)| gap(&folder, optimum, baseline, evaluations));

        let optimal = gaps.iter().filter(|&&gap| gap == 1.0).count();
        let worst = gaps.iter().copied().fold(1.0, f64::max);
        println!("{set}: optimal on {optimal} of {}, worst {worst}", gaps.len());
        assert!(optimal >= least_optimal, "{set}: {optimal}");
        assert!(gaps.iter().all(|gap| (1.0..=worst_gap).contains(gap)), "{set}: {gaps:?}");
    }
}
