//! What only real processes can show: kills, other programs, huge exchanges, and the `network` example.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use desk_core::ranks::Ranks;
use desk_core::{Kind, Object, Time, World};
use serde::de::{Deserializer, Visitor};
use serde::{Deserialize, Serialize, Serializer};

use crate::colony::{self, LINK, Quirk};
use crate::equality::{plain, sharded};
use crate::launch::{mpirun, on_ranks};
use crate::runs::{SCENARIOS, replications, roll, runs_to_finish, wait_for_files};

/// Ends this process as a scheduler would, with no chance to tidy up.
fn die() -> ! {
    Command::new("sh").args(["-c", "kill -KILL $PPID"]).status().unwrap();
    unreachable!("the signal cannot be ignored")
}

#[test]
fn a_panic_outside_the_world_ends_all_ranks_with_that_one_message() {
    if mpirun::folder_of_rank().is_some() {
        let ranks = Ranks::join().unwrap();
        let mut world = colony::build(sharded(&ranks, 1), Quirk::None).unwrap();
        assert!(ranks.rank() != 1, "rank 1 trips");
        return world.advance_to(Time::from_secs(1)).unwrap();
    }
    let job = mpirun::this_test(3, tempfile::tempdir().unwrap().path());
    assert!(!job.has_succeeded && job.text.contains("rank 1 trips"), "{}", job.text);
    assert_eq!(job.text.matches("panicked at").count(), 1, "{}", job.text);
}

#[test]
fn ranks_that_run_different_programs_are_refused() {
    if mpirun::folder_of_rank().is_some() {
        return println!("{}", Ranks::join().unwrap_err());
    }
    let folder = tempfile::tempdir().unwrap();
    let program = std::env::current_exe().unwrap();
    let other = folder.path().join("other");
    // Another process writes the copy. If this one had it open, a process that is being started could inherit it,
    // and the copy could not be run.
    let copy = r#"cp "$0" "$1" && echo >> "$1""#;
    assert!(Command::new("sh").args(["-c", copy]).args([&program, &other]).status().unwrap().success());
    let job = mpirun::this_test_as(&[(2, &program), (1, &other)], folder.path());
    let refusals = job.text.matches("ranks 0 and 2 were started with different programs");
    assert_eq!(refusals.count(), 3, "{}", job.text);
}

/// It is large, and does not compress.
#[derive(Clone, Serialize, Deserialize)]
struct Rock {
    grains: Vec<u64>,
}

impl Object for Rock {
    fn define(kind: &mut Kind<Self>) {
        kind.lookahead(LINK).on("weather", |rock, (), cx| rock.grains.fill_with(|| cx.random(0..u64::MAX)));
    }
}

fn weather(world: &mut World) {
    let next = world.now() + LINK;
    world.door().broadcast(next, ());
    world.advance_to(next).unwrap();
}

fn rocks(builder: desk_core::WorldBuilder) -> World {
    let mut world = builder.kind::<Rock>().build().unwrap();
    world.spawn_each(40, |_| Rock { grains: vec![0; 10_000] }).unwrap();
    world
}

/// How many files `folder` has, counting one that is still being written.
fn file_count(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn a_rank_that_is_killed_during_a_checkpoint_leaves_the_last_one_whole() {
    if let Some(folder) = mpirun::folder_of_rank() {
        let ranks = Ranks::join().unwrap();
        let path = folder.join("rocks.desk");
        let mut world = rocks(sharded(&ranks, 1));
        weather(&mut world);
        world.checkpoint(&path).unwrap();
        if folder.ends_with(ranks.rank().to_string()) {
            std::thread::spawn(move || {
                while file_count(&folder) == 1 {
                    std::thread::yield_now();
                }
                std::process::abort();
            });
        }
        loop {
            weather(&mut world);
            world.checkpoint(&path).unwrap();
        }
    }
    for victim in ["0", "1"] {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().join(victim);
        fs::create_dir(&folder).unwrap();
        assert!(!mpirun::this_test(2, &folder).has_succeeded);

        let loaded = plain().kind::<Rock>().load_checkpoint(folder.join("rocks.desk")).unwrap();
        let mut expected = rocks(plain());
        while expected.now() < loaded.now() {
            weather(&mut expected);
        }
        assert_eq!(loaded.digest(), expected.digest());
    }
}

#[test]
fn a_sweep_that_is_killed_resumes_where_it_was() {
    if let Some(folder) = mpirun::folder_of_rank() {
        let ranks = Ranks::join().unwrap();
        let path = folder.join("runs");
        if ranks.count() == 3 {
            // All runs before the 21st had been handed out. The other rank may still have been at one of them.
            return assert!(runs_to_finish(&ranks, &path, 10, &SCENARIOS) <= 30 - 20 + 1);
        }
        let sweep = replications(10, 1).spread(&ranks).keep(path, &"ten rolls");
        let _ =
            sweep.sweep(SCENARIOS, |dice, seed| if *dice == SCENARIOS[2] { die() } else { roll(dice, seed) });
    }
    let folder = tempfile::tempdir().unwrap();
    assert!(!mpirun::this_test(2, folder.path()).has_succeeded);
    let job = mpirun::this_test(3, folder.path());
    assert!(job.has_succeeded, "{}", job.text);
}

const BLOCK_BYTES: usize = 1 << 20;

/// A mebibyte of one byte when it is sent, and only that byte in memory.
#[derive(Debug, PartialEq)]
struct Block(u8);

impl Serialize for Block {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&vec![self.0; BLOCK_BYTES])
    }
}

impl<'de> Deserialize<'de> for Block {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Self(0))
    }
}

impl Visitor<'_> for Block {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a block")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
        assert!(bytes.len() == BLOCK_BYTES && bytes[1..] == bytes[..BLOCK_BYTES - 1]);
        Ok(Self(bytes[0]))
    }
}

#[test]
fn an_exchange_of_more_bytes_than_mpi_can_count_arrives_whole() {
    on_ranks(&[2], |ranks, _| {
        let count = i32::MAX as usize / BLOCK_BYTES + 9;
        let blocks_of =
            |rank: usize| (0..rank * count).map(|index| Block((index % 251) as u8)).collect::<Vec<_>>();
        assert!(ranks.gather(&blocks_of(ranks.rank())).unwrap() == [blocks_of(0), blocks_of(1)]);
    });
}

#[test]
fn the_result_of_a_run_arrives_whole_in_several_pieces() {
    on_ranks(&[2], |ranks, folder| {
        let blocks = || (0..40).map(Block).collect::<Vec<_>>();
        let model = |seed: u64| {
            // Neither run ends before the other has begun, so each rank has one.
            fs::write(folder.join(seed.to_string()), "")?;
            wait_for_files(folder, 2);
            Ok::<_, std::io::Error>((ranks.rank(), blocks()))
        };
        let results = replications(2, 1).spread(ranks).map(model).unwrap();
        assert!(results[0].0 != results[1].0 && results.iter().all(|(_, theirs)| *theirs == blocks()));
    });
}

/// The example, which `.ci/ranks` builds beside this test.
fn network_example() -> PathBuf {
    let path = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("examples/network");
    assert!(path.exists(), "build the example `network` with the feature `mpi` first, as .ci/ranks does");
    path
}

fn run_network(count: usize, flags: &str, folder: &Path) -> mpirun::Job {
    let mut command = mpirun::command();
    command.current_dir(folder).args(["-np", &count.to_string()]).arg(network_example());
    mpirun::run(command.args(flags.split(' ')))
}

#[test]
fn the_network_example_prints_one_report_that_is_the_same_on_any_ranks() {
    let folder = tempfile::tempdir().unwrap();
    let report = |count, flags: &str| -> serde_json::Value {
        let job = run_network(count, &format!("--json --threads 1 {flags}"), folder.path());
        assert!(job.has_succeeded, "{}", job.text);
        serde_json::from_str(&job.text).unwrap_or_else(|error| panic!("{error}: {}", job.text))
    };
    let expected = report(1, "--routers 300 --seed 4 --seconds 1 --ahead off");
    let on_two = report(2, "--routers 300 --seed 4 --seconds 1");
    report(2, "--routers 300 --seed 4 --seconds 0.5 --save half.desk");
    for other in
        [&on_two, &report(3, "--load half.desk --seconds 1"), &report(1, "--load half.desk --seconds 1")]
    {
        for key in ["digest", "events", "delivered", "mean_delay_s"] {
            assert!(
                !expected[key].is_null() && other[key] == expected[key],
                "{key}: {other} against {expected}"
            );
        }
    }
    assert_eq!(on_two["ranks"], 2);
    assert!(on_two["crossing_messages"].as_u64().unwrap() > 100);
    assert!(on_two["waiting_seconds"].as_f64().unwrap() > 0.0);
}

#[test]
fn the_network_example_prints_an_error_once() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("--ahead off", "no look-ahead"),
        ("--load absent.desk", "absent.desk"),
        ("--save no/such/folder", "no/such"),
        ("--routers 1", "--routers"),
    ];
    for (flags, words) in cases {
        let job = run_network(2, flags, folder.path());
        let errors: Vec<_> = job.text.lines().filter(|line| line.starts_with("error")).collect();
        assert!(!job.has_succeeded && errors.len() == 1 && errors[0].contains(words), "{}", job.text);
    }
}
