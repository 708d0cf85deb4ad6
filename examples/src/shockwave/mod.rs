//! The whole loop in one scene: grenades set off a wave among buildings, people and windows feel it
//! when it reaches them, and debris runs in parallel. Under load, the governor slows the debris's
//! sampling and shrinks the wave's domain.

mod boom;
mod bystanders;
mod city;
mod debris;
mod grenades;
mod picture;

use std::path::{Path, PathBuf};

pub use bystanders::{Pane, Person};
use city::City;
use clap::builder::PossibleValuesParser;
use debris::{Dust, Rubble, Spark};
use desk_game::acoustics::Acoustics;
use desk_game::prelude::*;
use desk_game::wave::{Region, Wave};
use desk_game::{Backend, Error, IVec2, Options, Report, Result, ivec2};
use grenades::{Charge, Flash, Grenade, Script, Thrower};

use desk_examples::sounds;

const SUBSTEP: Duration = Duration::from_micros(1650);

/// Click in a city to set off a shock wave.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// The side of the starting domain, in cells of 1 m. The default is 512, or the size of the map
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(128..=4096))]
    size: Option<u32>,
    /// Where the wave runs. With auto, the CPU in a headless run, and in a window wherever it is measured to be faster
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = PossibleValuesParser::new(["auto", "cpu", "gpu"]))]
    backend: String,
    /// Split the wave over this many GPUs, or logical devices on one
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=16))]
    devices: u32,
    /// The buildings: a Moving AI map, a PNG mask in which they are dark, city or empty
    #[arg(long, value_name = "F.map|F.png|city|empty", default_value = "city")]
    map: PathBuf,
    /// Set off one pulse in this cell at the start, in place of the script's grenades
    #[arg(long, value_name = "X,Y", value_parser = cell, allow_hyphen_values = true)]
    source: Option<IVec2>,
    /// The frequency of the Ricker pulses. The default is 10 for --source and 20 for grenades
    #[arg(long, value_name = "HZ")]
    frequency: Option<f64>,
    /// Give this cell a column of the CSV file. May be repeated
    #[arg(long, value_name = "X,Y", value_parser = cell, allow_hyphen_values = true)]
    probe: Vec<IVec2>,
    /// Stop after this many substeps of 0.00165 s. This turns adaptation off
    #[arg(long, value_name = "N")]
    steps: Option<u32>,
    /// Write each probe's value after each substep
    #[arg(long, value_name = "F")]
    csv: Option<PathBuf>,
    /// How many pieces of debris each blast throws
    #[arg(long, value_name = "N", default_value_t = 3000, value_parser = clap::value_parser!(u32).range(..=2_000_000))]
    debris: u32,
}

fn cell(text: &str) -> Result<IVec2, &'static str> {
    const HINT: &str = "give two whole numbers, such as 128,64";
    let number = |part: &str| part.trim().parse().map_err(|_| HINT);
    let (x, y) = text.split_once(',').ok_or(HINT)?;
    Ok(ivec2(number(x)?, number(y)?))
}

fn acoustics(flags: &Flags, city: &City) -> Acoustics {
    let mut wave = Wave::builder(Region::square(city.side)).walls(city.walls()).devices(flags.devices);
    match flags.backend.to_lowercase().as_str() {
        "cpu" => wave = wave.backend(Backend::Cpu),
        "gpu" => wave = wave.backend(Backend::Gpu),
        _ => {}
    }
    let mut acoustics = Acoustics::new(wave);
    for &probe in &flags.probe {
        acoustics = acoustics.trace(probe);
    }
    acoustics
}

/// The game.
pub fn game(flags: Flags, options: &mut Options) -> Result<Game> {
    options.files.reads("--map", &flags.map);
    if let Some(path) = &flags.csv {
        options.files.writes("--csv", path);
    }
    let city = City::open(&flags.map, flags.size)?;
    let acoustics = acoustics(&flags, &city);
    if let Some(steps) = flags.steps {
        options.seconds = Some(SUBSTEP * steps);
        options.adapt = Some(false);
    }
    let charge = Charge { frequency: flags.frequency.unwrap_or(20.0), debris: flags.debris };
    let game = Game::new("shockwave")
        .spawn(city.clone())
        .spawn(Thrower::new(&city, charge))
        .kind::<Grenade>()
        .kind::<Flash>()
        .kind::<Spark>()
        .kind::<Dust>()
        .kind::<Rubble>()
        .kind::<Person>()
        .kind::<Pane>()
        .kind::<Script>()
        .setup(move |world| bystanders::settle(&city, world))
        .acoustics(acoustics)
        .dial(Dial::wave(128, 4096))
        .dial(Dial::rate::<Spark>(10.0))
        .dial(Dial::rate::<Dust>(10.0))
        .dial(Dial::rate::<Rubble>(10.0))
        .sound("throw", sounds::whoosh())
        .sound("boom", sounds::boom(1.6))
        .lasts(Duration::from_millis(3900))
        .draw(picture::draw)
        .report(summarise);
    let game = match flags.source {
        Some(cell) => {
            game.spawn(Flash::new(cell, Charge { frequency: flags.frequency.unwrap_or(10.0), ..charge }))
        }
        None => game.script(Script),
    };
    let Some(path) = flags.csv else { return Ok(game) };
    Ok(game.report(move |view, _| {
        write_csv(&path, &flags.probe, view).map_err(|error| Error::file(&path, None, error))
    }))
}

/// The rate of the kind of debris that is sampled least.
fn debris_hz(world: &World) -> f64 {
    let kinds = [world.stats_of::<Spark>(), world.stats_of::<Dust>(), world.stats_of::<Rubble>()];
    let rates =
        kinds.into_iter().flatten().filter_map(|kind| Some(kind.rate?.as_hz() / f64::from(kind.stride)));
    rates.fold(f64::INFINITY, f64::min)
}

fn summarise(view: &View, report: &mut Report) -> Result {
    report
        .set("size", view.wave().map(|wave| wave.domain().width()))
        .set("debris_hz", debris_hz(view))
        .set("backend", view.wave().map(|wave| wave.backend().to_string()))
        .set("devices", view.wave().map(|wave| wave.bands().len()))
        .set("parallel_rounds", view.stats().parallel_rounds)
        .set("people_felled", view.all::<Person>().map(|(_, person)| person.falls).sum::<u32>())
        .set("windows_broken", view.all::<Pane>().filter(|(_, pane)| pane.broken.is_some()).count());
    Ok(())
}

/// Writes a row for each substep and a column for each probe. A value is left empty while its probe is outside
/// the domain.
fn write_csv(path: &Path, probes: &[IVec2], view: &View) -> csv::Result<()> {
    let mut writer = csv::Writer::from_writer(desk_core::platform::fs::File::create(path)?);
    let mut header = vec!["step".to_owned(), "t".to_owned()];
    header.extend(probes.iter().map(|probe| format!("u_{}_{}", probe.x, probe.y)));
    writer.write_record(header)?;

    for step in 0..=view.wave().map_or(0, Wave::steps) as usize {
        let seconds = step as f64 * SUBSTEP.as_secs_f64();
        let mut row = vec![step.to_string(), format!("{seconds:.5}")];
        for trace in view.traces() {
            let value = trace[step];
            row.push(if value.is_nan() { String::new() } else { format!("{value:.7e}") });
        }
        writer.write_record(row)?;
    }
    Ok(writer.flush()?)
}
