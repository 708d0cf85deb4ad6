//! Has Cargo compile a game to WebAssembly. The game's manifest needs no settings for that.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

const TARGET: &str = "wasm32-unknown-unknown";
const SIMD: &str = "-Ctarget-feature=+simd128";

/// Which program to build. Each flag means what it does to Cargo.
#[derive(clap::Args)]
pub struct Choice {
    /// The package that holds the game
    #[arg(long, short, value_name = "NAME")]
    package: Option<String>,
    /// Build this example
    #[arg(long, value_name = "NAME", conflicts_with = "bin")]
    example: Option<String>,
    /// Build this binary
    #[arg(long, value_name = "NAME")]
    bin: Option<String>,
    /// Turn these features on
    #[arg(long, value_name = "LIST")]
    features: Option<String>,
    /// Leave the package's default features off
    #[arg(long)]
    no_default_features: bool,
    /// Optimise for the size of the download (s), for speed (3), or not at all (0)
    #[arg(long, value_name = "LEVEL", default_value = "s", value_parser = ["0", "1", "2", "3", "s", "z"])]
    opt_level: String,
}

pub struct Program {
    pub name: String,
    pub wasm: PathBuf,
    pub target_folder: PathBuf,
}

#[derive(Deserialize)]
struct Workspace {
    target_directory: PathBuf,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

/// One of Cargo's messages, if it is about a program.
#[derive(Deserialize)]
struct Artifact {
    target: Named,
    executable: PathBuf,
}

pub fn compile(choice: &Choice) -> Result<Program> {
    let metadata = output_of(Command::new("cargo").args(["metadata", "--no-deps", "--format-version=1"]))?;
    let workspace: Workspace = serde_json::from_str(&metadata).context("Cargo's metadata cannot be read")?;
    install_target()?;

    let messages = output_of(&mut build_command(choice))?;
    let mut programs: Vec<Artifact> =
        messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    if programs.len() > 1 {
        let names: Vec<_> = programs.iter().map(|program| program.target.name.as_str()).collect();
        bail!("there are several programs ({}); choose one with --bin", names.join(", "));
    }
    let program =
        programs.pop().context("there is no program here; choose one with --package or --example")?;
    Ok(Program {
        name: program.target.name,
        wasm: program.executable,
        target_folder: workspace.target_directory,
    })
}

fn build_command(choice: &Choice) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.args([
        "build",
        "--target",
        TARGET,
        "--profile=browser",
        "--message-format=json-render-diagnostics",
    ]);
    let level = if choice.opt_level.parse::<u8>().is_ok() {
        choice.opt_level.clone()
    } else {
        format!("'{}'", choice.opt_level)
    };
    cargo.arg("--config=profile.browser.inherits='release'");
    cargo.arg(format!("--config=profile.browser.opt-level={level}"));
    // The wave's loops and the CPU's renderer are small, and are always worth compiling for speed.
    cargo.arg("--config=profile.browser.package.desk-gpu.opt-level=3");
    // Cargo takes its compiler flags from the environment or from its settings, and never from both.
    match std::env::var("RUSTFLAGS") {
        Ok(own_flags) => cargo.env("RUSTFLAGS", format!("{own_flags} {SIMD}")),
        Err(_) => cargo.arg(format!("--config=target.{TARGET}.rustflags=['{SIMD}']")),
    };

    let Choice { package, example, bin, features, no_default_features, .. } = choice;
    for (flag, value) in [("package", package), ("example", example), ("bin", bin), ("features", features)] {
        cargo.args(value.iter().map(|value| format!("--{flag}={value}")));
    }
    cargo.args(no_default_features.then_some("--no-default-features"));
    cargo
}

/// Has rustup fetch Rust's library for the browser, unless it is there.
fn install_target() -> Result<()> {
    let library = output_of(Command::new("rustc").args(["--print=target-libdir", "--target", TARGET]))?;
    if !PathBuf::from(library.trim_end()).is_dir() {
        output_of(Command::new("rustup").args(["target", "add", TARGET])).with_context(|| {
            format!("Rust's target {TARGET} is missing; install it as you installed Rust")
        })?;
    }
    Ok(())
}

/// Runs a command, whose errors and progress go straight to the user.
fn output_of(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("{name} cannot be run"))?;
    ensure!(output.status.success(), "{name} failed");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
