//! Replications and sweeps that are spread over ranks, against those of one process.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use desk_core::ranks::Ranks;
use desk_core::stats::{Precision, Replications, Tally};
use desk_core::{Error, Pool, Random, Time};
use serde::Serialize;

use crate::colony::{self, Quirk};
use crate::equality::plain;
use crate::launch::on_ranks;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Dice {
    sides: u32,
}

pub const SCENARIOS: [Dice; 3] = [Dice { sides: 4 }, Dice { sides: 6 }, Dice { sides: 20 }];

pub fn roll(dice: &Dice, seed: u64) -> Result<[(&'static str, f64); 2], Error> {
    let mut random = Random::new(seed);
    let total: f64 = (0..10).map(|_| random.draw(0.0..f64::from(dice.sides))).sum();
    Ok([("total", total), ("luck", random.draw(0.0..1.0))])
}

pub fn replications(count: u32, threads: usize) -> Replications {
    Replications::new(count).seed(5).pool(Pool::new(threads))
}

fn seeds(count: u32) -> Vec<u64> {
    replications(count, 1).map(Ok::<_, Error>).unwrap()
}

#[test]
fn every_form_of_experiment_gives_the_table_of_one_process() {
    on_ranks(&[1, 2, 3, 5], |ranks, folder| {
        let spread = |count| replications(count, 1 + ranks.rank() % 3).spread(ranks);
        let expected = replications(20, 1).sweep(SCENARIOS, roll).unwrap();
        let sweep = spread(20).sweep(SCENARIOS, roll).unwrap();
        let [ours, theirs] =
            ["spread", "plain"].map(|name| folder.join(format!("{name}-{}.csv", ranks.rank())));
        sweep.write_csv(&ours).unwrap();
        expected.write_csv(&theirs).unwrap();
        assert_eq!(fs::read_to_string(ours).unwrap(), fs::read_to_string(theirs).unwrap());

        let precision = Precision::relative("total", 0.05);
        let expected = replications(2, 1).sweep_until(&precision, SCENARIOS, roll).unwrap();
        assert!(expected.iter().all(|(_, outcomes)| outcomes.replications() > 20));
        assert_eq!(spread(2).sweep_until(&precision, SCENARIOS, roll), Ok(expected));
        let model = |seed| roll(&SCENARIOS[0], seed);
        assert_eq!(spread(2).run_until(&precision, model), replications(2, 1).run_until(&precision, model));
        assert_eq!(spread(0).run(model), replications(0, 1).run(model));

        let tally_of_colony = |seed| -> Result<Tally, Error> {
            let mut world = colony::build(plain().seed(seed), Quirk::None)?;
            world.advance_to(Time::from_millis(40))?;
            Ok(world.tally("tiredness").unwrap().clone())
        };
        assert_eq!(spread(4).map(tally_of_colony), replications(4, 1).map(tally_of_colony));
    });
}

/// Waits until `folder` has `count` files.
pub fn wait_for_files(folder: &Path, count: usize) {
    let is_complete = (0..60_000).any(|_| {
        std::thread::sleep(Duration::from_millis(1));
        fs::read_dir(folder).unwrap().count() >= count
    });
    assert!(is_complete, "the other runs never started");
}

#[test]
fn runs_go_to_every_thread_of_every_rank_as_it_comes_free() {
    on_ranks(&[3], |ranks, folder| {
        let seeds = seeds(40);
        let model = |seed: u64| {
            fs::write(folder.join(seed.to_string()), "")?;
            // The first runs end only when all six threads have one, and the very first only when all have begun.
            let index = seeds.iter().position(|&known| known == seed).unwrap();
            wait_for_files(folder, if index == 0 { seeds.len() } else { 6 });
            Ok::<_, std::io::Error>(ranks.rank())
        };
        let workers = replications(40, 2).spread(ranks).map(model).unwrap();
        let mut first_workers = workers[..6].to_vec();
        first_workers.sort_unstable();
        assert_eq!(first_workers, [0, 0, 1, 1, 2, 2]);
    });
}

#[test]
fn the_first_failure_in_order_is_the_error_of_every_rank() {
    on_ranks(&[1, 3], |ranks, _| {
        let seeds = seeds(30);
        let spread = || replications(30, 2).spread(ranks);
        let failing_world = |seed| {
            let quirk = if seeds[..7].contains(&seed) { Quirk::None } else { Quirk::SendsEarly };
            let mut world = colony::build(plain().seed(seed), quirk)?;
            world.advance_to(Time::from_millis(60))
        };
        let expected = replications(30, 1).map(failing_world).unwrap_err();
        assert_eq!(spread().map(failing_world), Err(expected));

        let own_error =
            |seed| if seeds[..9].contains(&seed) { Ok(()) } else { Err(format!("no luck for {seed}")) };
        assert_eq!(spread().map(own_error).unwrap_err().to_string(), format!("no luck for {}", seeds[9]));
        let panicking = |seed| if seed == seeds[4] { panic!("on purpose") } else { Ok::<_, Error>(()) };
        let text = spread().map(panicking).unwrap_err().to_string();
        assert_eq!(text, format!("the run with seed {} panicked: on purpose", seeds[4]));
    });
}

#[test]
fn ranks_with_different_experiments_are_refused() {
    on_ranks(&[2], |ranks, _| {
        let other_seed = Replications::new(3).seed(ranks.rank() as u64).spread(ranks).sweep(SCENARIOS, roll);
        let other_scenario =
            Replications::new(3).spread(ranks).sweep([SCENARIOS[ranks.rank()].clone()], roll);
        for outcome in [other_seed, other_scenario] {
            assert!(
                outcome.unwrap_err().to_string().contains("ranks 0 and 1 have different seeds, scenarios")
            );
        }
    });
}

/// Sweeps with a kept file, checks the table, and returns how many runs were done on all ranks.
pub fn runs_to_finish(ranks: &Ranks, path: &Path, count: u32, scenarios: &[Dice]) -> usize {
    let runs = AtomicUsize::new(0);
    let sweep = replications(count, 2).spread(ranks).keep(path, &"ten rolls").sweep(
        scenarios.to_vec(),
        |dice, seed| {
            runs.fetch_add(1, Relaxed);
            roll(dice, seed)
        },
    );
    assert_eq!(sweep, replications(count, 1).sweep(scenarios.to_vec(), roll));
    ranks.gather(&runs.into_inner()).unwrap().into_iter().sum()
}

#[test]
fn kept_runs_are_not_done_again() {
    on_ranks(&[3], |ranks, folder| {
        let path = folder.join("runs");
        assert_eq!(runs_to_finish(ranks, &path, 10, &SCENARIOS[1..]), 20);
        assert_eq!(runs_to_finish(ranks, &path, 10, &SCENARIOS[1..]), 0);
        assert_eq!(runs_to_finish(ranks, &path, 12, &SCENARIOS), 36 - 20);

        let other_settings =
            replications(1, 1).spread(ranks).keep(&path, &"nine rolls").sweep(SCENARIOS, roll);
        assert!(other_settings.unwrap_err().to_string().contains("made with other settings"));
        assert_eq!(runs_to_finish(ranks, &path, 12, &SCENARIOS), 0);
    });
}

#[test]
fn a_kept_file_that_is_cut_anywhere_loses_only_the_runs_after_the_cut() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("runs");
    let alone = Ranks::alone();
    assert_eq!(runs_to_finish(&alone, &path, 1, &SCENARIOS), 3);
    let whole = fs::read(&path).unwrap();
    let runs_after_cut = |length: usize| {
        fs::write(&path, &whole[..length]).unwrap();
        let runs = runs_to_finish(&alone, &path, 1, &SCENARIOS);
        assert_eq!(runs_to_finish(&alone, &path, 1, &SCENARIOS), 0, "cut at {length}");
        runs
    };
    let mut runs: Vec<_> = (0..=whole.len()).map(runs_after_cut).collect();
    runs.dedup();
    assert_eq!(runs, [3, 2, 1, 0]);
}

#[test]
fn a_kept_file_that_is_foreign_damaged_or_in_use_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("runs");
    let alone = Ranks::alone();
    let kept = || replications(1, 1).spread(&alone).keep(&path, &"ten rolls");
    let nested = kept().map(|_| kept().map(Ok::<_, Error>));
    assert!(nested.unwrap_err().to_string().contains("another job is using it"));

    runs_to_finish(&alone, &path, 5, &SCENARIOS);
    let mut damaged = fs::read(&path).unwrap();
    damaged[200] ^= 1;
    let save = plain().build().unwrap().save().unwrap().to_bytes().unwrap();
    let files =
        [(damaged, "damaged"), (save, "it is a save"), (b"a,b\n1,2\n".to_vec(), "not a DESK file of runs")];
    for (bytes, words) in files {
        fs::write(&path, &bytes).unwrap();
        let text = kept().sweep(SCENARIOS, roll).unwrap_err().to_string();
        assert!(text.contains(words), "{text}");
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}
