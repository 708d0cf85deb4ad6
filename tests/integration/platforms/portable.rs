//! What builds for a browser and then fails there, which no compiler reports.

use std::path::{Path, PathBuf};

/// The code of a source file without its comments and its unit tests.
fn product_code(path: &Path) -> String {
    let text = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    before_tests.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

fn names_the_clock_of_std(code: &str) -> bool {
    code.split("std::time::").skip(1).any(|rest| {
        let names =
            if rest.starts_with('{') { rest.split('}').next() } else { rest.split([';', ':', ' ']).next() };
        names.is_some_and(|names| names.contains("Instant") || names.contains("SystemTime"))
    })
}

#[test]
fn only_the_platform_layer_reads_the_clock_of_std() {
    assert!(names_the_clock_of_std("use std::time::{Duration, Instant};"));
    assert!(names_the_clock_of_std("std::time::Instant::now()"));
    assert!(!names_the_clock_of_std("use std::time::Duration;\nuse desk_core::platform::Instant;"));

    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut files =
        ["desk-core", "desk-gpu", "desk-game"].map(|name| sources(&root.join(name).join("src"))).concat();
    files.retain(|path| !path.ends_with("platform/system.rs") && names_the_clock_of_std(&product_code(path)));
    assert!(
        files.is_empty(),
        "that clock panics in a browser; use `desk_core::platform::Instant` in {files:#?}"
    );
}
