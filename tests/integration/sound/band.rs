//! A game that makes sounds at given times, with clips whose samples show what the mixer did.
#![cfg_attr(not(feature = "sound"), expect(dead_code, reason = "most tests need a mixer"))]

use std::path::Path;

use desk_game::menu::Request;
use desk_game::prelude::*;
use desk_game::sound::{Clip, Cue, Listener, Voice, Volume};
use desk_game::{Clock, Report, Result, Session};

pub type Frames = Vec<[f32; 2]>;

/// The smallest step between two samples of a file.
pub const STEP: f32 = 1.0 / 32_768.0;
/// What [`sounding`] finds in silence.
pub const SILENCE: [usize; 0] = [];
/// How many frames the clip `ramp` has.
pub const RAMP: usize = 12_000;

#[derive(Clone, Serialize, Deserialize)]
pub enum Act {
    Play(Cue),
    Start(Cue),
    FadeTo(f64, Duration),
    FadeOut(Duration),
    Stop,
    Pitch(f64),
    Pan(f64),
    MoveTo(DVec2, Duration),
    /// Makes the last voice follow the only [`Car`].
    Follow,
    Listen(Listener),
    ListenFromCar,
    MoveListener(DVec2, Duration),
    Volume(Volume),
    Control(Control),
    Leave,
    /// Goes to a scene that is a band with this score.
    GoTo(Vec<(f64, Act)>),
    Request(Request),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Band {
    /// Each act, and its time in milliseconds.
    score: Vec<(f64, Act)>,
    voice: Voice,
}

impl Band {
    pub fn new(score: impl IntoIterator<Item = (f64, Act)>) -> Self {
        Self { score: score.into_iter().collect(), voice: Voice::default() }
    }

    fn act(&mut self, act: Act, cx: &mut Context<Self>) {
        match act {
            Act::Play(cue) => cue.play(cx),
            Act::Start(cue) => self.voice = cue.start(cx),
            Act::FadeTo(volume, over) => self.voice.fade_to(volume, over, cx),
            Act::FadeOut(over) => self.voice.fade_out(over, cx),
            Act::Stop => self.voice.stop(cx),
            Act::Pitch(pitch) => self.voice.set_pitch(pitch, cx),
            Act::Pan(pan) => self.voice.set_pan(pan, cx),
            Act::MoveTo(place, over) => self.voice.move_to(place, over, cx),
            Act::Follow => self.voice.follow(cx.only::<Car>().unwrap(), cx),
            Act::Listen(listener) => drop(cx.spawn(listener)),
            Act::ListenFromCar => Listener::follow(cx.only::<Car>().unwrap(), cx),
            Act::MoveListener(place, over) => Listener::move_to(place, over, cx),
            Act::Volume(volume) => cx.emit(volume),
            Act::Control(control) => cx.emit(control),
            Act::Leave => cx.despawn(),
            Act::GoTo(score) => drop(cx.go_to(Self::new(score))),
            Act::Request(request) => cx.emit(request),
        }
    }
}

impl Object for Band {
    fn define(kind: &mut Kind<Self>) {
        kind.on("act", Self::act).on("press", |_, _: Press, cx| Cue::new("click").play(cx));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        for (millis, act) in std::mem::take(&mut self.score) {
            cx.after(ms(millis), act);
        }
    }
}

/// A body with no sampler.
#[derive(Clone, Serialize, Deserialize)]
pub struct Car(pub Body);

impl Object for Car {
    fn define(_: &mut Kind<Self>) {}

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.0.enter(cx);
    }
}

pub fn ms(millis: f64) -> Duration {
    Duration::from_nanos((millis * 1e6).round() as u64)
}

/// The frame that is nearest to this time.
pub fn frame(millis: f64) -> usize {
    (millis * 48.0).round() as usize
}

/// The sample of the looped clip `ramp`, this many frames after its start.
pub fn ramp(frames: usize) -> f32 {
    (frames % RAMP + 1) as f32 * STEP
}

/// `click` is one sample of a half, `level` is a second of a quarter, and each sample of `ramp` tells its own place.
pub fn game(score: impl IntoIterator<Item = (f64, Act)>) -> Game {
    Game::new("band")
        .spawn(Band::new(score))
        .sound("click", Clip::from_fn(ms(1.0), |time| if time == 0.0 { 0.5 } else { 0.0 }))
        .sound("level", Clip::from_fn(ms(1000.0), |_| 0.25))
        .sound("ramp", Clip::from_fn(ms(250.0), |time| ramp(frame(1000.0 * time)).into()))
}

pub fn click(millis: f64) -> (f64, Act) {
    (millis, Act::Play(Cue::new("click")))
}

pub fn looping(name: &'static str) -> Act {
    Act::Start(Cue::new(name).looped())
}

pub fn options(flags: &str) -> Options {
    Options::parse(flags.split_whitespace()).unwrap()
}

/// A clock on which work takes no time.
pub fn still_clock() -> Clock {
    Clock::fake(|_, _| Duration::ZERO)
}

/// Takes the turns that are due by `until` on the clock.
pub fn drive(session: &mut Session, clock: &Clock, until: Duration) -> Result {
    while let Some(time) = session.next_turn().filter(|&time| time <= until) {
        clock.sleep_until(time);
        session.turn()?;
        session.take_picture();
    }
    Ok(())
}

pub fn run(game: Game, options: Options) -> Result<Report> {
    let clock = still_clock();
    let mut session = game.start(options, clock.clone())?;
    drive(&mut session, &clock, Duration::MAX)?;
    session.finish()
}

/// What `--audio` writes.
pub fn render(game: Game, flags: &str) -> Frames {
    render_with(game, options(flags))
}

pub fn render_with(game: Game, mut options: Options) -> Frames {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.wav");
    options.sound.audio = Some(path.clone());
    run(game, options).unwrap();
    read_wav(&path)
}

/// The header of a WAV file whose samples take this many bytes.
pub fn wav_header(encoding: u16, channels: u16, rate: u32, bits: u16, bytes: u32) -> Vec<u8> {
    let frame_bytes = channels * bits / 8;
    let format = [
        &encoding.to_le_bytes()[..],
        &channels.to_le_bytes(),
        &rate.to_le_bytes(),
        &(rate * u32::from(frame_bytes)).to_le_bytes(),
        &frame_bytes.to_le_bytes(),
        &bits.to_le_bytes(),
    ];
    let total = bytes.saturating_add(36).to_le_bytes();
    [&b"RIFF"[..], &total, b"WAVEfmt \x10\0\0\0", &format.concat(), b"data", &bytes.to_le_bytes()].concat()
}

/// Reads a file that must be 16-bit stereo PCM at 48 kHz.
pub fn read_wav(path: &Path) -> Frames {
    let bytes = std::fs::read(path).unwrap();
    let (header, data) = bytes.split_at(44);
    assert_eq!(header, wav_header(1, 2, 48_000, 16, data.len() as u32));
    from_pcm(data)
}

pub fn from_pcm(data: &[u8]) -> Frames {
    let sample = |low, high| f32::from(i16::from_le_bytes([low, high])) * STEP;
    data.as_chunks().0.iter().map(|&[a, b, c, d]| [sample(a, b), sample(c, d)]).collect()
}

/// The frames that are not silent.
pub fn sounding(frames: &[[f32; 2]]) -> Vec<usize> {
    (0..frames.len()).filter(|&index| frames[index] != [0.0; 2]).collect()
}

#[track_caller]
pub fn assert_near(found: [f32; 2], expected: [f32; 2], tolerance: f32) {
    let is_near = (0..2).all(|side| (found[side] - expected[side]).abs() <= tolerance);
    assert!(is_near, "{found:?} is not {expected:?}");
}

/// Checks that these frames are the clip `ramp`, which started at the frame `start`.
#[track_caller]
pub fn assert_ramp(frames: &[[f32; 2]], range: std::ops::Range<usize>, start: i64) {
    for index in range {
        assert_near(frames[index], [ramp((index as i64 - start) as usize); 2], STEP / 4.0);
    }
}
