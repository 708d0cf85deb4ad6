//! The wave on two threads of the CPU, against Devito in a process of its own.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use desk_game::wave::{Pulse, Region, Wave};
use desk_game::{Backend, Pool, Time};

use crate::Result;
use crate::duel::{Contender, Measure, Side};

const DEVITO: &str = "devito==4.8.23";

/// A turn starts from a fresh pulse, which never reaches the edge: Devito's does not absorb.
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

struct Ours(Work, Wave);

impl Contender for Ours {
    fn prepare(&mut self) -> Result<()> {
        self.1.silence(Time::ZERO)?;
        self.1.add_pulse(Pulse::ricker(self.1.domain().centre(), Time::ZERO, 60.0))?;
        self.1.advance(32);
        Ok(())
    }

    fn turn(&mut self) -> Result<f64> {
        for _ in 0..self.0.calls {
            self.1.advance(self.0.substeps.into());
            while self.1.wait().is_some() {}
        }
        Ok(self.0.updates())
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        Ok(energy(self.1.values().into_iter().map(|value| f64::from(value).powi(2)).sum()))
    }
}

struct Devito(Work, Child, BufReader<ChildStdout>);

impl Devito {
    fn ask(&mut self, order: &str) -> Result<f64> {
        let mut answer = String::new();
        writeln!(self.1.stdin.as_mut().ok_or("Devito has no input")?, "{order}")?;
        self.2.read_line(&mut answer)?;
        Ok(answer.trim().parse().map_err(|_| format!("Devito answered {answer:?}"))?)
    }
}

impl Contender for Devito {
    fn prepare(&mut self) -> Result<()> {
        self.ask("prepare").map(drop)
    }

    fn turn(&mut self) -> Result<f64> {
        self.ask("turn").map(|_| self.0.updates())
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        self.ask("work").map(energy)
    }
}

impl Drop for Devito {
    fn drop(&mut self) {
        let _ = self.1.wait();
    }
}

/// A Python with Devito, in a virtual environment under `target`.
fn python() -> Result<PathBuf> {
    let home = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/devito");
    let (python, mark) = (home.join("bin/python"), home.join(DEVITO));
    if !mark.exists() {
        eprintln!("Installing {DEVITO}, which needs Python 3 and a C compiler.");
        let is_done = Command::new("python3").args(["-m", "venv"]).arg(&home).status()?.success()
            && Command::new(&python).args(["-m", "pip", "install", "--quiet", DEVITO]).status()?.success();
        is_done.then(|| std::fs::write(mark, "")).ok_or("Devito could not be installed")??;
    }
    Ok(python)
}

pub fn sides(work: Work) -> Result<[Side; 2]> {
    let wave = Wave::builder(Region::square(work.side)).backend(Backend::Cpu).pool(Pool::new(2)).build()?;
    let mut child = Command::new(python()?)
        .args(["-c", include_str!("devito_wave.py")])
        .args([work.side, work.calls, work.substeps].map(|number| number.to_string()))
        .envs([("OMP_NUM_THREADS", "2"), ("OMP_PROC_BIND", "true")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let answers = BufReader::new(child.stdout.take().ok_or("Devito has no output")?);
    let mut devito = Devito(work, child, answers);
    // Its tuning must not run beside a turn.
    devito.prepare()?;
    Ok([Box::new(Ours(work, wave)), Box::new(devito)])
}
