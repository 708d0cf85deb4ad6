//! What sound does to a world, with a mixer or without: its digest, its mistakes and its flags.

use desk_game::clap::{self, Parser};
use desk_game::prelude::*;
use desk_game::sound::{Clip, Cue, Listener, Speaker};

use super::band::{Act, Band, click, game, looping, ms, options, run};

/// Plays a sound in each sample, or not.
#[derive(Clone, Serialize, Deserialize)]
struct Ticker<const IS_LOUD: bool>;

impl<const IS_LOUD: bool> Object for Ticker<IS_LOUD> {
    fn define(kind: &mut Kind<Self>) {
        kind.named("ticker").rate(Rate::hz(50)).on("echo", |_, (): (), _| {});
        kind.on_sample(|_, _, cx| {
            if IS_LOUD {
                Cue::new("tick").play(cx);
            }
            cx.after(ms(30.0), ());
        });
    }
}

#[test]
fn a_journal_from_before_a_game_had_sounds_still_matches_its_digests() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let mut recording = options("--headless --seconds 3");
    recording.record = Some(path.clone());
    let silent = run(Game::new("old").spawn(Ticker::<false>), recording).unwrap();

    let mut replaying = options("--headless");
    replaying.replay = Some(path);
    let tick = Clip::from_fn(ms(1.0), |_| 0.5);
    let loud = run(Game::new("new").spawn(Ticker::<true>).sound("tick", tick), replaying).unwrap();
    assert_eq!(loud.get::<String>("digest").unwrap(), silent.get::<String>("digest").unwrap());
}

#[test]
fn a_sound_is_not_blamed_on_some_other_call() {
    let mut world = World::builder().kind::<Ticker<true>>().build().unwrap();
    world.keep_causes(100);
    world.spawn(Ticker::<true>).unwrap();
    world.advance_by(ms(100.0)).unwrap();
    let sound = world.take_effects().next().unwrap();
    assert_eq!(world.why(sound.cause()).steps, []);
}

#[test]
fn a_world_with_speakers_has_one_digest_in_every_build() {
    let score = [
        (0.0, Act::Listen(Listener::new(DVec2::ZERO, 1.0, 9.0))),
        (10.0, Act::Start(Cue::new("ramp").music().looped().at(DVec2::X))),
        click(20.0),
        (30.0, Act::Pitch(1.5)),
        (40.0, Act::FadeOut(ms(500.0))),
    ];
    let report = run(game(score), options("--headless --seconds 0.2 --check-determinism")).unwrap();
    assert_eq!(report.get::<String>("digest").unwrap(), "951262bdb46bcf17");
}

#[test]
fn speakers_go_when_they_are_stopped_or_their_owner_goes_unless_they_are_music() {
    let speakers_left = |last_act| {
        let music = Act::Start(Cue::new("ramp").music().looped());
        let score = [(1.0, music), (2.0, looping("level")), (3.0, last_act)];
        let mut world = game(score).into_world(options("--strict")).unwrap();
        world.advance_by(ms(100.0)).unwrap();
        world.all::<Speaker>().map(|(_, speaker)| speaker.name().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(speakers_left(Act::FadeTo(0.0, ms(1.0))), ["ramp", "level"]);
    for act in [Act::Stop, Act::FadeOut(ms(50.0)), Act::Leave] {
        assert_eq!(speakers_left(act), ["ramp"]);
    }
}

#[test]
fn each_mistake_is_named_even_in_a_silent_run() {
    let refusal = |game| run(game, options("--headless --seconds 1")).unwrap_err().to_string();
    let level = || Cue::new("level");
    for (act, words) in [
        (Act::Play(Cue::new("clack")), "`clack` is played at 0.005 s, but the game has no clip"),
        (Act::Start(Cue::named("clack")), "`clack` is played at 0.005 s, but the game has no clip"),
        (Act::Play(level().looped()), "use `start`"),
        (Act::Play(level().volume(f64::NAN)), "volume of the sound `level` is NaN"),
        (Act::Start(level().pitch(f64::NAN)), "pitch of the sound `level` is NaN"),
        (Act::Play(level().at(DVec2::INFINITY)), "give a finite place"),
        (Act::Pan(f64::NAN), "new pan of a sound is NaN"),
        (Act::MoveTo(DVec2::NAN, ms(0.0)), "give a finite place"),
        (Act::Listen(Listener::new(DVec2::ZERO, 2.0, 1.0)), "0 < near < far"),
        (Act::MoveListener(DVec2::ZERO, ms(0.0)), "no listener"),
    ] {
        let error = refusal(game([(5.0, act)]));
        assert!(error.contains(words), "{error}");
    }
    let no_clips = Game::new("mute").spawn(Band::new([(5.0, looping("hum"))]));
    assert!(refusal(no_clips).contains("`hum` is started, but the game has no clip"));
    assert!(refusal(game([]).voices(0)).contains("give 1 to 1024"));
    assert!(refusal(game([]).sound_latency(ms(1001.0))).contains("at most 1 s"));
    assert!(refusal(game([]).listener(Listener::new(DVec2::NAN, 1.0, 2.0))).contains("finite place"));
}

#[test]
fn a_flag_of_the_games_own_wins() {
    #[derive(Parser)]
    struct Line<F: clap::Args> {
        #[command(flatten)]
        own: F,
        #[command(flatten)]
        options: Options,
    }
    #[derive(clap::Args)]
    struct OwnAudio {
        #[arg(long)]
        audio: u32,
    }
    #[derive(clap::Args)]
    struct Modes {
        #[command(subcommand)]
        mode: Mode,
    }
    #[derive(clap::Subcommand)]
    enum Mode {
        Chat {
            #[arg(long = "silence", alias = "mute")]
            player: String,
        },
    }

    let Line::<OwnAudio> { own, options } = Line::parse_from(["game", "--audio", "7", "--mute"]);
    assert_eq!((own.audio, options.sound.audio, options.sound.mute), (7, None, true));

    let Line::<Modes> { own, options } =
        Line::parse_from(["game", "chat", "--mute", "bot", "--audio", "a.wav"]);
    let Mode::Chat { player } = own.mode;
    assert_eq!(
        (player, options.sound.audio, options.sound.mute),
        ("bot".into(), Some("a.wav".into()), false)
    );
}
