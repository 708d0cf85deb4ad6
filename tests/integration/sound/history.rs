//! Sound through saves, loads, journals, restarts, seeks and rollback.

use desk_game::menu::Request;
use desk_game::net::Netplay;
use desk_game::prelude::*;
use desk_game::sound::{Cue, Listener};
use desk_game::{Save, Signal};

use super::band::*;
use super::live::{LATENCY, Rig};

/// A loop that changes in every way, over 1.5 s.
fn busy_game() -> Game {
    let score = [
        (0.0, Act::Listen(Listener::new(DVec2::ZERO, 2.0, 30.0))),
        (3.1, Act::Start(Cue::new("ramp").music().looped().at(dvec2(3.0, 1.0)).fade_in(ms(700.0)))),
        (200.0, Act::Pitch(1.3)),
        (300.0, Act::MoveListener(dvec2(9.0, 0.0), ms(900.0))),
        click(601.0),
        (900.0, Act::FadeOut(ms(500.0))),
    ];
    game(score)
}

#[test]
fn a_loaded_run_sounds_as_if_it_had_never_stopped() {
    let folder = tempfile::tempdir().unwrap();
    let whole = render(busy_game(), "--headless --seconds 1.5");
    for saved_at in [100.0, 500.0, 1100.0] {
        let mut first = options(&format!("--headless --seconds {}", saved_at / 1000.0));
        first.save = Some(folder.path().join("save"));
        run(busy_game(), first.clone()).unwrap();
        let mut second = options("--headless --seconds 1.5");
        second.load = first.save;
        let rest = render_with(busy_game(), second);

        let expected = &whole[frame(saved_at)..];
        assert_eq!(rest.len(), expected.len());
        assert!(sounding(&rest).len() > 10_000);
        for (&found, &expected) in rest.iter().zip(expected).skip(frame(5.0)) {
            assert_near(found, expected, STEP);
        }
    }
}

#[test]
fn a_replay_writes_the_same_file_as_the_run_that_a_player_paused_and_hurried() {
    let folder = tempfile::tempdir().unwrap();
    let mut recording = options("--refresh 75 --seconds 1.5");
    recording.record = Some(folder.path().join("journal"));
    recording.sound.audio = Some(folder.path().join("played.wav"));
    let clock = still_clock();
    let mut session = busy_game().start(recording.clone(), clock.clone()).unwrap();
    for (millis, signal) in [
        (2.0, Signal::Press(Button::Space)),
        (200.0, Signal::Control(Control::Pause)),
        (500.0, Signal::Control(Control::Resume)),
        (600.0, Signal::Control(Control::Speed(3.0))),
        (777.7, Signal::Press(Button::Enter)),
    ] {
        drive(&mut session, &clock, ms(millis)).unwrap();
        clock.sleep_until(ms(millis));
        session.signal(clock.now(), signal);
    }
    drive(&mut session, &clock, Duration::MAX).unwrap();
    session.finish().unwrap();

    let played = read_wav(&folder.path().join("played.wav"));
    assert_eq!(played[frame(2.0)], [0.5; 2]);
    let mut replaying = options("--headless --threads 2");
    replaying.replay = recording.record;
    assert!(render_with(busy_game(), replaying) == played);
}

#[test]
fn frames_that_are_rolled_back_are_heard_once() {
    let alone = render(busy_game(), "--headless --seconds 1.5");
    let rolled_back = render(busy_game().online(Netplay::sync_test().unwrap()), "--headless --seconds 1.5");
    assert!(rolled_back == alone);
}

#[test]
fn a_load_while_playing_stops_the_old_sounds_and_brings_back_the_saved_music() {
    let score = [(0.0, looping("ramp")), (300.0, Act::Stop), (320.0, Act::Play(Cue::new("level")))];
    let mut rig = Rig::new(game(score), "");
    rig.play_until(100);
    let save = rig.session.save().unwrap();
    rig.play_until(500);
    rig.session.load(&save).unwrap();
    rig.play_until(700);
    assert_eq!(rig.heard[frame(490.0 + LATENCY)], [0.25; 2]);
    rig.assert_place(520.0 + LATENCY, 120.0);
}

#[test]
fn a_load_into_a_sleeping_game_puts_its_music_right() {
    let mut rig = Rig::new(game([(0.0, looping("ramp"))]).still_when(|_| true), "");
    rig.play_until(100);
    let save = rig.session.save().unwrap();
    rig.play_until(1300);
    rig.session.load(&save).unwrap();
    rig.play_until(1500);
    rig.assert_place(1400.0 + LATENCY, 1000.0 * save.time().as_secs_f64() + 100.0);
}

#[test]
fn a_restart_begins_the_music_again() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Restarter;

    impl Object for Restarter {
        fn define(kind: &mut Kind<Self>) {
            kind.on("restart", |_, (): (), cx| cx.emit(Request::Restart));
        }

        fn spawned(&mut self, cx: &mut Context<Self>) {
            cx.after(ms(400.0), ());
        }
    }

    let restarted = || game([(0.0, looping("ramp"))]).menu(Game::new("menu").spawn(Restarter));
    let mut rig = Rig::new(restarted(), "");
    rig.play_until(600);
    rig.assert_place(390.0 + LATENCY, 390.0);
    rig.assert_place(500.0 + LATENCY, 100.0);

    let frames = render(restarted(), "--seconds 0.6");
    assert_ramp(&frames, 0..frame(400.0), 0);
    assert_ramp(&frames, frame(405.0)..frame(600.0), frame(400.0) as i64);
}

#[test]
fn a_save_whose_music_the_game_no_longer_has_still_plays() {
    let older = game([(0.0, looping("old")), (200.0, Act::Pitch(2.0)), click(300.0)]);
    let silence = desk_game::sound::Clip::from_fn(ms(1.0), |_| 0.0);
    let mut world = older.sound("old", silence).into_world(options("")).unwrap();
    world.advance_by(ms(100.0)).unwrap();
    let save: Save = world.save().unwrap();

    let mut rig = Rig::new(game([]), "");
    rig.session.load(&save).unwrap();
    rig.play_until(400);
    assert_eq!(sounding(&rig.heard), [frame(200.0 + LATENCY)]);
}
