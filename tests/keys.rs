//! A game that reports what the keyboard and the wheel did, and quits at Escape.

use desk_game::input::Typed;
use desk_game::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Log {
    buttons: Vec<String>,
    text: String,
}

impl Object for Log {
    fn define(kind: &mut Kind<Self>) {
        kind.on("press", |log, press: Press, cx| match press.button {
            Button::Escape => cx.emit(Control::Quit),
            button => log.buttons.push(format!("+{button}")),
        });
        kind.on("release", |log, release: Release, _| {
            if release.button == Button::Shift {
                log.buttons.push("-Shift".to_owned());
            }
        });
        kind.on("typed", |log, typed: Typed, _| typed.edit(&mut log.text));
    }
}

pub fn run() -> ExitCode {
    let game = Game::new("keys").size(200, 100).spawn(Log::default()).still_when(|_| true);
    let game = game.report(|view, report| {
        let log = view.single::<Log>().cloned().unwrap_or_default();
        report.set("buttons", log.buttons.join(" ")).set("text", log.text);
        Ok(())
    });
    game.run()
}
