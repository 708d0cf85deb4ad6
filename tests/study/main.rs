//! `cargo study`: watches the governor on this machine's real clock, for `docs/governor.md`.

mod plots;
mod window;

use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use clap::Parser;
use desk_all_examples::{flags, ghosts, shockwave};
use desk_game::{Game, Options, View};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
enum Task {
    /// Plot each example's quality while busy processes come and go
    Plots {
        /// Where to write the SVG files
        folder: PathBuf,
    },
    /// Play one example in a window under Xvfb, press keys, close it, and print a row of figures
    Window(window::Trial),
    /// The game's process in a window trial
    #[command(hide = true)]
    Play(window::Trial),
    /// Keep one core busy
    #[command(hide = true)]
    Spin { seconds: u64 },
}

/// The examples that have dials.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Example {
    Ghosts,
    Shockwave,
}

impl Example {
    fn game(self, own_flags: &str, options: &mut Options) -> desk_game::Result<Game> {
        match self {
            Self::Ghosts => ghosts::game(flags(own_flags), options),
            Self::Shockwave => shockwave::game(flags(own_flags), options),
        }
    }

    /// The value of the example's main dial: the count of ghosts, or the side of the wave's domain.
    fn quality(self, view: &View) -> f64 {
        match self {
            Self::Ghosts => view.population::<ghosts::Ghost>() as f64,
            Self::Shockwave => view.wave().map_or(0.0, |wave| wave.domain().width().into()),
        }
    }
}

/// A process that is ended when this is dropped.
struct Helper {
    child: Child,
}

impl Drop for Helper {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Starts two busy processes. They also end by themselves, in case this process is killed.
fn start_busy_processes() -> Result<[Helper; 2]> {
    let start = || -> Result<Helper> {
        Ok(Helper { child: Command::new(std::env::current_exe()?).args(["spin", "30"]).spawn()? })
    };
    Ok([start()?, start()?])
}

fn main() -> Result {
    match Task::parse() {
        Task::Plots { folder } => plots::write_all(&folder),
        Task::Window(trial) => trial.conduct(),
        Task::Play(trial) => trial.play(),
        Task::Spin { seconds } => {
            let end = Instant::now() + Duration::from_secs(seconds);
            while Instant::now() < end {}
            Ok(())
        }
    }
}
