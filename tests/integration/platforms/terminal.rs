//! A run whose terminal is closed.

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::needs;

#[test]
fn closing_the_terminal_writes_the_save() {
    let folder = tempfile::tempdir().unwrap();
    let wait_for = |name: &str| {
        let is_written = || folder.path().join(name).metadata().is_ok_and(|file| file.len() > 0);
        for _ in (0..6000).take_while(|_| !is_written()) {
            std::thread::sleep(Duration::from_millis(10));
        }
        assert!(is_written(), "{name} was not written");
    };
    // `script` gives the game a terminal, which closes when `script` is killed.
    let game = format!(
        "exec '{}' --headless --realtime --seconds 120 --record journal --save save",
        env!("CARGO_BIN_EXE_play")
    );
    let mut script = Command::new("script");
    script.args(["--quiet", "--command", &game, "/dev/null"]).env("GAME", "hello").current_dir(&folder);
    let script = script.stdin(Stdio::piped()).stdout(Stdio::null()).spawn();
    let Some(mut script) = needs::or_skip(script.map_err(|error| format!("script: {error}"))) else { return };
    wait_for("journal");
    script.kill().unwrap();
    script.wait().unwrap();
    wait_for("save");
    desk_game::Save::read(folder.path().join("save")).unwrap();
}
