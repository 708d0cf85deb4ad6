//! Processes, against SimPy and against DESK's own handlers.

mod queue;
mod simpy;

use desk_tests::models::{BANK, SHOP, STATION};

use crate::Pair;
use crate::duel::Unit;

const PER_HOUR: Unit = Unit { name: "µs/simulated hour", per_second: 1e6 };

pub const PAIRS: &[Pair] = &[
    Pair { workload: "bank", peer: "simpy", unit: PER_HOUR, sides: || simpy::sides(BANK, 100_000.0) },
    Pair { workload: "shop", peer: "simpy", unit: PER_HOUR, sides: || simpy::sides(SHOP, 100_000.0) },
    Pair { workload: "station", peer: "simpy", unit: PER_HOUR, sides: || simpy::sides(STATION, 40_000.0) },
    Pair {
        workload: "mm1-processes",
        peer: "handlers",
        unit: Unit { name: "ns/customer", per_second: 1e9 },
        sides: queue::sides,
    },
];
