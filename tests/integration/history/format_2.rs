//! The files of format 2. Like those of format 1, they are never remade.

use desk_game::prelude::*;
use desk_game::sound::Speaker;
use desk_game::{CameraRig, Journal, Save};
use desk_tests::soak::fair::{self, Day};

use super::Tape;
use super::farm::{eggs, farm, first, first_version};
use super::format_1::{assert_scout_goes_on, fixture};

#[test]
fn a_save_of_format_2_opens_whole() {
    let save = Save::read(fixture("farm-2.save")).unwrap();
    assert_eq!(eggs(farm().load(&save).unwrap()), eggs(first_version(None)));
}

#[test]
fn a_wave_and_paths_of_format_2_open_and_go_on_as_a_fresh_run_does() {
    assert_scout_goes_on(&fixture("scout-2.save"));
}

fn feed(world: &mut World, size: u8, millis: u64) {
    world.door().broadcast(Time::from_millis(millis), size);
    world.advance_to(Time::from_millis(millis + 100)).unwrap();
}

/// The run of `farm-2.journal`, which has a record of every type. Gives its tape, and its two worlds at their ends.
fn eventful_run() -> (Tape, [World; 2]) {
    let mut world = first_version(None);
    let unrecorded = world.snapshot();
    feed(&mut world, 10, 1200);
    let tape = Tape::start(&mut world);
    feed(&mut world, 20, 1400);
    world.restore(&unrecorded).unwrap();
    let own = world.snapshot();
    feed(&mut world, 40, 1200);
    world.restore(&own).unwrap();
    let guest = world.spawn(first::Hen::default()).unwrap();
    feed(&mut world, 60, 1300);
    world.despawn(guest);
    world.reseed(5).unwrap();
    world.advance_to(Time::from_secs(3)).unwrap();

    let recording = world.suspend_recording().unwrap().unwrap();
    let mut stranger = first_version(None);
    let start = stranger.save().unwrap();
    stranger.continue_recording(recording, &start).unwrap();
    feed(&mut stranger, 80, 1500);
    stranger.stop_recording().unwrap();
    (tape, [world, stranger])
}

#[test]
fn a_journal_of_format_2_with_every_type_of_record_replays_to_the_same_worlds() {
    let (tape, worlds) = eventful_run();
    let released = Journal::read(fixture("farm-2.journal")).unwrap();
    for journal in [released, Journal::from_bytes(&tape.bytes()).unwrap()] {
        assert!(journal.is_whole() && journal.sequels().len() == 1);
        for (part, expected) in [&journal, &journal.sequels()[0]].into_iter().zip(&worlds) {
            let mut world = farm().replay(part).unwrap();
            world.advance_to(part.end()).unwrap();
            assert_eq!((world.digest(), world.take_warning()), (expected.digest(), None));
        }
    }
}

/// The fair holds nearly every object of the library. It was played with six walkers and the seed 1.
fn open_fair(flag: &str, name: &str) -> World {
    let options = Options::parse([flag.as_ref(), fixture(name).as_os_str()]).unwrap();
    fair::game(6).into_world(options).unwrap()
}

/// The space may take another course than it did, so this checks only what does not depend on it.
fn assert_fair_goes_on(mut world: World) {
    world.keep_history(1 << 24);
    world.advance_to(Time::from_secs(5)).unwrap();
    world.check_determinism().unwrap();
    let mut fresh = fair::game(6).into_world(Options::parse(["--seed=1"]).unwrap()).unwrap();
    fresh.advance_to(Time::from_secs(5)).unwrap();
    assert_eq!(world.means(), fresh.means());
    assert_eq!(world.means().len(), 5);
    assert!(world.single::<Day>().unwrap().number > 1);
}

#[test]
fn every_object_of_a_fair_of_format_2_survives_and_goes_on() {
    let world = open_fair("--load", "fair-2.save");
    let space = Space::of(&world);
    assert_eq!((space.bodies().count(), space.walls().count(), world.stats().objects), (6, 5, 84));
    let sum_of_places: DVec2 = space.bodies().map(|body| body.at).sum();
    assert!(
        sum_of_places.distance(dvec2(-15.071_966_645_236, -34.121_400_680_915)) < 1e-9,
        "{sum_of_places}"
    );
    assert_eq!((world.population::<Speaker>(), world.ids("visitor").count()), (1, 4));
    let camera = world.single::<CameraRig>().unwrap().camera(&world);
    assert!(camera.centre().distance(dvec2(-2.127_446_841_324, -5.779_131_865_764)) < 1e-9, "{camera:?}");
    assert_fair_goes_on(world);
}

#[test]
fn a_fair_of_format_2_is_replayed_with_its_players_input() {
    let end = Journal::read(fixture("fair-2.journal")).unwrap().end();
    let mut world = open_fair("--replay", "fair-2.journal");
    world.advance_to(end).unwrap();
    let keys = [Button::Key('a'), Button::Key('d'), Button::Space];
    assert_eq!(keys.map(|key| world.is_held(key)), [false, true, false]);
    assert_eq!(world.pointer().map(DVec2::round), Some(dvec2(343.0, 258.0)));
    world.stop_replay();
    assert_fair_goes_on(world);
}
