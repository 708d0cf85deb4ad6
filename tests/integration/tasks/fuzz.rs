//! Damaged text never makes a reader panic or hang. Saves and journals get the same in `saves.rs`.

use std::path::Path;

use desk_examples::{flags, schedule};
use desk_game::Random;
use desk_game::paths::{Query, TileMap};

use crate::tasks::schedules::{LOOSE, STG};

const MAP: &str = "type octile\nheight 2\nwidth 3\nmap\n.@G\n..S\n";
const SCENARIO: &str = "version 1\n0\ta.map\t3\t2\t0\t0\t2\t0\t4\n";
const WORDS: [&str; 22] = [
    "0",
    "1",
    "-1",
    "4294967296",
    "18446744073709551615",
    "1e999",
    "NaN",
    "\n",
    "\r",
    " ",
    "\"",
    "\\",
    "{",
    "}",
    "[",
    "<",
    "->",
    "/*",
    "#",
    "é",
    "\0",
    "subgraph",
];

fn damaged(text: &str, random: &mut Random) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.draw(1..4) {
        let from = random.draw(0..=bytes.len());
        let to = (from + random.draw(0..4)).min(bytes.len());
        let with = match random.draw(0..8) {
            0 => vec![random.bits() as u8],
            1 => bytes[random.draw(0..=from)..from].to_vec(),
            2 => Vec::new(),
            3 => WORDS[random.draw(0..WORDS.len())].repeat(3000).into_bytes(),
            _ => WORDS[random.draw(0..WORDS.len())].into(),
        };
        bytes.splice(from..to, with);
    }
    bytes
}

/// Some copies must still be read, and each refusal must name the file.
fn fuzz(name: &str, text: &str, read: impl Fn(&Path) -> desk_game::Result) {
    let (folder, mut random, mut outcomes) = (tempfile::tempdir().unwrap(), Random::new(1), [0; 2]);
    let (path, cases) = (folder.path().join(name), crate::support::needs::seeds(2000));
    for _ in 0..cases {
        let bytes = damaged(text, &mut random);
        std::fs::write(&path, &bytes).unwrap();
        let error = read(&path).err().map(|error| error.to_string());
        outcomes[usize::from(error.is_some())] += 1;
        assert!(
            error.as_ref().is_none_or(|error| error.contains(name)),
            "{error:?}: {}",
            bytes.escape_ascii()
        );
    }
    assert!(outcomes.iter().all(|&count| count > cases / 200), "{name}: {outcomes:?}");
}

#[test]
fn damaged_maps_and_scenarios_are_read_or_refused() {
    fuzz("a.map", MAP, |path| TileMap::load(path).map(drop));
    let map = TileMap::from_fn(3, 2, |_| true).unwrap();
    fuzz("a.scen", SCENARIO, |path| Query::load(path, &map).map(drop));
}

#[test]
fn damaged_task_graphs_are_scheduled_or_refused() {
    for (name, text) in [("a.dot", LOOSE), ("a.stg", STG)] {
        fuzz(name, text, |path| {
            schedule::run(flags(&format!("{} --evaluations 3", path.display()))).map(drop)
        });
    }
}
