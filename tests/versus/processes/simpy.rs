//! A model against its twin in SimPy, which runs in a process of its own. A turn is one whole replication.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use desk_core::stats::Tally;
use desk_tests::models::{Means, Model};

use crate::Result;
use crate::duel::{Contender, Measure, Side};

const SIMPY: &str = "simpy==4.1.2";

/// One side, which `run` runs with a seed.
struct Replicator<F> {
    run: F,
    minutes: f64,
    turns: u64,
    /// The mean of each turn, by the name of the measure.
    means: BTreeMap<String, Tally>,
}

impl<F: FnMut(u64) -> Result<Means>> Contender for Replicator<F> {
    fn turn(&mut self) -> Result<f64> {
        self.turns += 1;
        for (name, mean) in (self.run)(self.turns)? {
            self.means.entry(name).or_default().add(mean);
        }
        Ok(self.minutes / 60.0)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        let measure = |(name, means): (&String, &Tally)| Measure {
            name: name.clone().leak(),
            value: means.mean(),
            tolerance: 0.08,
        };
        Ok(self.means.iter().map(measure).collect())
    }
}

fn side(minutes: f64, run: impl FnMut(u64) -> Result<Means> + 'static) -> Side {
    Box::new(Replicator { run, minutes, turns: 0, means: BTreeMap::new() })
}

struct Twin {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Twin {
    fn start(model: Model) -> Result<Self> {
        let mut process = Command::new(python()?)
            .args(["-c", &[model.python, include_str!("serve.py")].concat()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let answers = BufReader::new(process.stdout.take().ok_or("SimPy has no output")?);
        Ok(Self { process, answers })
    }

    fn run(&mut self, seed: u64, minutes: f64) -> Result<Means> {
        writeln!(self.process.stdin.as_mut().ok_or("SimPy has no input")?, "{seed} {minutes}")?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        let means: BTreeMap<String, f64> =
            serde_json::from_str(&answer).map_err(|_| format!("SimPy answered {answer:?}"))?;
        Ok(means.into_iter().collect())
    }
}

impl Drop for Twin {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.process.wait();
    }
}

/// A Python with SimPy, in a virtual environment under `target`.
fn python() -> Result<PathBuf> {
    let home = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/simpy");
    let python = home.join("bin/python");
    let mark = home.join(SIMPY);
    if !mark.exists() {
        eprintln!("Installing {SIMPY}, which needs Python 3.");
        let is_installed = Command::new("python3").args(["-m", "venv"]).arg(&home).status()?.success()
            && Command::new(&python).args(["-m", "pip", "install", "--quiet", SIMPY]).status()?.success();
        if !is_installed {
            return Err("SimPy could not be installed".into());
        }
        std::fs::write(mark, "")?;
    }
    Ok(python)
}

pub fn sides(model: Model, minutes: f64) -> Result<[Side; 2]> {
    let mut twin = Twin::start(model)?;
    Ok([
        side(minutes, move |seed| Ok((model.run)(seed, minutes)?)),
        side(minutes, move |seed| twin.run(seed, minutes)),
    ])
}
