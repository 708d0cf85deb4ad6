//! Each crate's folders are layers, and a layer imports only from those before it.

use std::path::{Path, PathBuf};

/// A crate's layers from the lowest up. The folders in one inner list count as one layer.
type Layers = &'static [&'static [&'static str]];

const CORE: Layers = &[
    &["platform"],
    &["base"],
    &["tasks"],
    &["format"],
    &["storage"],
    &["object"],
    &["world", "history"],
    &["governor", "stats"],
    &["process"],
    &["ranks"],
];
const GPU: Layers = &[&["base"], &["device"], &["placement"], &["draw"], &["filter", "wave"]];
const GAME: Layers = &[&["base"], &["parts"], &["app", "bridges"], &["runtime"]];
const CRATES: [(&str, Layers); 3] = [("desk-core", CORE), ("desk-gpu", GPU), ("desk-game", GAME)];

fn rank(layers: Layers, folder: &str) -> Option<usize> {
    layers.iter().position(|layer| layer.contains(&folder))
}

fn sources(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src")
}

/// Everything in `folder`, at any depth.
fn contents(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(contents(&path));
        }
        found.push(path);
    }
    found
}

/// The lines of `code` that reach a later layer, or go through the crate's root, where no direction shows.
/// `file` is relative to the crate's `src`.
fn wrong_imports<'a>(layers: Layers, file: &Path, code: &'a str) -> Vec<&'a str> {
    let folder = file.iter().next().unwrap().to_str().unwrap();
    let own_rank = rank(layers, folder).unwrap_or_else(|| panic!("{} is in no layer", file.display()));
    let depth = file.iter().count() - usize::from(file.ends_with("mod.rs"));
    let climb_to_root = "super::".repeat(depth);

    let is_wrong = |path: &str| {
        let first_name = path.split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default();
        rank(layers, first_name).is_none_or(|rank| rank > own_rank)
    };
    let mut wrong = Vec::new();
    for line in code.lines() {
        // Links in doc comments may point anywhere.
        let is_comment = line.trim_start().starts_with("//");
        let climbs = line.contains(&format!("use {climb_to_root}")) && !line.starts_with(' ');
        if !is_comment && (climbs || line.split("crate::").skip(1).any(is_wrong)) {
            wrong.push(line);
        }
    }
    wrong
}

#[test]
fn no_layer_imports_from_a_later_one() {
    let mut faults = Vec::new();
    for (name, layers) in CRATES {
        let root = sources(name);
        for path in contents(&root) {
            let file = path.strip_prefix(&root).unwrap();
            if file == Path::new("lib.rs") || file.extension().is_none_or(|extension| extension != "rs") {
                continue;
            }
            let code = std::fs::read_to_string(&path).unwrap();
            for line in wrong_imports(layers, file, &code) {
                faults.push(format!("{name}/src/{}: {line}", file.display()));
            }
        }
    }
    assert!(faults.is_empty(), "import from the earlier layer that owns the name:\n{}", faults.join("\n"));
}

#[test]
fn a_wrong_import_is_found() {
    let count = |file: &str, code: &str| wrong_imports(CORE, Path::new(file), code).len();
    assert_eq!(count("storage/timers.rs", "use crate::base::Time;"), 0);
    assert_eq!(count("world/advance.rs", "use crate::history::History;"), 0);
    assert_eq!(count("storage/timers.rs", "use crate::world::World;"), 1);
    assert_eq!(count("storage/timers.rs", "let time = crate::Time::ZERO;"), 1);
    assert_eq!(count("storage/timers.rs", "use crate::{base::Time, world::World};"), 1);
    assert_eq!(count("storage/timers.rs", "use super::super::world::World;"), 1);
    assert_eq!(count("storage/mod.rs", "use super::World;"), 1);
}

#[test]
fn every_folder_says_what_it_holds() {
    for (name, _) in CRATES {
        for folder in contents(&sources(name)).iter().filter(|path| path.is_dir()) {
            let code = std::fs::read_to_string(folder.join("mod.rs")).unwrap();
            assert!(code.starts_with("//! "), "{} needs an opening comment", folder.display());
        }
    }
}
