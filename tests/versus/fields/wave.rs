//! The wave on two threads of the CPU, against Devito in a process of its own.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use desk_game::wave::{Pulse, Region, Wave};
use desk_game::{Backend, Pool, Time};

use crate::Result;
use crate::duel::{Contender, Measure, Side};

const DEVITO: &str = "devito==4.8.23";

/// A turn starts from a fresh pulse, which never reaches the edge: Devito's edge does not absorb.
#[derive(Clone, Copy)]
pub struct Work {
    pub side: u32,
    pub calls: u32,
    /// Even, so that Devito's buffers end as they began.
    pub substeps: u32,
}

impl Work {
    fn updates(self) -> f64 {
        f64::from(self.side).powi(2) * f64::from(self.calls * self.substeps)
    }
}

fn energy(value: f64) -> Vec<Measure> {
    vec![Measure { name: "sum of squares", value, tolerance: 1e-3 }]
}

struct Ours {
    work: Work,
    wave: Wave,
}

impl Contender for Ours {
    fn prepare(&mut self) -> Result<()> {
        self.wave.silence(Time::ZERO)?;
        self.wave.add_pulse(Pulse::ricker(self.wave.domain().centre(), Time::ZERO, 60.0))?;
        self.wave.advance(32);
        Ok(())
    }

    fn turn(&mut self) -> Result<f64> {
        for _ in 0..self.work.calls {
            self.wave.advance(self.work.substeps.into());
            while self.wave.wait().is_some() {}
        }
        Ok(self.work.updates())
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        let sum_of_squares = self.wave.values().into_iter().map(|value| f64::from(value).powi(2)).sum();
        Ok(energy(sum_of_squares))
    }
}

struct Devito {
    work: Work,
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Devito {
    fn start(work: Work) -> Result<Self> {
        let mut process = Command::new(python()?)
            .args(["-c", include_str!("devito_wave.py")])
            .args([work.side, work.calls, work.substeps].map(|number| number.to_string()))
            .envs([("OMP_NUM_THREADS", "2"), ("OMP_PROC_BIND", "true")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let answers = BufReader::new(process.stdout.take().ok_or("Devito has no output")?);
        let mut devito = Self { work, process, answers };
        // This waits until Devito has tuned its loops, which must not happen beside a timed turn.
        devito.prepare()?;
        Ok(devito)
    }

    fn ask(&mut self, order: &str) -> Result<f64> {
        let input = self.process.stdin.as_mut().ok_or("Devito has no input")?;
        writeln!(input, "{order}")?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        Ok(answer.trim().parse().map_err(|_| format!("Devito answered {answer:?}"))?)
    }
}

impl Contender for Devito {
    fn prepare(&mut self) -> Result<()> {
        self.ask("prepare")?;
        Ok(())
    }

    fn turn(&mut self) -> Result<f64> {
        self.ask("turn")?;
        Ok(self.work.updates())
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        self.ask("work").map(energy)
    }
}

/// Waiting closes Devito's input, which ends its loop.
impl Drop for Devito {
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}

/// A Python with Devito, in a virtual environment under `target`.
fn python() -> Result<PathBuf> {
    let home = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/devito");
    let python = home.join("bin/python");
    let installed_mark = home.join(DEVITO);
    if !installed_mark.exists() {
        eprintln!("Installing {DEVITO}, which needs Python 3 and a C compiler.");
        let is_installed = Command::new("python3").args(["-m", "venv"]).arg(&home).status()?.success()
            && Command::new(&python).args(["-m", "pip", "install", "--quiet", DEVITO]).status()?.success();
        if !is_installed {
            return Err("Devito could not be installed".into());
        }
        std::fs::write(installed_mark, "")?;
    }
    Ok(python)
}

pub fn sides(work: Work) -> Result<[Side; 2]> {
    let wave = Wave::builder(Region::square(work.side)).backend(Backend::Cpu).pool(Pool::new(2)).build()?;
    Ok([Box::new(Ours { work, wave }), Box::new(Devito::start(work)?)])
}
