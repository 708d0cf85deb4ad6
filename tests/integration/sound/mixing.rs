//! What `--audio` writes, sample by sample.

use std::f64::consts::TAU;

use desk_game::Random;
use desk_game::prelude::*;
use desk_game::sound::{Clip, Cue, Listener};

use super::band::*;

const ONE_SECOND: &str = "--headless --seconds 1";

#[test]
fn each_sound_starts_at_its_events_sample_at_any_frame_rate() {
    let mut random = Random::new(1);
    let mut times = vec![0.0, 100.0, 107.0, 114.0];
    times.extend((1..60).map(|slot| 120.0 + 40.0 * f64::from(slot) + random.draw(0.0..39.0)));
    let expected: Vec<_> = times.iter().map(|&time| frame(time)).collect();
    for flags in ["--headless", "--headless --threads 3", "--refresh 7", "--refresh 59.94", "--refresh 240"] {
        let frames =
            render(game(times.iter().map(|&time| click(time))), &format!("{flags} --seconds 2.6001"));
        assert_eq!(frames.len(), frame(2600.1), "{flags}");
        assert_eq!(sounding(&frames), expected, "{flags}");
        assert_eq!(frames[frame(107.0)], [0.5; 2]);
    }
}

#[test]
fn onsets_are_exact_after_years_on_the_clock() {
    let old_game = game([click(7.0), click(14.0)]).world(|world| world.start(Time::from_secs(9_000_000_000)));
    assert_eq!(sounding(&render(old_game, ONE_SECOND)), [336, 672]);
}

#[test]
fn a_sound_can_be_put_off_dated_back_or_begun_part_way() {
    let later = Cue::new("click").timed(Time::from_millis(777));
    for act in [Act::Play(later.clone()), Act::Start(later)] {
        assert_eq!(sounding(&render(game([(2.0, act)]), ONE_SECOND)), [frame(777.0)]);
    }
    let dated = Act::Play(Cue::new("click").timed(Time::from_millis(1601)));
    assert_eq!(sounding(&render(game([(2000.0, dated)]), "--refresh 60 --seconds 3")), [frame(1601.0)]);

    for cue in [Cue::new("ramp").skip(ms(100.0)), Cue::new("ramp").timed(Time::from_millis(200))] {
        let frames = render(game([(300.0, Act::Start(cue))]), ONE_SECOND);
        assert_eq!(sounding(&frames[..=frame(300.0)]), SILENCE);
        assert_ramp(&frames, frame(305.0)..frame(450.0), frame(200.0) as i64);
    }
}

#[test]
fn volume_and_pan_scale_each_side() {
    let heard = |cue| render(game([(0.0, Act::Play(cue))]), "--headless --seconds 0.01")[0];
    let cue = || Cue::new("level");
    assert_eq!(heard(cue().volume(0.5)), [0.125; 2]);
    assert_eq!(heard(cue().volume(-3.0)), [0.0; 2]);
    assert_eq!(heard(cue().pan(-1.0)), [0.25, 0.0]);
    assert_eq!(heard(cue().pan(0.5).volume(2.0)), [0.25, 0.5]);
}

#[test]
fn pitch_changes_a_tone_as_the_formula_says_with_no_break_in_its_phase() {
    let tone = Clip::from_fn(ms(100.0), |time| 0.5 * math::sin(TAU * 500.0 * time));
    let score = [(10.0, Act::Start(Cue::new("tone").looped().pitch(1.37))), (333.0, Act::Pitch(0.61))];
    let frames = render(game(score).sound("tone", tone), ONE_SECOND);
    for (index, &found) in frames.iter().enumerate().skip(frame(11.0)) {
        let time = index as f64 / 48_000.0;
        let played = 1.37 * (time.min(0.333) - 0.01) + 0.61 * (time - 0.333).max(0.0);
        assert_near(found, [0.5 * math::sin(TAU * 500.0 * played) as f32; 2], 2.0 * STEP);
    }
}

#[test]
fn a_loop_has_no_gap_and_stops_within_5_ms() {
    let frames = render(game([(3.0, looping("ramp")), (900.0, Act::Stop)]), ONE_SECOND);
    assert_ramp(&frames, frame(3.0)..frame(900.0), frame(3.0) as i64);
    assert_eq!(sounding(&frames), Vec::from_iter(frame(3.0)..frame(905.0)));
}

#[test]
fn fades_are_straight_lines() {
    let score = [
        (0.0, Act::Start(Cue::new("level").looped().fade_in(ms(200.0)))),
        (300.0, Act::FadeTo(2.0, ms(100.0))),
        (450.0, Act::Pan(1.0)),
        (500.0, Act::FadeOut(ms(400.0))),
        (600.0, Act::FadeTo(2.0, ms(0.0))),
        (650.0, Act::Leave),
    ];
    let frames = render(game(score), ONE_SECOND);
    for (time, sides) in [(50.0, [0.0625; 2]), (250.0, [0.25; 2]), (350.0, [0.375; 2]), (800.0, [0.0, 0.125])]
    {
        assert_near(frames[frame(time)], sides, STEP);
    }
    assert_eq!(sounding(&frames[frame(902.0)..]), SILENCE);
}

#[test]
fn new_music_takes_over_from_the_old_and_the_same_loop_goes_on() {
    let music = |name| Cue::new(name).music().looped();
    let score = [
        (0.0, Act::Start(music("ramp"))),
        (110.3, Act::Start(music("ramp"))),
        (400.0, Act::Start(music("level").fade_in(ms(200.0)))),
    ];
    let frames = render(game(score), ONE_SECOND);
    assert_ramp(&frames, 0..frame(398.0), 0);
    assert_near(frames[frame(450.0)], [0.75 * ramp(frame(450.0)) + 0.25 * 0.25; 2], STEP);
    assert_eq!(frames[frame(700.0)], [0.25; 2]);
}

/// The clip `level` at this offset from a listener whose `near` is 2 and whose `far` is 10.
fn level_at(offset: DVec2) -> [f32; 2] {
    let volume = 0.25 * ((10.0 - offset.length()) / 8.0).clamp(0.0, 1.0).powi(2);
    let pan = offset.x / (offset.length() + 2.0);
    [volume * (1.0 - pan).min(1.0), volume * (1.0 + pan).min(1.0)].map(|side| side as f32)
}

#[test]
fn a_sound_is_quieter_further_from_the_listener_and_comes_from_its_side() {
    let ear = dvec2(100.0, 50.0);
    for offset in [DVec2::ZERO, dvec2(0.0, 2.0), dvec2(6.0, 0.0), dvec2(-3.0, 4.0), dvec2(0.0, -11.0)] {
        let score = [(0.0, Act::Play(Cue::new("level").at(ear + offset)))];
        let frames = render(game(score).listener(Listener::new(ear, 2.0, 10.0)), "--headless --seconds 0.01");
        assert_near(frames[0], level_at(offset), STEP);
    }
    assert_eq!(level_at(dvec2(6.0, 0.0)), [0.015_625, 0.0625]);
}

#[test]
fn sounds_and_listeners_move_and_follow_bodies() {
    let car = || Car(Body::new(Disc::new(dvec2(-8.0, 1.0), 0.1).velocity(dvec2(16.0, 0.0))));
    let start = Act::Start(Cue::new("level").looped().at(dvec2(-8.0, 1.0)));
    for (act, sign) in [
        (Act::Follow, 1.0),
        (Act::MoveTo(dvec2(8.0, 1.0), ms(990.0)), 1.0),
        (Act::ListenFromCar, -1.0),
        (Act::MoveListener(dvec2(-16.0, 0.0), ms(990.0)), 1.0),
    ] {
        let is_exact = matches!(act, Act::Follow | Act::ListenFromCar);
        let begin =
            if sign < 0.0 { Act::Start(Cue::new("level").looped().at(DVec2::ZERO)) } else { start.clone() };
        let score = [
            (0.0, Act::Listen(Listener::new(dvec2(99.0, 0.0), 2.0, 10.0))),
            (1.0, Act::Listen(Listener::new(DVec2::ZERO, 2.0, 10.0))),
            (2.0, begin),
            (10.0, act),
        ];
        let frames = render(game(score).spawn(Space::new()).spawn(car()), ONE_SECOND);
        for time in [100.0, 290.0, 512.0, 777.0] {
            let share = if is_exact { time / 1000.0 } else { (time - 10.0) / 990.0 };
            assert_near(frames[frame(time)], level_at(sign * dvec2(16.0 * share - 8.0, 1.0)), 3.0 * STEP);
        }
    }
}

#[test]
fn past_the_limit_on_voices_the_quietest_sounds_give_way_and_a_loop_never_does() {
    let level = |volume| Cue::new("level").volume(volume);
    let score = [
        (0.0, Act::Start(level(1.0 / 64.0).looped())),
        (10.0, Act::Play(level(1.0 / 8.0))),
        (20.0, Act::Play(level(1.0 / 4.0))),
        (100.0, Act::Play(level(1.0 / 16.0))),
        (200.0, Act::Play(level(1.0))),
    ];
    let frames = render(game(score).voices(3), ONE_SECOND);
    assert!(frames[frame(20.0)..frame(198.0)].iter().all(|&[left, _]| left == 25.0 / 256.0));
    assert_eq!(frames[frame(206.0)], [81.0 / 256.0; 2]);
}

#[test]
fn a_loop_that_had_no_voice_comes_back_at_the_right_place() {
    let score = [
        (0.0, looping("ramp")),
        (50.0, Act::Start(Cue::new("level").looped().volume(2.0))),
        (400.0, Act::Stop),
    ];
    let frames = render(game(score).voices(1), ONE_SECOND);
    assert_eq!(frames[frame(200.0)], [0.5; 2]);
    assert_ramp(&frames, frame(406.0)..frame(1000.0), 0);
}

#[test]
fn a_flood_of_sounds_is_turned_down_and_not_clipped() {
    let score = (0..5000).map(|_| (1.0, Act::Play(Cue::new("ramp").pan(0.5))));
    let frames = render(game(score), "--headless --seconds 0.2");
    assert_near(frames[frame(2.0)], [16.0 * ramp(48), 32.0 * ramp(48)], STEP);
    assert_near(frames[frame(190.0)], [0.5, 1.0], STEP);
}

#[test]
fn a_file_that_cannot_be_written_is_refused_before_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |flags: &str, name: &str| {
        let mut options = options(flags);
        options.sound.audio = Some(folder.path().join(name));
        options.save = Some(folder.path().join("save"));
        game([]).start(options, still_clock()).unwrap_err().to_string()
    };
    assert!(refusal("--headless", "no/such.wav").contains("--audio cannot write here"));
    assert!(refusal("--headless", "save").contains("both name this file"));
    assert!(refusal("--headless --seconds 1e6", "long.wav").contains("at most 6 hours"));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
}
