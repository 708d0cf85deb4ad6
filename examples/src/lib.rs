//! The example games. Each is written once, against the public API, and is then played, tested and
//! timed. The files in `examples/` only call them.

pub mod billiards;
pub mod duel;
pub mod ghosts;
pub mod grenade;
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

/// A flag's parser for a number in a range.
fn between(least: f64, most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| format!("give a number from {least} to {most}"))
    }
}
