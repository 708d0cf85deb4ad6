//! Every feature at once. `cargo soak` plays for longer.

use desk_tests::soak::{Tally, soak};

#[test]
fn random_games_with_every_feature_end_alike_however_they_are_run() {
    let mut total = Tally::default();
    for seed in 0..20 {
        total += soak(seed, 60, 4).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
    assert!(
        total.calls > 100_000 && total.contacts > 5000 && total.turns > 10 && total.windows > 100,
        "too tame: {total:?}"
    );
}
