//! The example games. Each is written once, against the public API, and is then played, tested and
//! timed. The files in `examples/` only call them.

mod panel;
pub mod shockwave;

/// Reads a game's own flags from text, as tests and benchmarks give them.
///
/// # Panics
/// If they are wrong.
pub fn flags<F: clap::Args>(text: &str) -> F {
    let matches = F::augment_args(clap::Command::new("game").no_binary_name(true))
        .try_get_matches_from(text.split_whitespace());
    matches.and_then(|matches| F::from_arg_matches(&matches)).unwrap_or_else(|error| panic!("{error}"))
}
