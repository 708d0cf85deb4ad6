//! Three classic models as processes, each beside a twin in SimPy.
//!
//! A model's `run` takes a seed and a length in minutes, and returns the means of its measures, with times
//! in seconds. `simpy_means.json` holds what the twins gave, so that the tests need no Python. `twins.py`
//! says how to make that file again.

pub mod bank;
pub mod shop;
pub mod station;

/// The named means of one run.
pub type Means = Vec<(String, f64)>;

/// A model and its twin.
#[derive(Clone, Copy, Debug)]
pub struct Model {
    /// The name of both files.
    pub name: &'static str,
    /// Runs it with a seed, for this many minutes.
    pub run: fn(u64, f64) -> Result<Means, desk_core::Error>,
    /// The Rust source.
    pub rust: &'static str,
    /// The Python source of the twin.
    pub python: &'static str,
}

/// Customers who give up.
pub const BANK: Model =
    Model { name: "bank", run: bank::run, rust: include_str!("bank.rs"), python: include_str!("bank.py") };

/// Breakdowns and preemption.
pub const SHOP: Model =
    Model { name: "shop", run: shop::run, rust: include_str!("shop.rs"), python: include_str!("shop.py") };

/// A container that is refilled.
pub const STATION: Model = Model {
    name: "station",
    run: station::run,
    rust: include_str!("station.rs"),
    python: include_str!("station.py"),
};

/// For each twin, the length of its replications and their means, as JSON.
pub const SIMPY_MEANS: &str = include_str!("simpy_means.json");
