//! Builds a DESK game for the browser, and writes a folder that any static host can serve.
//!
//! `compile` runs Cargo, and `site` writes the folder. The page itself is in `page/`, and is the same for every game.

mod compile;
mod site;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

/// Builds the DESK game in this folder for the browser, into a folder that any static host can serve.
#[derive(Parser)]
#[command(version)]
struct Flags {
    #[command(flatten)]
    choice: compile::Choice,

    /// Ship this file or folder, which the game then reads by the same relative path. May be repeated
    #[arg(long, value_name = "PATH")]
    assets: Vec<PathBuf>,

    /// Write to this folder, rather than target/web/NAME
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,

    /// The flags that the game is started with
    #[arg(last = true, value_name = "GAME'S FLAGS")]
    game_flags: Vec<String>,
}

fn build(flags: Flags) -> anyhow::Result<()> {
    // A mistake in these is found before the long wait for the compiler.
    let assets = site::find_assets(&flags.assets)?;
    let program = compile::compile(&flags.choice)?;
    let folder = flags.out.unwrap_or_else(|| program.target_folder.join("web").join(&program.name));
    site::write(&folder, &program, &assets, &flags.game_flags)?;
    println!("{}", folder.display());
    Ok(())
}

fn main() -> ExitCode {
    match build(Flags::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
