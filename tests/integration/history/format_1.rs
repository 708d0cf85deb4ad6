//! The files of format 1, which the first release wrote. They are never remade: a later format adds files of
//! its own beside them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use desk_game::acoustics::{Acoustics, Sound};
use desk_game::paths::{Flow, Moves, Search, TileMap};
use desk_game::prelude::*;
use desk_game::wave::{Pulse, Region, Wave};
use desk_game::{Backend, Call, Clock, Journal, Save};
use desk_tests::soak::arena;

use super::farm::{aliased, eggs, farm, first, first_version};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

#[test]
fn a_save_of_format_1_opens_whole_and_can_be_written_as_format_2() {
    let save = Save::read(fixture("farm-1.save")).unwrap();
    let rewritten = Save::from_bytes(&save.to_bytes().unwrap()).unwrap();
    for save in [save, rewritten] {
        assert_eq!(eggs(farm().load(&save).unwrap()), eggs(first_version(None)));
    }
}

#[test]
fn a_journal_of_format_1_matches_its_digests_even_after_a_renaming() {
    let journal = Journal::read(fixture("farm-1.journal")).unwrap();
    assert!(journal.is_whole());
    for builder in [farm().seed(0), World::builder().kind::<aliased::Hen>()] {
        let mut world = builder.replay(&journal).unwrap();
        world.advance_to(journal.end()).unwrap();
        assert_eq!((world.digest(), world.take_warning()), (first_version(None).digest(), None));
    }
}

/// It got eggs of size 20 at 400 ms and 40 at 700 ms, went back to 500 ms, and got one of 60 at 800 ms.
#[test]
fn a_journal_of_format_1_leaves_out_what_it_rewound() {
    let journal = Journal::read(fixture("farm-1-rewound.journal")).unwrap();
    let mut world = farm().replay(&journal).unwrap();
    world.advance_to(journal.end()).unwrap();
    let laid = &world.single::<first::Hen>().unwrap().laid;
    let large: Vec<_> = laid.iter().map(|(_, size)| size / 20 * 20).filter(|&size| size > 0).collect();
    assert_eq!((large, world.take_warning()), (vec![20, 60], None));
}

#[test]
fn a_journal_of_format_1_whose_course_has_changed_plays_to_its_end_and_says_so_once() {
    /// Counts its eggs, and lays none of its own accord.
    #[derive(Clone, Serialize, Deserialize)]
    struct LazyHen(first::Hen);

    impl Object for LazyHen {
        fn define(kind: &mut Kind<Self>) {
            kind.named("hen").on("lay", |LazyHen(hen), size: u8, cx| hen.laid.push((cx.now(), size)));
        }
    }

    let journal = Journal::read(fixture("farm-1.journal")).unwrap();
    let mut world = World::builder().kind::<LazyHen>().replay(&journal).unwrap();
    world.advance_to(journal.end()).unwrap();
    assert_eq!(world.population::<LazyHen>(), 2);
    assert!(world.all::<LazyHen>().any(|(_, LazyHen(hen))| hen.laid.contains(&(Time::from_millis(400), 20))));
    assert!(world.take_warning().unwrap().contains("an earlier release"));
    assert_eq!(world.take_warning(), None);
}

fn open_arena(flag: &str, name: &str) -> World {
    let options = Options::parse([flag.as_ref(), fixture(name).as_os_str()]).unwrap();
    arena::game(16, 9, true).into_world(options).unwrap()
}

/// The arena holds the library's own objects: the space, a resource, gauges and sequences. The space may
/// take another course than it did, so this checks what the first release found in the file.
#[test]
fn every_body_of_an_arena_of_format_1_survives_and_goes_on() {
    let mut world = open_arena("--load", "arena-1.save");
    let space = Space::of(&world);
    assert_eq!((space.bodies().count(), space.walls().count(), world.stats().objects), (12, 3, 18));
    let sum_of_places: DVec2 = space.bodies().map(|body| body.at).sum();
    assert!(sum_of_places.distance(dvec2(-34.963_440_599_726, -24.083_735_025_904)) < 1e-9);

    world.keep_history(1 << 24);
    world.advance_by(Duration::from_secs(1)).unwrap();
    world.check_determinism().unwrap();
    assert_eq!(Space::of(&world).bodies().count(), world.ids("critter").count());
}

#[test]
fn every_input_of_an_arena_of_format_1_is_played() {
    let end = Journal::read(fixture("arena-1.journal")).unwrap().end();
    let mut world = open_arena("--replay", "arena-1.journal");
    world.keep_steps(true);
    world.advance_to(end).unwrap();
    // A broadcast is one input, however many critters there are to hear it.
    let mut inputs = BTreeSet::new();
    for step in world.take_steps() {
        if let Call::Message { sender, count, .. } = step.call
            && sender.source().is_some()
        {
            inputs.insert((sender, count));
        }
    }
    assert_eq!(inputs.len(), 55);
}

/// Holds a search in progress, and sets off a wave.
#[derive(Clone, Serialize, Deserialize)]
struct Scout(TileMap, Search, Flow);

impl Object for Scout {
    fn define(kind: &mut Kind<Self>) {
        kind.rate(Rate::hz(100)).on_sample(|Scout(map, search, _), _, _| _ = search.run(map, 2));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let Self(map, search, _) = self;
        search.begin(map, IVec2::ZERO, ivec2(7, 0));
        cx.emit(Sound::Build(Region::new(ivec2(2, 2), 2, 2)));
        cx.emit(Sound::Listen(ivec2(12, 12), 1e-6));
        cx.emit(Sound::Pulse(Pulse::ricker(ivec2(8, 8), cx.now(), 20.0)));
    }
}

#[test]
fn a_wave_and_paths_of_format_1_open_and_go_on_as_a_fresh_run_does() {
    assert_scout_goes_on(&fixture("scout-1.save"));
}

pub fn assert_scout_goes_on(path: &Path) {
    let run = |load: Option<&Path>, seconds: &str| {
        let map = TileMap::from_fn(8, 8, |tile| tile.x != 4 || tile.y == 7).unwrap();
        let flow = Flow::new(&map, IVec2::ZERO, Moves::Eight);
        let wave = Acoustics::new(Wave::builder(Region::square(16)).backend(Backend::Cpu));
        let game = Game::new("scout").spawn(Scout(map, Search::new(Moves::Eight), flow)).acoustics(wave);
        let mut options = Options::parse(["--headless", "--seconds", seconds]).unwrap();
        options.load = load.map(Into::into);
        let mut session = game.start(options, Clock::real()).unwrap();
        while session.next_turn().is_some() {
            session.turn().unwrap();
        }
        // Saving waits for the wave.
        session.save().unwrap();
        let field = session.view().wave().and_then(|wave| wave.field(wave.domain(), 16)).unwrap();
        (session.world().digest(), field.to_vec().unwrap())
    };
    let (digest, field) = run(Some(path), "0.12");
    assert!(field.iter().any(|&value| value != 0.0));
    assert_eq!((digest, field), run(None, "0.12"));
}
