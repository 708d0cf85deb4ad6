//! What some tests need from the machine. Each skips with a printed reason where that is missing, and
//! fails instead when `DESK_NO_SKIPS` is set, as it is in CI.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};

use desk_game::Gpu;

pub fn or_skip<T>(found: Result<T, impl Display>) -> Option<T> {
    let skip = |reason| {
        assert!(std::env::var_os("DESK_NO_SKIPS").is_none(), "{reason}");
        // Unlike `eprintln`, this is not captured.
        let _ = writeln!(std::io::stderr(), "skipped: {reason}");
    };
    found.map_err(skip).ok()
}

pub fn gpu() -> Option<Gpu> {
    or_skip(Gpu::open())
}

/// A file or folder of the public data sets, which lie beside the repository.
pub fn data(name: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data").join(name);
    or_skip(if path.exists() { Ok(path) } else { Err(format!("../shared/data/{name} is missing")) })
}

/// How many random cases to try: `DESK_SEEDS`, or else `usual`.
pub fn seeds(usual: u64) -> u64 {
    std::env::var("DESK_SEEDS").map_or(usual, |count| count.parse().expect("DESK_SEEDS is a count"))
}
