//! A world's operations in any order, against a plain model. `cargo soak` tries more of them.

use desk_tests::soak::operations::Operation::{
    Advance, KeepHistory, Record, Reload, Replay, Restore, Seek, Send, Snapshot, Spawn, Step,
};
use desk_tests::soak::operations::{check, check_random};

use crate::support::needs::seeds;

#[test]
fn random_operations_agree_with_the_model() {
    for seed in 0..seeds(300) {
        check_random(seed).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn a_spawn_that_a_restore_undid_is_in_neither_the_journal_nor_the_history() {
    for keep in [Record, KeepHistory(1 << 24)] {
        check(&[keep, Spawn(1), Advance(4), Snapshot, Spawn(2), Restore(0), Advance(21)]).unwrap();
    }
}

#[test]
fn the_journal_and_the_history_follow_a_restore_backwards_and_then_forwards() {
    for keep in [Record, KeepHistory(1 << 24)] {
        let forwards = [keep, Spawn(1), Snapshot, Advance(4), Spawn(2), Send(3), Advance(40), Snapshot];
        check(&[&forwards[..], &[Restore(0), Advance(8), Restore(1), Advance(21)]].concat()).unwrap();
    }
}

#[test]
fn a_spawn_within_an_instant_replays_in_its_microstep() {
    for keep in [Record, KeepHistory(1 << 24)] {
        check(&[keep, Spawn(1), Spawn(2), Spawn(3), Step, Spawn(4), Step, Spawn(5), Advance(21)]).unwrap();
    }
}

#[test]
fn a_journal_that_starts_within_an_instant_finishes_it_before_the_next() {
    let before = [Send(762_915), Spawn(11_694), Send(1879), Advance(8), Spawn(472_107), Spawn(1_018_040)];
    let busy = [Advance(1), Step, Send(7766), Step, Step, Step, Spawn(827_898), Send(843_626), Advance(8)];
    let recorded = [Record, Step, Spawn(282_293), Send(644_864), Advance(0), Step, Spawn(588_485)];
    check(&[&before[..], &busy, &[Spawn(153_875), Step], &recorded].concat()).unwrap();
}

#[test]
fn a_save_during_a_replay_holds_none_of_the_journals_future() {
    check(&[Record, Spawn(1), Advance(21), Send(3), Advance(40), Replay(1, 2), Reload(1), Advance(200)])
        .unwrap();
}

#[test]
fn a_replay_goes_back_with_a_restore_and_with_a_seek() {
    let recording = [Record, Spawn(1), Advance(8), Send(3), Spawn(2), Advance(40), Replay(2, 2)];
    check(&[&recording[..], &[Snapshot, Advance(30), Restore(0), Advance(200)]].concat()).unwrap();
    check(&[&recording[..], &[KeepHistory(1 << 24), Advance(30), Seek(1), Advance(200)]].concat()).unwrap();
}

#[test]
fn a_journal_starts_again_from_a_snapshot_that_is_older_than_it() {
    check(&[Spawn(1), Snapshot, Advance(8), Record, Send(3), Advance(40), Restore(0), Spawn(2), Advance(21)])
        .unwrap();
}
