//! The scenes that other platforms are compared by. Here they are held to their pinned digests.

use crate::runtime::window::{game, outcome, without_gpu};

#[test]
fn the_scenes_that_platforms_compare_have_their_pinned_digests() {
    let (digests, _) = outcome(without_gpu(&mut game("digests", "--json")).output().unwrap());
    let pinned: serde_json::Value =
        serde_json::from_str(include_str!("../../platforms/pinned.json")).unwrap();
    assert_eq!(
        digests, pinned,
        "if the change is meant, pin the output of `GAME=digests target/debug/play --json`"
    );
}
