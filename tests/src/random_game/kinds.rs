//! The kinds of a random game, and what each has declared.

pub struct KindRules {
    pub name: &'static str,
    pub is_parallel: bool,
    pub reads: &'static [usize],
    pub spawns: &'static [usize],
    pub handles_pokes: bool,
    /// In nanoseconds.
    pub lookahead: Option<u64>,
    pub may_despawn: bool,
}

/// The look-aheads are small multiples of this many nanoseconds.
pub const LOOKAHEAD_UNIT: u64 = 70_000;
/// The kinds with a look-ahead come after so many others.
pub const ORDINARY_KINDS: usize = 4;
/// The kinds that have a look-ahead, and read no kind that has one.
pub const SHARDABLE_KINDS: [usize; 2] = [4, 5];
pub const KINDS: usize = RULES.len();

const PARALLEL: KindRules = KindRules {
    name: "",
    is_parallel: true,
    reads: &[],
    spawns: &[],
    handles_pokes: true,
    lookahead: None,
    may_despawn: true,
};

pub const RULES: [KindRules; 7] = [
    KindRules {
        name: "alone",
        is_parallel: false,
        reads: &[0, 1, 2, 3, 4, 5, 6],
        spawns: &[0, 1, 2, 3, 4, 5, 6],
        ..PARALLEL
    },
    // It is split over threads.
    KindRules { name: "split", reads: &[0], spawns: &[1, 3], ..PARALLEL },
    // It reads itself, so it is never split.
    KindRules { name: "social", reads: &[2], spawns: &[2, 3], ..PARALLEL },
    KindRules { name: "deaf", handles_pokes: false, ..PARALLEL },
    // It reads an ordinary kind.
    KindRules { name: "scout", reads: &[3], lookahead: Some(3 * LOOKAHEAD_UNIT), ..PARALLEL },
    // It may be linked without leaving the windows.
    KindRules { name: "relay", lookahead: Some(6 * LOOKAHEAD_UNIT), may_despawn: false, ..PARALLEL },
    // It reads another kind with a look-ahead, so the two never share a window.
    KindRules { name: "spy", reads: &[4], lookahead: Some(2 * LOOKAHEAD_UNIT), ..PARALLEL },
];
