//! The runner's flags in pairs, over every game among the examples.
//!
//! The oracle is the same game run with no flags but its seed and its length. A few pairs are tried for each
//! game; `DESK_SEEDS=200` tries them all.

use desk_game::Random;
use desk_game::draw::Image;
use serde_json::Value;

use super::process::Example;
use crate::support::needs;

const FLAGS: [&str; 18] = [
    "--realtime",
    "--seconds 0.4",
    "--seed 5",
    "--threads 1",
    "--loop sync",
    "--loop async",
    "--refresh 23",
    "--adapt on",
    "--policy band",
    "--power 0.02",
    "--screenshot new.png",
    "--record new.journal",
    "--replay old.journal",
    "--save new.save",
    "--load old.save",
    "--trace new.json",
    "--check-determinism",
    "--strict",
];

/// The length of a run, unless it has the shorter `--seconds` above.
const SECONDS: f64 = 0.6;
/// How far a new save is played on.
const LATER: f64 = 0.8;

fn name_of(flag: &str) -> &str {
    flag.split(' ').next().unwrap()
}

fn all_pairs() -> Vec<[&'static str; 2]> {
    let mut pairs = Vec::new();
    for (index, first) in FLAGS.into_iter().enumerate() {
        let others = FLAGS[index + 1..].iter().filter(|second| name_of(second) != name_of(first));
        pairs.extend(others.map(|&second| [first, second]));
    }
    pairs
}

struct Trial {
    example: Example,
    /// The reports of plain runs, by their flags.
    plain_runs: std::collections::BTreeMap<String, Value>,
}

impl Trial {
    fn plain(&mut self, seed: u64, seconds: f64) -> Value {
        let flags = format!("--seed {seed} --seconds {seconds}");
        self.plain_runs.entry(flags).or_insert_with_key(|flags| self.example.run(flags)).clone()
    }

    fn check(&mut self, pair: [&str; 2]) {
        let has = |name: &str| pair.iter().any(|flag| name_of(flag) == name);
        let mut flags = pair.join(" ");
        let seconds = if has("--seconds") { 0.4 } else { SECONDS };
        if !has("--seconds") {
            flags += &format!(" --seconds {SECONDS}");
        }
        // A file brings its own seed.
        let seed = if has("--seed") && !has("--load") && !has("--replay") { 5 } else { 0 };
        let plain = self.plain(seed, seconds);
        eprintln!("trying {flags}");

        if has("--load") && has("--replay") {
            assert!(self.example.refusal(&flags).contains("cannot be used with"));
            return;
        }
        if has("--strict") && plain["unhandled"] != 0 {
            assert!(self.example.refusal(&flags).contains("has no handler"));
            return;
        }
        let report = self.example.run(&flags);
        assert_eq!(report["sim_seconds"], seconds);
        // Only the governor may change a run, and it does not steer a replay.
        let is_steered = has("--adapt") && !has("--replay");
        if !is_steered {
            assert_eq!(report["digest"], plain["digest"]);
        }

        if has("--record") {
            assert_eq!(self.example.digest("--replay new.journal"), report["digest"]);
        }
        if has("--save") {
            assert_eq!(
                self.example.digest(&format!("--load new.save --seconds {seconds}")),
                report["digest"]
            );
            if !is_steered {
                let later = self.plain(seed, LATER);
                assert_eq!(
                    self.example.digest(&format!("--load new.save --seconds {LATER}")),
                    later["digest"]
                );
            }
        }
        if has("--screenshot") {
            assert_eq!(Image::load(self.example.path("new.png")).unwrap().width(), 1280);
        }
        if has("--trace") {
            let trace: Value =
                serde_json::from_slice(&std::fs::read(self.example.path("new.json")).unwrap()).unwrap();
            assert!(trace.is_object() || trace.is_array());
        }
        for name in self.example.files().iter().filter(|name| name.starts_with("new.")) {
            std::fs::remove_file(self.example.path(name)).unwrap();
        }
    }
}

/// Each game has a seed of its own, so that a quick run tries other pairs with each.
fn check_pairs(name: &'static str, own_flags: &'static str, seed: u64) {
    let example = Example::new(name, own_flags);
    example.run(&format!("--seconds {SECONDS} --record old.journal"));
    example.run("--seconds 0.2 --save old.save");
    let mut trial = Trial { example, plain_runs: Default::default() };

    let mut random = Random::new(seed);
    let mut pairs = all_pairs();
    for _ in 0..pairs.len().min(needs::seeds(5) as usize) {
        trial.check(pairs.swap_remove(random.draw(0..pairs.len())));
    }
}

#[test]
fn hello() {
    check_pairs("hello", "", 1);
}

#[test]
fn grenade() {
    check_pairs("grenade", "", 2);
}

#[test]
fn shockwave() {
    check_pairs("shockwave", "--size 128 --debris 20 --source 64,64 --backend cpu", 3);
}

#[test]
fn billiards() {
    check_pairs("billiards", "gas --discs 20", 4);
}

#[test]
fn ghosts() {
    check_pairs("ghosts", "--ghosts 2", 5);
}

#[test]
fn towers() {
    check_pairs("towers", "--enemies 10", 6);
}

#[cfg(feature = "levels")]
#[test]
fn platformer() {
    check_pairs("platformer", "", 8);
}

#[test]
fn duel() {
    check_pairs("duel", "", 7);
}
