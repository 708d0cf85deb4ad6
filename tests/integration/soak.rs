//! Every feature at once. `cargo soak` does the same for longer.

use std::path::Path;

use desk_game::Journal;
use desk_game::prelude::*;
use desk_tests::soak::{arena, record, soak};

#[test]
fn random_games_with_every_feature_end_alike_however_they_are_run() {
    let tallies =
        (0..12).map(|seed| soak(seed, 60, 4).unwrap_or_else(|error| panic!("seed {seed}: {error}")));
    let totals =
        tallies.fold([0; 3], |sums, it| [sums[0] + it.calls, sums[1] + it.contacts, sums[2] + it.turns]);
    assert!(totals[0] > 100_000 && totals[1] > 5000 && totals[2] > 10, "too tame: {totals:?}");
}

/// These hold the library's own objects: the space, a resource, gauges and sequences.
#[test]
fn the_librarys_objects_of_format_1_open_and_go_on_as_they_did() {
    let [save, journal] = ["arena-1.save", "arena-1.journal"]
        .map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name));
    let open = |flag: &str, path: &Path| {
        arena::game(16, true).into_world(Options::parse([flag.as_ref(), path.as_os_str()]).unwrap()).unwrap()
    };
    // REMAKE
    if std::env::var_os("DESK_REMAKE_FIXTURES").is_some() {
        record(arena::game(16, true), 5, 4, &journal).unwrap();
        let mut world = open("--replay", &journal);
        world.advance_to(Time::from_secs(4)).unwrap();
        world.save().unwrap().write(&save).unwrap();
    }
    // END
    let (mut replayed, mut loaded) = (open("--replay", &journal), open("--load", &save));
    replayed.advance_to(Journal::read(&journal).unwrap().end()).unwrap();
    assert_eq!(replayed.digest(), loaded.digest());
    loaded.advance_by(Duration::from_secs(3)).unwrap();
    assert_eq!(loaded.digest().to_string(), "1aa46ce2edf92662");
}
