//! The bank, the machine shop and the filling station, against what their twins in SimPy gave.

use std::collections::BTreeMap;

use desk_core::stats::{Interval, Replications};
use desk_tests::models::{BANK, Model, SHOP, SIMPY_MEANS, STATION};
use serde::Deserialize;

const MODELS: [Model; 3] = [BANK, SHOP, STATION];

#[derive(Deserialize)]
struct TwinRuns {
    minutes: f64,
    means: BTreeMap<String, Vec<f64>>,
}

#[test]
fn each_model_agrees_with_its_twin_within_their_intervals() {
    let twins: BTreeMap<String, TwinRuns> = serde_json::from_str(SIMPY_MEANS).unwrap();
    for model in MODELS {
        let twin = &twins[model.name];
        let outcomes = Replications::new(20).run(|seed| (model.run)(seed, twin.minutes)).unwrap();
        assert!(outcomes.names().into_iter().eq(twin.means.keys()));
        for (name, means) in &twin.means {
            let ours = outcomes.interval(name, 0.99).unwrap();
            let theirs = Interval::of(means.iter().copied(), 0.99).unwrap();
            let half_width_of_difference = ours.half_width.hypot(theirs.half_width);
            let report = format!("{}, {name}: {ours} against {theirs}", model.name);
            assert!((ours.mean - theirs.mean).abs() <= half_width_of_difference, "{report}");
            assert!(half_width_of_difference < 0.12 * theirs.mean, "{report}");
        }
    }
}

#[test]
fn each_model_has_at_most_one_and_a_half_times_the_lines_of_its_twin() {
    let code_lines = |source: &str, comment: &str| {
        source.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(comment)).count()
    };
    for model in MODELS {
        let ours = code_lines(model.rust, "//");
        let theirs = code_lines(model.python, "#");
        assert!(2 * ours <= 3 * theirs, "{}: {ours} lines against {theirs}", model.name);
    }
}
