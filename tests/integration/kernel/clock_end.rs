//! A timer that is due past the end of the clock never fires. A send or an input there is an error, which
//! `mistakes` tests.

use std::time::Duration;

use desk_core::{Context, Exponential, Kind, Object, Time, World};
use serde::{Deserialize, Serialize};

use crate::support::puppet::{A, Stage, ms};

const YEAR: Duration = Duration::from_secs(365 * 86_400);

/// The times of all effects up to the end of the clock.
fn effect_times(world: &mut World) -> Vec<Time> {
    world.advance_to(Time::MAX).unwrap();
    world.take_effects().map(|effect| effect.time).collect()
}

#[derive(Clone, Serialize, Deserialize)]
struct Disk {
    life: Duration,
}

impl Object for Disk {
    fn define(kind: &mut Kind<Self>) {
        kind.on("fail", |_, (), cx| cx.emit(()));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let million_hours = Duration::from_secs(3600 * 1_000_000);
        self.life = cx.random(Exponential(million_hours));
        cx.after(self.life, ());
    }
}

#[test]
fn disks_that_outlive_the_clock_never_fail_and_survive_a_save_and_a_seek() {
    let builder = World::builder().kind::<Disk>();
    let mut world = builder.clone().build().unwrap();
    world.spawn_all(vec![Disk { life: Duration::ZERO }; 1000]).unwrap();
    world.keep_history(1 << 24);
    world.advance_to(Time::ZERO).unwrap();
    let mut loaded = builder.load(&world.save().unwrap()).unwrap();

    let ends = world.all::<Disk>().map(|(_, disk)| Time::ZERO + disk.life);
    let mut expected: Vec<_> = ends.filter(|&end| end <= Time::MAX).collect();
    expected.sort();
    assert!((850..980).contains(&expected.len()), "about 8% of the disks outlive the clock");
    assert_eq!(effect_times(&mut world), expected);
    assert_eq!(effect_times(&mut loaded), expected);
    assert_eq!(world.stats().pending, 1000 - expected.len());
    assert_eq!(world.next_deadline(), None);

    world.seek(Time::from_secs(1)).unwrap();
    assert_eq!(effect_times(&mut world), expected);
    assert_eq!(world.digest(), loaded.digest());
}

#[test]
fn every_way_to_set_a_timer_accepts_a_time_past_the_end() {
    let mut stage = Stage::new();
    stage.at(1, stage.a[0], |_: &mut A, cx| {
        cx.after(Duration::MAX, 'a');
        cx.at(Time::from_nanos(u64::MAX), 'b');
        cx.every(Duration::MAX, 'c');
        let moved = cx.after(ms(1), 'd');
        assert!(cx.rearm(moved, 300 * YEAR));
        cx.every(200 * YEAR, 'e');
    });
    assert_eq!(effect_times(&mut stage.world), [Time::from_millis(1) + 200 * YEAR]);
    assert_eq!(stage.world.stats().pending, 5);
}

#[test]
fn a_timer_past_the_end_can_be_read_paused_moved_and_cancelled() {
    let mut stage = Stage::new();
    let id = stage.a[0];
    stage.at(1, id, |me: &mut A, cx| me.timer = cx.after(400 * YEAR, 'x'));
    stage.at(2, id, |me: &mut A, cx| assert!(cx.pause(me.timer)));
    stage.at(5, id, |me: &mut A, cx| {
        assert!(cx.resume(me.timer));
        assert_eq!(cx.remaining(me.timer), Some(400 * YEAR - ms(1)));
        cx.rearm(me.timer, ms(2));

        let endless = cx.after(Duration::MAX, 'y');
        assert!(cx.pause(endless) && cx.resume(endless));
        assert_eq!(cx.remaining(endless), Some(Duration::MAX));
        assert!(cx.cancel(endless));
    });
    assert_eq!(stage.lines(9), ["7/0 a0 x"]);
}

#[test]
fn a_change_of_pace_moves_timers_past_the_end_and_back() {
    let mut stage = Stage::new();
    let [slowed, hurried] = stage.a;
    stage.at(1, slowed, |_: &mut A, cx| {
        cx.after(YEAR, 'x');
        cx.set_pace(cx.id(), 0.001);
    });
    stage.at(1001, slowed, |_: &mut A, cx| cx.set_pace(cx.id(), 1.0));
    stage.at(1, hurried, |_: &mut A, cx| {
        cx.after(400 * YEAR, 'y');
        cx.after(Duration::MAX, 'z');
        cx.set_pace(cx.id(), 100.0);
    });
    let expected = [Time::from_millis(1000) + YEAR, Time::from_millis(1) + 4 * YEAR];
    assert_eq!(effect_times(&mut stage.world), expected);
}

#[test]
fn seconds_as_a_float_round_to_the_nearest_nanosecond() {
    assert_eq!(Time::from_secs_f64(0.1 + 0.2), Time::from_millis(300));
    assert_eq!(Time::from_secs_f64(1.6e-9), Time::from_nanos(2));
    assert_eq!(Time::from_secs_f64(-0.0), Time::ZERO);
    assert!(Time::from_secs_f64(1e10) > Time::MAX);
    assert!(Time::from_secs_f64(f64::INFINITY) > Time::MAX);
    for meaningless in [-1.0, f64::NAN] {
        assert!(std::panic::catch_unwind(|| Time::from_secs_f64(meaningless)).is_err());
    }
}
