//! Every feature at once, and the saved form of the library's own parts. `cargo soak` plays for longer.

use std::path::Path;

use desk_game::acoustics::{Acoustics, Sound};
use desk_game::paths::{Flow, Moves, Search, TileMap};
use desk_game::prelude::*;
use desk_game::wave::{Pulse, Region, Wave};
use desk_game::{Backend, Clock, Journal};
use desk_tests::soak::{arena, soak};

#[test]
fn random_games_with_every_feature_end_alike_however_they_are_run() {
    let tallies =
        (0..12).map(|seed| soak(seed, 60, 4).unwrap_or_else(|error| panic!("seed {seed}: {error}")));
    let totals =
        tallies.fold([0; 3], |sums, it| [sums[0] + it.calls, sums[1] + it.contacts, sums[2] + it.turns]);
    assert!(totals[0] > 100_000 && totals[1] > 5000 && totals[2] > 10, "too tame: {totals:?}");
}

/// These hold the library's own objects: the space, a resource, gauges and sequences. They are never remade.
#[test]
fn the_librarys_objects_of_format_1_open_and_go_on_as_they_did() {
    let [save, journal] = ["arena-1.save", "arena-1.journal"]
        .map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name));
    let open = |flag: &str, path: &Path| {
        arena::game(16, 9, true)
            .into_world(Options::parse([flag.as_ref(), path.as_os_str()]).unwrap())
            .unwrap()
    };
    let (mut replayed, mut loaded) = (open("--replay", &journal), open("--load", &save));
    replayed.advance_to(Journal::read(&journal).unwrap().end()).unwrap();
    assert_eq!(replayed.digest(), loaded.digest());
    loaded.advance_by(Duration::from_secs(3)).unwrap();
    assert_eq!(loaded.digest().to_string(), "8586e5d9e9066f74");
}

/// Holds a search in progress, and sets off a wave.
#[derive(Clone, Serialize, Deserialize)]
struct Scout(TileMap, Search, Flow);

impl Object for Scout {
    fn define(kind: &mut Kind<Self>) {
        kind.rate(Rate::hz(100)).on_sample(|Scout(map, search, _), _, _| _ = search.run(map, 2));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.1.begin(&self.0, IVec2::ZERO, ivec2(7, 0));
        cx.emit(Sound::Build(Region::new(ivec2(2, 2), 2, 2)));
        cx.emit(Sound::Listen(ivec2(12, 12), 1e-6));
        cx.emit(Sound::Pulse(Pulse::ricker(ivec2(8, 8), cx.now(), 20.0)));
    }
}

#[test]
fn a_wave_and_paths_of_format_1_open_and_go_on_as_a_fresh_run_does() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/scout-1.save");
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
    let loaded = run(Some(&path), "0.12");
    assert!(loaded == run(None, "0.12") && loaded.1.iter().any(|&value| value != 0.0));
}
