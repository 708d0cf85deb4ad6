//! The released forms of a checkpoint and of a file of runs still open.

use std::fs;
use std::path::{Path, PathBuf};

use desk_core::Save;
use desk_core::ranks::Ranks;

use crate::checkpoints::colony_at;
use crate::colony::{self, Sight};
use crate::equality::{plain, sharded};
use crate::launch::on_ranks;
use crate::runs::{SCENARIOS, replications, roll, runs_to_finish};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

/// Three ranks wrote it at 85 ms, with the ants scattered among them.
#[test]
fn the_released_checkpoint_loads_and_goes_on_as_if_it_had_never_stopped() {
    on_ranks(&[2], |ranks, _| {
        let path = fixture("colony-2.checkpoint");
        let on_two = colony::kinds(sharded(ranks, 1)).load_checkpoint(&path);
        let alone = colony::kinds(plain()).load(&Save::read(&path).unwrap());
        for mut world in [on_two, alone].map(Result::unwrap) {
            colony::live_until(&mut world, 120).unwrap();
            assert_eq!(Sight::of(&mut world), Sight::of(&mut colony_at(120)));
        }
    });
}

/// It has two runs of each scenario.
#[test]
fn the_released_file_of_runs_is_read_but_only_for_the_program_that_wrote_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("runs");
    let alone = Ranks::alone();
    let released = fs::read(fixture("dice-2.runs")).unwrap();
    fs::write(&path, &released).unwrap();
    let refusal = replications(2, 1).spread(&alone).keep(&path, &"ten rolls").sweep(SCENARIOS, roll);
    assert!(refusal.unwrap_err().to_string().contains("made by another program"));

    // The same runs, after a first piece that names this program.
    fs::remove_file(&path).unwrap();
    assert_eq!(runs_to_finish(&alone, &path, 0, &SCENARIOS), 0);
    let (header, frame_head) = (12, 12);
    let first_piece = u32::from_le_bytes(released[header..header + 4].try_into().unwrap()) as usize;
    let runs = &released[header + frame_head + first_piece..];
    fs::write(&path, [&fs::read(&path).unwrap(), runs].concat()).unwrap();
    assert_eq!(runs_to_finish(&alone, &path, 3, &SCENARIOS), SCENARIOS.len());
}
