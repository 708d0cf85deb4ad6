//! Sound across changes of scene, a handler's restarts and the pause menu.

use desk_game::menu::Request;
use desk_game::net::Netplay;
use desk_game::prelude::*;
use desk_game::sound::{Cue, Listener, Speaker};
use desk_game::{Saves, Signal};

use super::band::*;
use super::live::{LATENCY, Rig};

const ONE_SECOND: &str = "--headless --strict --check-determinism --seconds 1";

fn music(name: &'static str) -> Act {
    Act::Start(Cue::new(name).music().looped())
}

#[test]
fn a_change_of_scene_stops_its_loops_and_lets_fades_and_short_sounds_end() {
    let leave = (100.0, Act::GoTo(vec![]));
    let frames = render(game([(0.0, looping("level")), leave.clone()]), ONE_SECOND);
    assert_eq!(sounding(&frames), Vec::from_iter(0..frame(105.0)));

    let fading = [(0.0, looping("level")), (100.0, Act::FadeOut(ms(200.0))), leave.clone()];
    let frames = render(game(fading), ONE_SECOND);
    assert_near(frames[frame(200.0)], [0.125; 2], STEP);
    assert_eq!(sounding(&frames[frame(302.0)..]), SILENCE);

    let frames = render(game([(100.0, Act::Play(Cue::new("ramp"))), leave]), ONE_SECOND);
    assert_ramp(&frames, frame(100.0)..frame(350.0), frame(100.0) as i64);
}

#[test]
fn music_goes_on_from_scene_to_scene_until_one_starts_other_music() {
    let fourth = vec![(0.0, music("level"))];
    let third = vec![(0.0, music("ramp")), (200.0, Act::GoTo(fourth))];
    let second = vec![(200.0, Act::GoTo(third))];
    let frames = render(game([(0.0, music("ramp")), (200.0, Act::GoTo(second))]), ONE_SECOND);
    assert_ramp(&frames, 0..frame(598.0), 0);
    assert!(frames[frame(606.0)..].iter().all(|&sides| sides == [0.25; 2]));

    let ownerless = Speaker::new(Cue::new("ramp").looped());
    let frames = render(game([(200.0, Act::GoTo(vec![]))]).spawn(ownerless), ONE_SECOND);
    assert_ramp(&frames, 0..frame(1000.0), 0);
}

/// The first scene has a listener, music and a loop. The second has only a loop, to the listener's right.
fn two_scenes() -> Game {
    let second = vec![(10.0, Act::Start(Cue::new("level").looped().at(dvec2(6.0, 0.0))))];
    game([
        (0.0, Act::Listen(Listener::new(DVec2::ZERO, 2.0, 10.0))),
        (1.0, music("ramp")),
        (2.0, looping("level")),
        (300.0, Act::GoTo(second)),
    ])
}

#[test]
fn a_later_scene_sounds_the_same_after_a_load_and_under_rollback() {
    let whole = render(two_scenes(), ONE_SECOND);
    let theme = ramp(frame(399.0));
    assert_near(whole[frame(400.0)], [theme + 0.015_625, theme + 0.0625], STEP);
    assert!(render(two_scenes().online(Netplay::sync_test().unwrap()), "--headless --seconds 1") == whole);

    let folder = tempfile::tempdir().unwrap();
    let save = folder.path().join("save").display().to_string();
    run(two_scenes(), options(&format!("--headless --seconds 0.5 --save {save}"))).unwrap();
    let rest = render(two_scenes(), &format!("{ONE_SECOND} --load {save}"));
    assert!(rest[frame(5.0)..] == whole[frame(505.0)..]);
}

#[test]
fn a_seek_is_silent_and_the_game_goes_on_with_the_sounds_of_the_scene_that_was_sought() {
    let mut rig = Rig::new(two_scenes().spawn(Band::new([click(20.0)])), "--check-determinism");
    rig.play_until(500);
    for (wall, sought) in [(600, 50), (700, 450), (800, 100)] {
        rig.session.seek(Time::from_millis(sought)).unwrap();
        rig.play_until(wall);
    }
    rig.control(Control::Resume);
    rig.play_until(1000);
    assert_eq!(sounding(&rig.heard[frame(520.0 + LATENCY)..frame(799.0 + LATENCY)]), SILENCE);
    assert_near(rig.heard[frame(900.0 + LATENCY)], [ramp(frame(199.0)) + 0.25; 2], 2.0 * STEP);
}

#[test]
fn a_handlers_restart_is_heard_at_its_own_sample_with_any_frames_and_in_the_replay() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal").display().to_string();
    // The click comes too late to have happened, though the world may have run that far.
    let game = || game([(0.0, music("ramp")), (203.0, Act::Request(Request::Restart)), click(204.0)]);
    for flags in ["--headless", "--refresh 7", "--refresh 144"] {
        let frames = render(game(), &format!("{flags} --seconds 0.5 --record {journal}"));
        assert_eq!(frames.len(), frame(500.0), "{flags}");
        for [start, end] in [[0.0, 203.0], [203.0, 406.0], [406.0, 500.0]] {
            assert_ramp(&frames, frame(start + 5.0)..frame(end), frame(start) as i64);
        }
        assert!(frames[frame(204.0)][0] < 0.4, "{flags}");
        assert!(render(game(), &format!("--headless --replay {journal}")) == frames, "{flags}");
    }
}

#[test]
fn a_save_or_a_failed_load_loses_none_of_the_sounds_after_it() {
    let folder = tempfile::tempdir().unwrap();
    let save = Act::Request(Request::Save(folder.path().join("save")));
    let load = Act::Request(Request::Load(folder.path().join("missing")));
    let score = [(10.0, save), click(11.0), (12.0, load.clone()), click(13.0), (14.0, load), click(15.0)];
    assert_eq!(sounding(&render(game(score), "--headless --seconds 0.1")), [11.0, 13.0, 15.0].map(frame));
}

#[test]
fn the_new_worlds_music_is_not_begun_twice_when_a_restart_is_served_late() {
    // The restart is served by the turn at 500 ms. On this screen the latency is 120 ms.
    let mut rig =
        Rig::new(game([(0.0, music("ramp")), (420.0, Act::Request(Request::Restart))]), "--refresh 10");
    rig.play_until(800);
    rig.assert_place(410.0 + 120.0, 410.0);
    assert_eq!(sounding(&rig.heard[frame(440.0 + 120.0)..frame(499.0 + 120.0)]), SILENCE);
    rig.assert_place(550.0 + 120.0, 50.0);
}

fn tap(rig: &mut Rig, buttons: &[Button]) {
    for &button in buttons {
        for signal in [Signal::Press(button), Signal::Release(button)] {
            rig.session.signal(rig.clock.now(), signal);
        }
        rig.play_until(rig.clock.now().as_millis() as u64 + 50);
    }
}

#[test]
fn the_pause_menu_stops_the_music_and_its_load_and_restart_put_it_right_and_the_replay_sounds_the_same() {
    use Button::{Down, Enter, Escape};

    let folder = tempfile::tempdir().unwrap();
    let [journal, wav] = ["journal", "played.wav"].map(|name| folder.path().join(name));
    let game = || {
        let menu = PauseMenu::new("").save("Save", "slot").load("Load", "slot").restart("Restart");
        let theme = Speaker::new(Cue::new("ramp").music().looped());
        let clip = desk_game::sound::Clip::from_fn(ms(250.0), |time| ramp(frame(1000.0 * time)).into());
        Game::new("theme").sound("ramp", clip).spawn(theme).pause_menu(menu).saves(Saves::at(folder.path()))
    };
    let flags = format!("--refresh 100 --record {} --audio {}", journal.display(), wav.display());
    let mut rig = Rig::new(game(), &flags);
    // The music is where the world's clock says, once the menu has closed.
    let assert_in_step = |rig: &mut Rig, wall: u64| {
        rig.play_until(wall);
        let played = 1000.0 * rig.session.world().now().as_secs_f64();
        rig.play_until(wall + 50);
        rig.assert_place(wall as f64 + LATENCY, played);
        played
    };

    rig.play_until(100);
    tap(&mut rig, &[Escape, Enter, Escape]);
    assert_eq!(sounding(&rig.heard[frame(130.0 + LATENCY)..frame(200.0 + LATENCY)]), SILENCE);
    assert!((390.0..=410.0).contains(&assert_in_step(&mut rig, 500)));
    tap(&mut rig, &[Escape, Down, Enter]);
    assert!((190.0..=210.0).contains(&assert_in_step(&mut rig, 750)));
    tap(&mut rig, &[Escape, Down, Down, Enter]);
    assert!((70.0..=100.0).contains(&assert_in_step(&mut rig, 1050)));

    rig.control(Control::Quit);
    rig.session.finish().unwrap();
    assert!(render(game(), &format!("--headless --replay {}", journal.display())) == read_wav(&wav));
}
