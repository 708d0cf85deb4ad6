//! Runs a scene of each part of DESK, and reports the digests, which must be the same on every platform.
//!
//! Each scene is saved half way. Given the saves of another platform, it goes on from those instead.

use std::path::{Path, PathBuf};

use desk_all_examples::{billiards, flags, ghosts, grenade, shockwave, towers};
use desk_core::platform::fs;
use desk_core::process::prelude::{LogNormal, Normal};
use desk_core::stats::{Beta, Binomial, Gamma, Poisson, Tally, Weibull, Weighted};
use desk_game::prelude::*;
use desk_game::wave::{Pulse, Region, Wave};
use desk_game::{Backend, Error, Pool, Report, Result};

#[derive(clap::Args)]
pub struct Flags {
    /// Write each scene's save to this folder
    #[arg(long, value_name = "FOLDER")]
    write_saves: Option<PathBuf>,
    /// Go on from the saves in this folder
    #[arg(long, value_name = "FOLDER")]
    read_saves: Option<PathBuf>,
}

struct Scene {
    name: &'static str,
    seconds: f64,
    seed: u64,
    game: fn(&mut Options) -> Result<Game>,
}

const SCENES: [Scene; 9] = [
    Scene { name: "zeros", seconds: 1.0, seed: 0, game: |_| Ok(Game::new("zeros").spawn(Zeros::default())) },
    Scene { name: "kernel", seconds: 5.0, seed: 7, game: |_| Ok(wanderers()) },
    Scene {
        name: "draws",
        seconds: 2.0,
        seed: 1,
        game: |_| Ok(Game::new("draws").spawn(Gambler(Vec::new()))),
    },
    Scene {
        name: "gas",
        seconds: 2.0,
        seed: 2,
        game: |options| billiards::game(flags("gas --discs 200"), options),
    },
    Scene {
        name: "pile",
        seconds: 3.0,
        seed: 3,
        game: |options| billiards::game(flags("pile --discs 30"), options),
    },
    Scene { name: "grenade", seconds: 4.0, seed: 4, game: |options| grenade::game(flags(""), options) },
    Scene {
        name: "paths",
        seconds: 20.0,
        seed: 0,
        game: |options| ghosts::game(flags("--ghosts 3"), options),
    },
    Scene { name: "towers", seconds: 20.0, seed: 5, game: |options| towers::game(flags(""), options) },
    Scene {
        name: "shockwave",
        seconds: 0.2,
        seed: 6,
        game: |options| shockwave::game(flags("--size 128 --map empty --source 64,64 --debris 200"), options),
    },
];

/// A game that does nothing but report the digests.
pub fn game(flags: Flags, options: &mut Options) -> Result<Game> {
    options.headless = true;
    options.seconds = Some(Duration::ZERO);
    let threads = options.threads.unwrap_or(2);
    Ok(Game::new("digests").report(move |_, report| {
        *report = Report::default();
        for scene in &SCENES {
            report.set(scene.name, scene.digest(&flags, threads)?);
        }
        report.set("wave", wave_digest(threads)?);
        Ok(())
    }))
}

impl Scene {
    fn digest(&self, flags: &Flags, threads: usize) -> Result<Option<String>> {
        let save_in = |folder: &Path| folder.join(self.name).with_extension("save");
        if let Some(folder) = &flags.write_saves {
            fs::create_dir_all(folder).map_err(|error| Error::file(folder, None, error))?;
            self.play(threads, |options| {
                options.seconds = Some(Duration::from_secs_f64(self.seconds / 2.0));
                options.save = Some(save_in(folder));
            })?;
        }
        let report = self.play(threads, |options| options.load = flags.read_saves.as_deref().map(save_in))?;
        Ok(report.get("digest"))
    }

    fn play(&self, threads: usize, change: impl FnOnce(&mut Options)) -> Result<Report> {
        let Self { seconds, seed, .. } = self;
        let mut options = Options::parse(
            format!("--headless --seconds={seconds} --seed={seed} --threads={threads}").split(' '),
        )?;
        change(&mut options);
        (self.game)(&mut options)?.play(options)
    }
}

/// The scene of `one_seed_gives_one_digest_in_every_build`.
fn wanderers() -> Game {
    (0..20).fold(Game::new("wanderers"), |game, _| game.spawn(Wanderer(1.0, 0.0)))
}

#[derive(Clone, Serialize, Deserialize)]
struct Wanderer(f64, f64);

impl Object for Wanderer {
    fn define(kind: &mut Kind<Self>) {
        kind.named("wanderer").on("step", |Self(x, y), (), cx| {
            let heading = math::atan2(*y, *x) + cx.random(-2.0..2.0);
            *x += math::cos(heading);
            *y += math::sin(heading);
            cx.after(cx.random(Exponential(Duration::from_millis(20))), ());
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(Duration::ZERO, ());
    }
}

/// Keeps a draw of every shape, and of the integers whose width depends on the platform.
#[derive(Clone, Serialize, Deserialize)]
struct Gambler(Vec<Draws>);

#[derive(Clone, Serialize, Deserialize)]
struct Draws {
    reals: [f64; 5],
    counts: [u64; 2],
    indices: [usize; 2],
    offset: isize,
}

impl Object for Gambler {
    fn define(kind: &mut Kind<Self>) {
        kind.on("draw", |Self(draws), (), cx| {
            let reals = [
                cx.random(Normal(3.0, 2.0)),
                cx.random(LogNormal(0.0, 0.5)),
                cx.random(Gamma(0.5, 2.0)),
                cx.random(Beta(2.0, 3.0)),
                cx.random(Weibull(2.0, 3.0)),
            ];
            let counts = [cx.random(Poisson(20.0)), cx.random(Binomial(100, 0.3))];
            let indices = [cx.random(0..4_000_000_000_usize), cx.random(Weighted(&[1.0, 0.0, 3.0]))];
            draws.push(Draws { reals, counts, indices, offset: cx.random(-1000..1000_isize) });
            cx.after(Duration::from_millis(1), ());
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(Duration::ZERO, ());
    }
}

/// Has a tally and a gauge choose between 0 and -0, on which processors disagree.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Zeros(Vec<(Tally, f64)>);

impl Object for Zeros {
    fn define(_: &mut Kind<Self>) {}

    fn spawned(&mut self, cx: &mut Context<Self>) {
        for [first, second] in std::hint::black_box([[0.0, -0.0], [-0.0, 0.0]]) {
            let mut tally = Tally::default();
            tally.add(first);
            tally.add(second);
            let gauge: Gauge = Gauge::new(first).within(second, second);
            self.0.push((tally, gauge.value(cx)));
        }
    }
}

/// A hash of every bit of a wave on the CPU, with a wall, a change of domain, and rows that fill no whole number of
/// vectors of any width.
fn wave_digest(threads: usize) -> Result<String> {
    let domain = Region::new(IVec2::ZERO, 53, 37);
    let mut wave = Wave::builder(domain).backend(Backend::Cpu).pool(Pool::new(threads)).build()?;
    wave.set_walls(Region::new(ivec2(30, 10), 5, 12), true);
    wave.add_pulse(Pulse::ricker(ivec2(20, 18), Time::ZERO, 25.0))?;
    wave.advance(90);
    wave.set_domain(Region::new(ivec2(-7, 3), 67, 41))?;
    wave.advance(40);
    let hash = wave
        .values()
        .into_iter()
        .fold(0_u64, |hash, value| desk_game::Random::new(hash ^ u64::from(value.to_bits())).bits());
    Ok(format!("{hash:016x}"))
}
