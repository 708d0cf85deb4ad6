//! Damaged text never makes a reader panic or hang. Saves and journals get the same in `saves.rs`.

use std::path::Path;

use desk_all_examples::{flags, schedule};
use desk_game::Random;
use desk_game::paths::{Query, TileMap};

use crate::support::needs;
use crate::tasks::graph_files::{LOOSE, STG};

const MAP: &str = "type octile\nheight 2\nwidth 3\nmap\n.@G\n..S\n";
const SCENARIO: &str = "version 1\n0\ta.map\t3\t2\t0\t0\t2\t0\t4\n";

/// What damage is made of: numbers at the limits, and whatever means something to some reader.
const NUMBERS: [&str; 7] = ["0", "1", "-1", "4294967296", "18446744073709551615", "1e999", "NaN"];
const SIGNS: [&str; 15] =
    ["\n", "\r", " ", "\"", "\\", "{", "}", "[", "<", "->", "/*", "#", "é", "\0", "subgraph"];

fn word(random: &mut Random) -> &'static str {
    let mut words = NUMBERS.iter().chain(&SIGNS);
    words.nth(random.draw(0..NUMBERS.len() + SIGNS.len())).unwrap()
}

/// The text, with up to three short stretches replaced.
fn damaged(text: &str, random: &mut Random) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.draw(1..4) {
        let from = random.draw(0..=bytes.len());
        let to = (from + random.draw(0..4)).min(bytes.len());
        let replacement = match random.draw(0..8) {
            0 => vec![random.bits() as u8],
            1 => bytes[random.draw(0..=from)..from].to_vec(),
            2 => Vec::new(),
            3 => word(random).repeat(3000).into_bytes(),
            _ => word(random).into(),
        };
        bytes.splice(from..to, replacement);
    }
    bytes
}

/// Some copies must still be read, some must be refused, and each refusal must name the file.
fn fuzz(name: &str, text: &str, read: impl Fn(&Path) -> desk_game::Result) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let mut random = Random::new(1);
    let cases = needs::seeds(2000);
    let mut refused = 0;
    for _ in 0..cases {
        let bytes = damaged(text, &mut random);
        std::fs::write(&path, &bytes).unwrap();
        if let Err(error) = read(&path) {
            assert!(error.to_string().contains(name), "{error}: {}", bytes.escape_ascii());
            refused += 1;
        }
    }
    assert!(refused > cases / 200 && cases - refused > cases / 200, "{name}: {refused} of {cases} refused");
}

#[test]
fn damaged_maps_and_scenarios_are_read_or_refused() {
    fuzz("a.map", MAP, |path| TileMap::load(path).map(drop));
    let map = TileMap::from_fn(3, 2, |_| true).unwrap();
    fuzz("a.scen", SCENARIO, |path| Query::load(path, &map).map(drop));
}

#[test]
fn damaged_task_graphs_are_scheduled_or_refused() {
    let solve = |path: &Path| schedule::run(flags(&format!("{} --evaluations 3", path.display()))).map(drop);
    fuzz("a.dot", LOOSE, solve);
    fuzz("a.stg", STG, solve);
}
