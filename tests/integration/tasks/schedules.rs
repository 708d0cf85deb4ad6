//! The genetic scheduler against proven optima, and the files that its example reads.

use desk_examples::{flags, schedule};
use desk_game::schedule::{Dag, Schedule, Search};
use desk_game::{Chance, Pool, Random, Report};

use crate::support::needs;

/// Looks only at the result, and shares no code with the scheduler.
fn check(dag: &Dag, schedule: &Schedule, processors: usize) {
    let end = |task| schedule.place(task).1 + dag.cost(task);
    let mut listed = schedule.lists().concat();
    listed.sort_unstable();
    assert!(listed.into_iter().eq(0..dag.tasks()) && schedule.lists().len() <= processors);
    for (processor, list) in schedule.lists().iter().enumerate() {
        assert!(list.iter().all(|&task| schedule.place(task).0 == processor));
        assert!(list.windows(2).all(|pair| end(pair[0]) <= schedule.place(pair[1]).1));
    }
    let mut position = vec![0; dag.tasks()];
    schedule.order().iter().enumerate().for_each(|(at, &task)| position[task] = at);
    for (from, to, cost) in dag.edges() {
        let ((here, _), (there, start)) = (schedule.place(from), schedule.place(to));
        assert!(end(from) + if here == there { 0 } else { cost } <= start && position[from] < position[to]);
    }
    assert_eq!((0..dag.tasks()).map(end).max().unwrap_or(0), schedule.makespan());
}

#[test]
fn on_random_graphs_every_schedule_is_valid_seeded_and_never_gets_worse() {
    for seed in 0..120 {
        let mut random = Random::new(seed);
        let (tasks, density, talk, processors) =
            (random.draw(0..25), random.draw(0.0..0.4), random.draw(1..300), random.draw(1..6));
        let costs: Vec<u64> = (0..tasks).map(|_| random.draw(0..40) * random.draw(0..3)).collect();
        let pairs = (0..tasks).flat_map(|to| (to + 1..tasks).map(move |from| (from, to)));
        let pairs: Vec<_> = pairs.filter(|_| random.draw(Chance(density))).collect();
        let edges = pairs.into_iter().map(|(from, to)| (from, to, random.draw(0..talk) * (seed % 2)));
        let (dag, mut longest) = (Dag::new(costs.clone(), edges).unwrap(), costs.iter().sum());
        let [mut search, mut twin] = [(); 2].map(|()| Search::new(dag.clone(), processors, seed));
        for evaluations in [0, 1, 50, 500] {
            let before = search.evaluations();
            assert_eq!((search.run(evaluations), search.best()), (twin.run(evaluations), twin.best()));
            check(&dag, search.best(), processors);
            assert!(
                (dag.lower_bound(processors)..=longest).contains(&search.best().makespan())
                    && search.evaluations() <= before + evaluations
            );
            longest = search.best().makespan();
        }
    }
}

#[test]
fn the_public_sets_are_solved_to_their_optima_and_never_worse_than_their_baselines() {
    for (set, evaluations, least_optimal, worst_gap) in
        [("stg", 10_000, 231, 1.01), ("comm", 100_000, 57, 1.03)]
    {
        let Some(folder) = needs::data(&format!("task-graphs/{set}")) else { return };
        let [optima, baselines] =
            ["optima.csv", "baselines.csv"].map(|name| std::fs::read_to_string(folder.join(name)).unwrap());
        let cases: Vec<_> = optima.lines().zip(baselines.lines()).skip(1).collect();
        let gaps = Pool::default().map(&cases, |(optimum, baseline)| {
            let [optimum, baseline] = [optimum, baseline].map(|row| row.split(',').collect::<Vec<_>>());
            let ((_, dag), processors, best) = (
                schedule::load(&folder.join(optimum[0])).unwrap(),
                optimum[1].parse().unwrap(),
                optimum[2].parse().unwrap(),
            );
            let mut search = Search::new(dag.clone(), processors, 0);
            // It would find nothing shorter, so stopping at the optimum only saves time.
            while search.evaluations() < evaluations && search.best().makespan() > best {
                search.run(500.min(evaluations - search.evaluations()));
            }
            check(&dag, search.best(), processors);
            assert!(
                optimum[..2] == baseline[..2]
                    && baseline[2..].iter().all(|listed| search.best().makespan() <= listed.parse().unwrap())
            );
            search.best().makespan() as f64 / best as f64
        });
        let optimal = gaps.iter().filter(|&&gap| gap == 1.0).count();
        println!(
            "{set}: optimal on {optimal} of {}, worst {}",
            gaps.len(),
            gaps.iter().copied().fold(1.0, f64::max)
        );
        assert!(
            optimal >= least_optimal && gaps.iter().all(|gap| (1.0..=worst_gap).contains(gap)),
            "{set}: {optimal}, {gaps:?}"
        );
    }
}

fn solve(text: &str) -> Result<(Report, String), String> {
    let folder = tempfile::tempdir().unwrap();
    let [file, chart] = ["graph.txt", "chart.svg"].map(|name| folder.path().join(name));
    std::fs::write(&file, text).unwrap();
    let report =
        schedule::run(flags(&format!("{} --evaluations 200 --gantt {}", file.display(), chart.display())));
    report.map(|report| (report, std::fs::read_to_string(chart).unwrap())).map_err(|error| error.to_string())
}

pub const LOOSE: &str = "\u{feff}/* a */ STRICT DiGraph \"g\" {\r\n rankdir=LR; node [shape=box, WEIGHT=\"2.0\"] // b\r\n# c\r\n a; b [label=<<b>x</b>>][Weight=5]\r\n edge [weight=1]; a:e -> {b \"c\"} -> \"<d>\" + \" & \\\"é\\\"\"\r\n subgraph s { c [weight=4] } }";
pub const STG: &str = "# note\n2\n0 0 0\n1 3 1 0\n\n2\t4 1\n 0\n3 0 2 1 2 # end";

#[test]
fn dot_and_stg_read_as_people_write_them_and_names_stay_text() {
    let (report, chart) = solve(LOOSE).unwrap();
    assert_eq!([report.get("makespan"), report.get("lower_bound")], [Some(10), Some(9)]);
    assert!(
        report.to_json().contains(r#""name":"<d> & \"é\"""#)
            && chart.contains("&lt;d&gt; &amp; \"é\"")
            && chart.contains("lower bound 9")
    );
    assert_eq!(solve(STG).unwrap().0.get("makespan"), Some(4));
}

#[test]
fn a_bad_graph_is_refused_with_its_line() {
    for (text, words) in [
        ("", "no graph"),
        ("graph { a -- b }", "line 1: `--`"),
        ("digraph {\na [weight=1]\na -> b }", "line 3: the task `b` has no weight"),
        ("digraph {\na [weight=-1] }", "line 2: the weight `-1`"),
        ("digraph {\na [weight=1.5] }", "scale fractions"),
        (
            "digraph { node [weight=1]\na -> b -> c\nc -> a }",
            "line 3: these tasks wait for each other in a cycle: a -> b -> c -> a",
        ),
        ("digraph {\n\"a }", "line 2: this quotation"),
        ("digraph { a [weight=18446744073709551615] }", "2^62"),
        (&format!("digraph {}", "{".repeat(100_000)), "100 deep"),
        ("99999999999", "at most 1000000"),
        ("1\n0 0 0\n1 1 1 7", "line 3: a predecessor is 7"),
        ("1\n0 0 0\n1 1 0", "line 3: the file ends"),
    ] {
        let error = solve(text).unwrap_err();
        assert!(error.contains("graph.txt") && error.contains(words), "{error}");
    }
    let mut random = Random::new(1);
    let solved = (0..600).filter(|round| {
        let mut letters: Vec<_> = [LOOSE, STG][round % 2].chars().collect();
        let [at, from] = [(); 2].map(|()| random.draw(0..letters.len()));
        letters[at] = letters[from];
        solve(&letters.into_iter().collect::<String>()).is_ok()
    });
    assert!((50..550).contains(&solved.count()));
}
