//! Runs a test's body on several ranks.

use std::path::Path;

use desk_core::ranks::Ranks;

/// Runs `body` as one job for each of the rank `counts`, one after the other. All jobs get the same folder.
pub fn on_ranks(counts: &[usize], body: impl Fn(&Ranks, &Path) + Sync) {
    #[cfg(feature = "mpi")]
    if std::env::var_os("DESK_SIMULATE_RANKS").is_none() {
        return on_processes(counts, &body);
    }
    let folder = tempfile::tempdir().unwrap();
    for &count in counts {
        Ranks::simulate(count, |ranks| body(ranks, folder.path()));
    }
}

#[cfg(feature = "mpi")]
fn on_processes(counts: &[usize], body: &dyn Fn(&Ranks, &Path)) {
    if let Some(folder) = mpirun::folder_of_rank() {
        let ranks = Ranks::join().unwrap();
        body(&ranks, &folder);
        return std::fs::write(folder.join(format!("passed-{}", ranks.rank())), "").unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    for &count in counts {
        let job = mpirun::this_test(count, folder.path());
        assert!(job.has_succeeded, "on {count} ranks:\n{}", job.text);
        for rank in 0..count {
            std::fs::remove_file(folder.path().join(format!("passed-{rank}")))
                .expect("every rank ran the test");
        }
    }
}

/// Waits until every rank has got this far.
pub fn meet(ranks: &Ranks) {
    ranks.gather(&()).unwrap();
}

#[cfg(feature = "mpi")]
pub mod mpirun {
    use std::path::{Path, PathBuf};
    use std::process::Command;
    use std::sync::Mutex;

    /// It is set for the ranks, and not for the test that starts them.
    const FOLDER: &str = "DESK_RANKS_FOLDER";

    /// How a job ended.
    pub struct Job {
        pub has_succeeded: bool,
        /// All that it printed.
        pub text: String,
    }

    /// The test's folder, if this process is one of the ranks.
    pub fn folder_of_rank() -> Option<PathBuf> {
        std::env::var_os(FOLDER).map(PathBuf::from)
    }

    /// Starts the running test again, on `count` ranks.
    pub fn this_test(count: usize, folder: &Path) -> Job {
        this_test_as(&[(count, &std::env::current_exe().unwrap())], folder)
    }

    /// Starts the running test again, on so many ranks of each program.
    pub fn this_test_as(programs: &[(usize, &Path)], folder: &Path) -> Job {
        let test = std::thread::current().name().unwrap().to_owned();
        let mut command = command();
        for (index, (count, program)) in programs.iter().enumerate() {
            command.args((index > 0).then_some(":"));
            command.arg("-np").arg(count.to_string()).arg(program).args(["--exact", &test, "--nocapture"]);
        }
        run(command.env(FOLDER, folder))
    }

    /// An `mpirun` that stays on this machine, and that may have more ranks than the machine has cores.
    pub fn command() -> Command {
        let mut command = Command::new("mpirun");
        command.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--timeout", "300"]);
        let settings = [
            ("plm", "isolated"),
            ("pml", "ob1"),
            ("btl", "self,vader"),
            ("osc", "sm"),
            ("oob_tcp_if_include", "lo"),
            // Containers forbid one process to read another's memory.
            ("btl_vader_single_copy_mechanism", "none"),
            ("mpi_yield_when_idle", "1"),
        ];
        command.envs(settings.map(|(name, value)| (format!("OMPI_MCA_{name}"), value)));
        command
    }

    pub fn run(command: &mut Command) -> Job {
        // Waiting ranks spin, so two jobs at once would slow each other down.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let turn = ONE_AT_A_TIME.lock();
        let output = command.output().expect("mpirun is installed");
        drop(turn);
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(!text.contains("time limit for job execution"), "the job hung:\n{text}");
        Job { has_succeeded: output.status.success(), text }
    }
}
