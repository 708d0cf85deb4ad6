//! What a device would get, on a fake clock.

use desk_game::prelude::*;
use desk_game::sound::{Cue, Speaker, Volume};
use desk_game::{Clock, Random, Session, Signal, SoundOutput};

use super::band::*;

/// The usual latency, in milliseconds.
pub const LATENCY: f64 = 40.0;

/// A session, and a device that asks for 1 to 10 ms of sound at a time.
pub struct Rig {
    pub session: Session,
    pub clock: Clock,
    output: SoundOutput,
    random: Random,
    /// How many frames the device plays in a millisecond.
    frames_a_milli: f64,
    pub heard: Frames,
}

impl Rig {
    pub fn new(game: Game, flags: &str) -> Self {
        Self::at_rate(game, flags, 48_000)
    }

    fn at_rate(game: Game, flags: &str, rate: u32) -> Self {
        let clock = still_clock();
        let mut session = game.start(options(flags), clock.clone()).unwrap();
        let output = session.sound_output(rate).unwrap();
        let frames_a_milli = f64::from(rate) / 1000.0;
        Self { session, clock, output, random: Random::new(2), frames_a_milli, heard: Vec::new() }
    }

    pub fn play_until(&mut self, millis: u64) {
        self.go(millis, true, true);
    }

    fn go(&mut self, millis: u64, runs_game: bool, runs_device: bool) {
        while self.clock.now() < Duration::from_millis(millis) {
            let next = (self.clock.now().as_millis() as u64 + self.random.draw(1..11)).min(millis);
            if runs_game {
                drive(&mut self.session, &self.clock, Duration::from_millis(next)).unwrap();
            }
            self.clock.sleep_until(Duration::from_millis(next));
            let from = self.heard.len();
            self.heard.resize((next as f64 * self.frames_a_milli).round() as usize, [0.0; 2]);
            if runs_device {
                self.output.fill(&mut self.heard[from..]);
            }
        }
    }

    pub fn control(&mut self, control: Control) {
        self.session.signal(self.clock.now(), Signal::Control(control));
    }

    /// How many frames into the clip `ramp` the sound is at this wall time.
    pub fn place_in_ramp(&self, millis: f64) -> f64 {
        f64::from(self.heard[frame(millis)][0] / STEP) - 1.0
    }

    /// Checks that `ramp` is heard at `wall` as it is this long after its start, but for a frame's rounding.
    #[track_caller]
    pub fn assert_place(&self, wall: f64, played: f64) {
        let found = self.place_in_ramp(wall);
        let expected = (frame(played) % RAMP) as f64;
        assert!((found - expected).abs() <= 2.0, "frame {found} of the clip is heard, not {expected}");
    }
}

#[test]
fn shots_7_ms_apart_are_heard_7_ms_apart_a_fixed_latency_later_at_any_frame_rate() {
    let times: Vec<_> = (0..100).map(|shot| 3.0 + 7.0 * f64::from(shot)).collect();
    for (refresh, latency) in [(240, LATENCY), (144, LATENCY), (60, LATENCY), (25, 60.0), (5, 220.0)] {
        let mut rig = Rig::new(game(times.iter().map(|&time| click(time))), &format!("--refresh {refresh}"));
        rig.play_until(1000);
        let expected: Vec<_> = times.iter().map(|time| frame(time + latency)).collect();
        assert_eq!(sounding(&rig.heard), expected, "{refresh} Hz");
    }
}

#[test]
fn a_game_sets_its_latency_and_a_device_its_rate() {
    let score = [(100.0, looping("level")), (110.0, Act::Play(Cue::new("level")))];
    let mut rig = Rig::at_rate(game(score).sound_latency(ms(20.0)), "", 44_100);
    rig.play_until(200);
    for (level, onset) in [(0.1, 5292), (0.4, 5733)] {
        let found = rig.heard.iter().position(|&[left, _]| left > level).unwrap();
        assert!(found.abs_diff(onset) <= 1, "{found} is not {onset}");
    }
}

#[test]
fn sounds_from_a_frame_that_came_late_keep_their_spacing_and_the_latency_comes_back() {
    let mut rig = Rig::new(game([103.0, 110.0, 117.0, 290.0, 297.0, 1500.0].map(click)), "");
    rig.play_until(100);
    rig.go(250, false, true);
    rig.play_until(1600);
    let clicks = sounding(&rig.heard);
    let after_first: Vec<_> = clicks[1..5].iter().map(|click| click - clicks[0]).collect();
    assert_eq!(after_first, [7.0, 14.0, 187.0, 194.0].map(frame));
    assert_eq!(clicks[5..], [frame(1500.0 + LATENCY)]);
}

#[test]
fn music_goes_on_while_a_still_game_sleeps() {
    let mut rig = Rig::new(game([(0.0, looping("ramp"))]).still_when(|_| true), "");
    rig.play_until(1000);
    assert!(rig.session.view().frames() < 3);
    assert_ramp(&rig.heard, frame(LATENCY)..frame(1000.0), frame(LATENCY) as i64);
}

#[test]
fn sound_stops_in_a_pause_and_goes_on_from_the_same_place() {
    let mut rig = Rig::new(game([(0.0, looping("ramp"))]), "");
    rig.play_until(200);
    rig.control(Control::Pause);
    rig.play_until(700);
    rig.control(Control::Resume);
    rig.play_until(1000);
    rig.assert_place(199.0 + LATENCY, 199.0);
    assert_eq!(sounding(&rig.heard[frame(220.0 + LATENCY)..frame(700.0 + LATENCY)]), SILENCE);
    rig.assert_place(730.0 + LATENCY, 230.0);

    // The clip is at 0.3 when it is paused, and neither edge is a step of that height.
    let edges = rig.heard[frame(100.0)..frame(780.0)].windows(2);
    assert!(edges.map(|pair| (pair[1][0] - pair[0][0]).abs()).all(|step| step < 0.01));
}

#[test]
fn sound_follows_the_games_speed() {
    let mut rig = Rig::new(game([(0.0, looping("ramp"))]), "");
    for (until, speed) in [(100, 2.0), (400, 0.25), (800, 100.0), (900, 1.0)] {
        rig.play_until(until);
        rig.control(Control::Speed(speed));
    }
    rig.play_until(1100);
    rig.assert_place(310.0 + LATENCY, 100.0 + 2.0 * 210.0);
    rig.assert_place(520.0 + LATENCY, 700.0 + 0.25 * 120.0);
    assert_eq!(sounding(&rig.heard[frame(820.0 + LATENCY)..frame(900.0 + LATENCY)]), SILENCE);
    rig.assert_place(1000.0 + LATENCY, 10_800.0 + 100.0);
}

#[test]
fn a_menu_is_heard_while_the_game_is_paused_and_sets_the_volumes() {
    let music = Speaker::new(Cue::new("level").music().looped());
    let score = [
        (100.0, Act::Control(Control::Pause)),
        (250.0, Act::Volume(Volume::Music(0.25))),
        click(300.0),
        (400.0, Act::Volume(Volume::Effects(0.5))),
        click(500.0),
        (600.0, Act::Control(Control::Resume)),
    ];
    let mut rig = Rig::new(game([]).spawn(music).menu(Game::new("menu").spawn(Band::new(score))), "");
    rig.play_until(800);
    let paused = frame(200.0)..frame(600.0);
    let clicks: Vec<_> = paused
        .filter(|&index| rig.heard[index][0] != 0.0)
        .map(|index| (index, rig.heard[index][0]))
        .collect();
    assert_eq!(clicks, [(frame(300.0 + LATENCY), 0.5), (frame(500.0 + LATENCY), 0.25)]);
    assert_eq!([100.0, 750.0].map(|time| rig.heard[frame(time)]), [[0.25; 2], [0.0625; 2]]);
}

#[test]
fn an_output_that_opens_late_or_stalls_joins_the_music_at_the_right_place() {
    let score = (0..2000).map(|number| (10.0 * f64::from(number), Act::Pan(0.0)));
    let mut rig = Rig::new(game([(0.0, looping("ramp"))].into_iter().chain(score)), "");
    rig.go(330, true, false);
    rig.output = rig.session.sound_output(48_000).unwrap();
    rig.play_until(500);
    rig.assert_place(450.0 + LATENCY, 450.0);

    // Many more updates than can wait for a device.
    rig.go(12_000, true, false);
    rig.play_until(12_200);
    rig.assert_place(12_100.0 + LATENCY, 12_100.0);
}

#[test]
fn a_device_whose_clock_is_off_is_kept_in_step_with_no_jump() {
    for frames_a_milli in [47.95, 48.05] {
        let mut rig = Rig::new(game([(0.0, looping("ramp"))]).still_when(|_| true), "");
        rig.frames_a_milli = frames_a_milli;
        rig.play_until(20_000 + 125 + LATENCY as u64);
        // Left alone, it would be 21 ms off.
        let last = f64::from(rig.heard.last().unwrap()[0] / STEP);
        assert!((last - frame(125.0) as f64).abs() < frame(12.0) as f64, "{last}");

        let in_mid_clip =
            rig.heard.windows(5).filter(|near| near.iter().all(|sides| (0.05..0.3).contains(&sides[0])));
        let steps = in_mid_clip.map(|near| (near[2][0] - near[1][0]) / STEP);
        assert!(steps.into_iter().all(|step| (step - 1.0).abs() < 0.01));
    }
}

#[test]
fn a_muted_run_is_silent_and_a_run_with_no_wall_clock_has_no_live_sound() {
    let mut rig = Rig::new(game([click(10.0)]), "--mute");
    rig.play_until(200);
    assert_eq!(sounding(&rig.heard), SILENCE);

    let mut session = game([]).start(options("--headless"), still_clock()).unwrap();
    assert!(session.sound_output(48_000).unwrap_err().to_string().contains("--realtime"));
    assert!(rig.session.sound_output(0).unwrap_err().to_string().contains("8,000 to 384,000"));
}
