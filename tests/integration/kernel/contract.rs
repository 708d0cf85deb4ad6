//! The numbered rules of `docs/ordering.md`. Rule 10 is in `random_games`, and rule 11 in `frames`.

use desk_core::{Fault, Group, Rate, Time, World};

use crate::support::puppet::{A, B, Stage, deed, ms, named};

#[test]
fn rule_1_sample_times_are_computed_from_their_index() {
    let mut stage = Stage::new();
    stage.at(1, stage.a[0], |_: &mut A, cx| cx.sample_at(Rate::hz(3)));
    stage.world.advance_to(Time::from_secs(1000)).unwrap();
    let times: Vec<_> = stage.world.take_effects().map(|effect| effect.time.as_nanos()).collect();
    assert!(times.into_iter().eq((1..=3000).map(|k| k * 1_000_000_000 / 3)));
}

#[test]
fn rule_2_a_send_with_no_delay_lands_in_the_next_microstep() {
    let mut stage = Stage::new();
    let b = stage.b[0];
    stage.at(5, stage.a[0], move |_: &mut A, cx| cx.send(b, 'x'));
    stage.world.door().send(stage.b[1], Time::from_millis(5), 'y');
    assert_eq!(stage.lines(5), ["5/0 b1 y", "5/1 b0 x"]);
}

#[test]
fn rule_3_kinds_then_samples_then_target_sender_and_send_count() {
    let mut stage = Stage::new();
    let Stage { a, b, .. } = stage;
    let due = Time::from_millis(10);
    stage.world.door().send(a[0], due, 'i');
    stage.at(1, b[1], move |_: &mut B, cx| {
        cx.sample_at(Rate::every(ms(10)));
        for (target, word) in [(b[0], 'p'), (a[1], 'q'), (a[0], 'z'), (a[0], 'y')] {
            cx.send_at(target, due, word);
        }
    });
    stage.at(2, a[1], move |_: &mut A, cx| {
        cx.sample_at(Rate::every(ms(10)));
        cx.send_at(a[0], due, 'r');
    });
    let order = ["a1 sample 8ms", "a0 r", "a0 z", "a0 y", "a0 i", "a1 q", "b1 sample 9ms", "b0 p"];
    assert_eq!(stage.lines(10), order.map(|line| format!("10/0 {line}")));
}

#[test]
fn rule_4_a_read_sees_the_other_object_as_of_this_point_in_the_order() {
    let mut stage = Stage::new();
    let Stage { a, b, .. } = stage;
    stage.at(1, a[0], |me: &mut A, _| me.value = 1);
    stage.at(1, b[0], |me: &mut B, _| me.value = 2);
    stage.at(1, a[1], move |_: &mut A, cx| {
        cx.emit(format!("{} {}", cx.get::<A>(a[0]).unwrap().value, cx.get::<B>(b[0]).unwrap().value));
        assert!(cx.get::<B>(a[0]).is_none());
        assert!(cx.all::<A>().map(|(id, _)| id).eq([a[0]]));
    });
    assert_eq!(stage.lines(1), ["1/0 1 0"]);
}

#[test]
fn rule_5_a_new_object_takes_messages_at_once_and_is_read_from_the_next_microstep() {
    let mut stage = Stage::new();
    stage.at(1, stage.a[0], |_: &mut A, cx| {
        let new = cx.spawn::<B>(named("new"));
        cx.send(new, 'x');
        cx.emit(format!("read {}", cx.exists(new)));
        cx.send(cx.id(), deed(move |_: &mut A, cx| cx.emit(format!("read {}", cx.exists(new)))));
    });
    assert_eq!(stage.lines(1), ["1/0 read false", "1/1 read true", "1/1 new spawned", "1/1 new x"]);
}

#[test]
fn rule_5_a_despawned_object_handles_nothing_more_and_is_read_until_the_round_ends() {
    let mut stage = Stage::new();
    let a = stage.a[0];
    stage.at(1, a, |_: &mut A, cx| cx.despawn());
    stage.world.door().send(a, Time::from_millis(1), 'x');
    stage.at(1, stage.b[0], move |_: &mut B, cx| {
        cx.emit(format!("read {}", cx.exists(a)));
        cx.send(cx.id(), deed(move |_: &mut B, cx| cx.emit(format!("read {}", cx.exists(a)))));
    });
    assert_eq!(stage.lines(1), ["1/0 read true", "1/0 a0 despawned", "1/1 read false"]);
}

#[test]
fn rule_6_cancelling_works_in_the_round_in_which_the_timer_is_due() {
    let mut stage = Stage::new();
    stage.at(1, stage.a[0], |me: &mut A, cx| {
        cx.after(ms(1), deed(|me: &mut A, cx| assert!(cx.cancel(me.timer))));
        me.timer = cx.after(ms(1), 'x');
        cx.after(ms(1), 'y');
    });
    assert_eq!(stage.lines(9), ["2/0 a0 y"]);
}

#[test]
fn rule_6_a_timer_belongs_to_the_object_that_set_it() {
    let mut stage = Stage::new();
    let a = stage.a[0];
    stage.at(1, a, |me: &mut A, cx| me.timer = cx.after(ms(5), 'x'));
    stage.at(2, stage.a[1], move |_: &mut A, cx| _ = cx.cancel(cx.get::<A>(a).unwrap().timer));
    let error = stage.world.advance_by(ms(9)).unwrap_err();
    assert!(matches!(error.fault(), Fault::ForeignTimer { owner, .. } if owner == "a#0"), "{error}");
}

#[test]
fn rule_7_every_event_is_handled_cancelled_or_counted() {
    let mut stage = Stage::new();
    let b = stage.b;
    stage.at(1, stage.a[0], move |_: &mut A, cx| {
        cx.send(b[0], 'x');
        cx.send(b[0], 1.5f32);
        cx.send_after(b[1], ms(1), 'y');
        cx.despawn_other(b[1]);
        let timer = cx.after(ms(1), 'z');
        cx.cancel(timer);
        cx.after(ms(50), 'w');
    });
    stage.lines(9);
    let stats = stage.world.stats();
    assert_eq!(stats.events, 2);
    assert_eq!(stats.unhandled, 1);
    assert_eq!(stats.undeliverable, 1);
    assert_eq!(stats.cancelled, 1);
    assert_eq!(stats.pending, 1);
    assert_eq!(stats.kind("b").unwrap().events, [("do", 0), ("word", 1)]);
}

#[test]
fn rule_7_an_unhandled_message_is_an_error_in_strict_mode_and_for_timers() {
    let mut strict = Stage::with(World::builder().strict(true));
    strict.at(1, strict.a[0], |_: &mut A, cx| cx.send(cx.id(), 1.5f32));
    let mut lax = Stage::new();
    lax.at(1, lax.a[0], |_: &mut A, cx| _ = cx.after(ms(1), 1.5f32));
    for stage in [&mut strict, &mut lax] {
        assert!(matches!(stage.world.advance_by(ms(9)).unwrap_err().fault(), Fault::Unhandled { .. }));
    }
}

#[test]
fn rule_8_a_late_input_lands_just_after_the_finished_time_and_keeps_its_stamp() {
    let mut stage = Stage::new();
    stage.lines(10);
    for stamp in [4, 10] {
        stage.at(stamp, stage.a[0], |_: &mut A, cx| cx.emit(format!("{} {}", cx.stamp(), cx.now())));
    }
    assert!(stage.lines(10).is_empty());
    assert_eq!(stage.lines(11), ["10/0 0.004 s 0.010000001 s", "10/0 0.01 s 0.010000001 s"]);
}

#[test]
fn rule_9_groups_parents_and_despawns_change_at_the_rounds_end() {
    const TEAM: Group = Group::named("team");
    let mut stage = Stage::new();
    let Stage { a, b, .. } = stage;
    stage.at(1, b[1], |_: &mut B, cx| cx.join(TEAM));
    stage.at(2, a[0], move |_: &mut A, cx| {
        cx.join(TEAM);
        cx.set_parent(a[1], Some(b[0]));
    });
    stage.at(2, b[0], |_: &mut B, cx| {
        cx.send_to_group(TEAM, 'x');
        cx.send_to_children('y');
    });
    stage.at(3, a[0], move |_: &mut A, cx| {
        cx.leave(TEAM);
        cx.despawn_other(b[0]);
    });
    stage.at(3, b[0], |_: &mut B, cx| {
        cx.send_to_group(TEAM, 'z');
        cx.emit("still here".to_owned());
    });
    let lines =
        ["2/1 b1 x", "3/0 still here", "3/0 b0 despawned", "3/0 a1 despawned", "3/1 a0 z", "3/1 b1 z"];
    assert_eq!(stage.lines(3), lines);
    stage.at(4, b[1], |_: &mut B, cx| {
        cx.leave(TEAM);
        cx.join(TEAM);
    });
    stage.lines(4);
    assert!(stage.world.members(TEAM).eq([b[1]]), "the later change counts");
}
