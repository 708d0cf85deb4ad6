//! Waves and filters.

mod blur;
mod wave;

use wave::Work;

use crate::Pair;
use crate::duel::Unit;

const PER_CELL: Unit = Unit { name: "ps/cell", per_second: 1e12 };

pub const PAIRS: &[Pair] = &[
    Pair {
        workload: "wave-1024",
        peer: "devito",
        unit: PER_CELL,
        sides: || wave::sides(Work { side: 1024, calls: 1, substeps: 600 }),
    },
    Pair {
        workload: "wave-4096",
        peer: "devito",
        unit: PER_CELL,
        sides: || wave::sides(Work { side: 4096, calls: 6, substeps: 10 }),
    },
    Pair {
        workload: "blur",
        peer: "libblur",
        unit: Unit { name: "ms", per_second: 1e3 },
        sides: blur::sides,
    },
];
