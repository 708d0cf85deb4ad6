//! A* against published lengths and against Dijkstra, and the files that it reads.

use std::collections::{HashMap, VecDeque};
use std::f64::consts::SQRT_2;

use desk_all_examples::{flags, ghosts};
use desk_game::draw::{Colour, Image};
use desk_game::paths::{Flow, Moves, Progress, Query, Search, TileMap};
use desk_game::{Chance, IVec2, Options, Pool, Random, Time, World, ivec2};

use crate::support::needs;

/// The length of a step, if it is allowed.
fn step_length(map: &TileMap, from: IVec2, to: IVec2, moves: Moves) -> Option<f64> {
    let is_clear = [from, to, from.with_x(to.x), from.with_y(to.y)].iter().all(|&tile| map.is_open(tile));
    match (to - from).length_squared() {
        1 if is_clear => Some(1.0),
        2 if is_clear && moves == Moves::Eight => Some(SQRT_2),
        _ => None,
    }
}

/// Relaxes every step until nothing changes.
fn plain_length(map: &TileMap, start: IVec2, goal: IVec2, moves: Moves) -> Option<f64> {
    let mut best = HashMap::from([(start, 0.0)]);
    let mut changed = VecDeque::from([start]);
    while let Some(from) = changed.pop_front() {
        for to in (0..9).map(|near| from + ivec2(near % 3 - 1, near / 3 - 1)) {
            let Some(length) = step_length(map, from, to, moves).map(|step| best[&from] + step) else {
                continue;
            };
            if best.get(&to).is_none_or(|&known| length < known - 1e-9) {
                best.insert(to, length);
                changed.push_back(to);
            }
        }
    }
    best.get(&goal).copied().filter(|_| map.is_open(start))
}

/// Panics if a step is not allowed.
fn path_length(map: &TileMap, path: &[IVec2], moves: Moves) -> f64 {
    path.windows(2).map(|pair| step_length(map, pair[0], pair[1], moves).unwrap()).sum()
}

#[test]
fn on_random_changing_maps_an_interrupted_search_finds_a_legal_shortest_path() {
    let mut found = 0;
    for (seed, moves) in (0..16).zip([Moves::Four, Moves::Eight].into_iter().cycle()) {
        let mut random = Random::new(seed);
        let mut search = if seed < 8 { Search::new(moves) } else { Search::compact(moves) };
        let mut map = TileMap::from_fn(23, 17, |_| random.draw(Chance(0.75))).unwrap();
        // One search is used so often that its ceiling of costs has to start over.
        let queries = if seed == 1 { 2200 } else { 100 };
        for query in 0..queries {
            let case = format!("seed {seed}, query {query}");
            let [start, goal, changed] = [(); 3].map(|()| ivec2(random.draw(-1..24), random.draw(0..17)));
            search.begin(&map, start, goal);
            search.run(&map, 9);
            map.set_open(changed, random.draw(Chance(0.75)));
            while search.run(&map, 7) == Progress::Searching {}

            let progress = search.run(&map, 0);
            let Some(right) = plain_length(&map, start, goal, moves) else {
                assert_eq!(progress, Progress::Unreachable, "{case}");
                continue;
            };
            let path: Vec<_> = search.path().collect();
            assert!(matches!(progress, Progress::Found(length) if (length - right).abs() < 1e-9), "{case}");
            assert!((path_length(&map, &path, moves) - right).abs() < 1e-9, "{case}");
            assert_eq!(path.first(), Some(&start), "{case}");
            assert_eq!(path.last(), Some(&goal), "{case}");
            found += 1;
        }
    }
    assert!(found > 1000, "{found}");
}

#[test]
fn all_published_lengths_are_matched() {
    let Some(folder) = needs::data("maps") else { return };
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for scenario in files.filter(|path| path.extension().is_some_and(|extension| extension == "scen")) {
        let map = TileMap::load(scenario.with_extension("").to_string_lossy().replace("-random-1", ".map"))
            .unwrap();
        let queries = Query::load(&scenario, &map).unwrap();
        count += queries.len();
        Pool::default().for_each(queries.chunks(200), |queries| {
            let mut search = Search::default();
            let query = queries[0];
            let compact_length = Search::compact(Moves::Eight).find(&map, query.start, query.goal);
            assert_eq!(compact_length, search.find(&map, query.start, query.goal), "{query:?}");
            for query in queries {
                let length = search.find(&map, query.start, query.goal).unwrap_or(0.0);
                assert!((length - query.length).abs() <= 0.01, "{query:?} of {scenario:?} gave {length}");
            }
        });
    }
    assert_eq!(count, 12_861);
}

#[test]
fn a_search_that_has_run_once_allocates_nothing() {
    let map = TileMap::from_fn(99, 99, |tile| tile.x % 9 != 4 || tile.y % 31 == 7).unwrap();
    let mut search = Search::default();
    let mut queries =
        || (0..20).filter_map(|row| search.find(&map, ivec2(0, row), ivec2(98, 90 - row))).count();
    assert_eq!(queries(), 20);
    assert_eq!(allocation_counter::measure(|| assert_eq!(queries(), 20)).count_total, 0);
}

#[test]
fn maps_read_alike_however_they_were_saved_and_faults_name_their_line() {
    let folder = tempfile::tempdir().unwrap();
    let clean = "type octile\nheight 2\nwidth 3\nmap\n.@G\nT.S\n";
    let load = |bytes: &[u8]| {
        std::fs::write(folder.path().join("a.map"), bytes).unwrap();
        TileMap::load(folder.path().join("a.map")).map_err(|error| error.to_string())
    };
    let right = TileMap::from_fn(3, 2, |tile| tile.x + tile.y != 1).unwrap();
    for text in [
        format!("\u{feff}{clean}"),
        clean.replace('\n', " \r\n\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(' ', "\t").to_uppercase(),
        clean.trim().to_lowercase(),
    ] {
        assert_eq!(load(text.as_bytes()), Ok(right.clone()), "{text:?}");
    }
    let marked = format!("\u{feff}{clean}");
    let little_endian: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian: Vec<_> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(load(&little_endian), Ok(right.clone()));
    assert_eq!(load(&big_endian), Ok(right.clone()));

    for (from, to, words) in [
        ("height 2", "height 3", "a.map, line 6: the map ends after 2 rows"),
        ("height 2", "height 1", "line 6: there are more rows"),
        ("width 3", "width 99999", "line 3: the width is `99999`"),
        (".@G", ".@", "line 5: this row has 2 tiles"),
        ("T.S", "T?S", "line 6: column 2 holds '?'"),
        ("octile", "hex", "line 1: expected"),
        ("width 3\n", "", "line 3: `width` and `height`"),
    ] {
        let error = load(clean.replace(from, to).as_bytes()).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
    let error = load(b"type octile\nh\xe9ight 2").unwrap_err();
    assert!(error.contains("line 2: this is not UTF-8 text"), "{error}");
    let error = load(&little_endian[..little_endian.len() - 1]).unwrap_err();
    assert!(error.contains("line 6: this is not UTF-16LE text"), "{error}");

    let shade =
        |x, y| if x + y == 1 { Colour::hex(0x303030) } else { [Colour::WHITE, Colour::CLEAR][y as usize] };
    Image::from_fn(3, 2, shade).unwrap().save(folder.path().join("a.PNG")).unwrap();
    assert_eq!(TileMap::load(folder.path().join("a.PNG")).unwrap(), right);
}

#[test]
fn a_flow_leads_from_every_tile_as_a_search_does() {
    for (seed, moves) in (0..20).zip([Moves::Four, Moves::Eight].into_iter().cycle()) {
        let mut random = Random::new(seed);
        let map = TileMap::from_fn(17, 11, |_| random.draw(0..4) > 0).unwrap();
        let goal = ivec2(random.draw(0..17), random.draw(0..11));
        let flow = Flow::new(&map, goal, moves);
        let mut search = Search::new(moves);
        for tile in map.region().cells().chain([ivec2(-1, 3), ivec2(17, 0), ivec2(0, 11)]) {
            let length = search.find(&map, tile, goal);
            assert_eq!(flow.distance(tile), length, "seed {seed}, {tile}");
            let route: Vec<_> = std::iter::successors(Some(tile), |&tile| flow.next(tile)).collect();
            let walked = path_length(&map, &route, moves);
            assert!((walked - length.unwrap_or(0.0)).abs() < 1e-9, "seed {seed}, {tile}");
        }
    }
}

#[test]
fn a_compact_search_takes_memory_only_for_what_it_explores() {
    let map = TileMap::from_fn(1024, 1024, |tile| tile.x != 50 || tile.y > 60).unwrap();
    let mut search = Search::compact(Moves::Four);
    let used = allocation_counter::measure(|| {
        assert_eq!(search.find(&map, ivec2(0, 0), ivec2(100, 0)), Some(222.0));
    });
    assert!(search.nodes() > 3000, "{}", search.nodes());
    assert!(used.bytes_max < 64_000, "{used:?}");
}

/// The ghosts on the generated maze, on one thread, so that all their memory is counted.
fn crowd(count: u32, options: &str) -> World {
    let mut options = Options::parse(format!("--threads 1 {options}").split_whitespace()).unwrap();
    let game = ghosts::game(flags(&format!("--ghosts {count}")), &mut options).unwrap();
    game.into_world(options).unwrap()
}

#[test]
fn each_further_ghost_of_a_crowd_takes_a_few_kilobytes() {
    let bytes = |count| {
        let one_sample = || crowd(count, "").advance_to(Time::from_millis(17)).unwrap();
        allocation_counter::measure(one_sample).bytes_max
    };
    // An ordinary search takes 64 KiB on this maze, and the first 2,048 ghosts have one.
    let each = (bytes(2400) - bytes(2100)) / 300;
    assert!((500..8000).contains(&each), "{each}");
}

#[test]
fn ghosts_on_a_large_map_are_saved_small_and_are_deterministic() {
    let ghosts = super::process::Example::new("ghosts", "--map large.map --ghosts 4");
    let open_row = ".".repeat(1100) + "\n";
    let pillars = ".@".repeat(550) + "\n";
    let map = "height 1000\nwidth 1100\nmap\n".to_owned() + &(pillars + &open_row).repeat(500);
    std::fs::write(ghosts.path("large.map"), map).unwrap();

    ghosts.run("--seconds 0.02 --save save");
    let save = desk_game::Save::read(ghosts.path("save")).unwrap();
    assert_eq!(save.time(), Time::from_millis(20));
    // The map takes 1.1 MB, and an ordinary search would take as much again for each ghost.
    assert!(ghosts.path("save").metadata().unwrap().len() < 1_500_000);
    assert_eq!(ghosts.digest("--load save --seconds 0.2"), ghosts.digest("--seconds 0.2 --threads 1"));
}

#[test]
fn ghosts_have_the_digest_of_the_first_release_on_every_platform() {
    let ghosts = super::process::Example::new("ghosts", "--ghosts 3");
    assert_eq!(ghosts.digest("--seconds 20"), "c52c2152ce97b009");
}
