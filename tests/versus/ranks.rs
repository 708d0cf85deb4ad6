//! The network on two MPI ranks of one thread each. The peer `one-thread` is the same program in one process with
//! no look-ahead, and must reach the same digest.
//!
//! The ranks are this program, started again by `mpirun`. Each waits on a socket for its next turn, so they leave
//! the cores free during the peer's turn.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use desk_all_examples::network::model::{self, Layout};
use desk_core::World;
use desk_core::ranks::Ranks;

use crate::duel::{Contender, Measure, PER_EVENT, Side, digest_measures, measures_of_digest};
use crate::{Pair, Result};

pub const PAIRS: &[Pair] = &[Pair { workload: "ranks", peer: "one-thread", unit: PER_EVENT, sides }];

const LAYOUT: Layout = Layout { routers: 10_000, is_skewed: false };
/// The two turns of warming up are about as long as a packet lives, so they fill the queues.
const TURN: Duration = Duration::from_millis(200);
const RANKS: usize = 2;
/// It names the socket, and is set only for the ranks.
const SOCKET: &str = "DESK_VERSUS_SOCKET";

fn sides() -> Result<[Side; 2]> {
    if let Some(socket) = std::env::var_os(SOCKET) {
        serve_as_rank(socket.as_ref())?;
        std::process::exit(0);
    }
    let peer = Network { world: model::build(World::builder().threads(1), LAYOUT, false)? };
    Ok([Box::new(Job::start()?), Box::new(peer)])
}

struct Network {
    world: World,
}

impl Contender for Network {
    fn turn(&mut self) -> Result<f64> {
        let before = self.world.stats().events;
        self.world.advance_by(TURN)?;
        Ok((self.world.stats().events - before) as f64)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        digest_measures(&self.world)
    }
}

/// Answers each request with one line, until the socket is closed.
fn serve_as_rank(socket: &Path) -> Result<()> {
    let ranks = Ranks::join()?;
    let mut network =
        Network { world: model::build(World::builder().threads(1).ranks(&ranks), LAYOUT, true)? };
    let mut stream = UnixStream::connect(socket)?;
    for request in BufReader::new(stream.try_clone()?).lines() {
        let answer =
            if request? == "turn" { network.turn()?.to_string() } else { network.world.digest().to_string() };
        stream.write_all(format!("{answer}\n").as_bytes())?;
    }
    Ok(())
}

struct Job {
    mpirun: Child,
    ranks: Vec<BufReader<UnixStream>>,
}

impl Job {
    fn start() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let socket = folder.path().join("socket");
        let listener = UnixListener::bind(&socket)?;
        listener.set_nonblocking(true)?;
        let mut command = Command::new("mpirun");
        command.args(["--allow-run-as-root", "--use-hwthread-cpus", "-np", &RANKS.to_string()]);
        for (name, value) in
            [("plm", "isolated"), ("pml", "ob1"), ("btl", "self,vader"), ("oob_tcp_if_include", "lo")]
        {
            command.args(["--mca", name, value]);
        }
        command.arg(std::env::current_exe()?).args(["ranks", "--json"]).env(SOCKET, &socket);

        let mut job = Self { mpirun: command.spawn()?, ranks: Vec::new() };
        while job.ranks.len() < RANKS {
            if let Ok((stream, _)) = listener.accept() {
                stream.set_nonblocking(false)?;
                job.ranks.push(BufReader::new(stream));
            } else if let Some(status) = job.mpirun.try_wait()? {
                return Err(format!("mpirun ended with {status}").into());
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(job)
    }

    /// Every rank gives the same answer.
    fn ask(&mut self, request: &str) -> Result<String> {
        for rank in &mut self.ranks {
            rank.get_mut().write_all(format!("{request}\n").as_bytes())?;
        }
        let mut answer = String::new();
        for rank in &mut self.ranks {
            answer.clear();
            rank.read_line(&mut answer)?;
        }
        Ok(answer.trim().to_owned())
    }
}

impl Contender for Job {
    fn turn(&mut self) -> Result<f64> {
        Ok(self.ask("turn")?.parse()?)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        measures_of_digest(&self.ask("digest")?)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.ranks.clear();
        let _ = self.mpirun.wait();
    }
}
