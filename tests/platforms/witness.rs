//! A game for the tests in a browser. It reports what reached it, and makes mistakes on request.
//!
//! Q quits, B makes a sound, V saves, L loads, R restarts, M makes a mistake a little later, and P panics.

use std::sync::{Arc, Mutex};

use desk_game::governor::Knob;
use desk_game::input::{Scrolled, Touched, Typed};
use desk_game::jobs::Chore;
use desk_game::menu::Request;
use desk_game::prelude::*;
use desk_game::sound::Cue;
use desk_game::{Result, read_text};

#[derive(clap::Args)]
pub struct Flags {
    /// Report the text of this file
    #[arg(long)]
    read: Option<String>,
    /// Drop no time, however slow the machine is
    #[arg(long)]
    patient: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Witness {
    presses: Vec<Seen>,
    typed: String,
    scrolled: DVec2,
    touches: Vec<String>,
    ticks: u32,
    chores: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Seen {
    button: String,
    at: DVec2,
    /// When the button went down, in milliseconds.
    stamp: f64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Tick;
#[derive(Clone, Serialize, Deserialize)]
struct Mistake;
#[derive(Clone, Serialize, Deserialize)]
struct ChoreDone;

impl Object for Witness {
    fn define(kind: &mut Kind<Self>) {
        kind.on("press", |witness, Press { button, at, .. }, cx| {
            let stamp = 1e3 * (cx.stamp() - Time::ZERO).as_secs_f64();
            witness.presses.push(Seen { button: format!("{button:?}"), at, stamp });
            match button {
                Button::Key('q') => cx.emit(Control::Quit),
                Button::Key('b') => Cue::new("boom").play(cx),
                Button::Key('v') => cx.emit(Request::SaveSlot("quick".to_owned())),
                Button::Key('l') => cx.emit(Request::LoadSlot("quick".to_owned())),
                Button::Key('r') => cx.emit(Request::Restart),
                Button::Key('m') => _ = cx.after(Duration::from_millis(130), Mistake),
                Button::Key('p') => panic!("<b>on purpose</b>"),
                _ => {}
            }
        });
        kind.on("typed", |witness, Typed { character, .. }, _| witness.typed.push(character));
        kind.on("scrolled", |witness, Scrolled { by, .. }, _| witness.scrolled += by);
        kind.on("touched", |witness, Touched { phase, at, .. }, _| {
            witness.touches.push(format!("{phase:?} {at}"))
        });
        kind.on("mistake", |_, Mistake, cx| _ = cx.at(Time::ZERO, Tick));
        kind.on("chore", |witness, ChoreDone, _| witness.chores += 1);
        kind.on("tick", |witness, Tick, cx| {
            witness.ticks += 1;
            cx.after(Duration::from_millis(10), Tick);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(Duration::from_millis(10), Tick);
    }
}

pub fn game(flags: Flags, _: &mut Options) -> Result<Game> {
    let text = flags.read.map(read_text).transpose()?;
    let size = Arc::new(Mutex::new(DVec2::ZERO));
    let drawn_size = Arc::clone(&size);
    let game = Game::new("witness");
    let game = if flags.patient { game.catch_up(Duration::from_secs(3600)) } else { game };
    Ok(game
        .sound("boom", desk_all_examples::sounds::boom(0.5))
        .spawn(Witness::default())
        .chore(Chore::new(Knob::new("chore", [1.0]), |_, _| || ChoreDone))
        .draw(move |_, canvas| {
            *drawn_size.lock().unwrap() = canvas.size();
            canvas.circle(dvec2(100.0, 100.0), 50.0, Colour::hex(0xd9480f));
        })
        .report(move |view, report| {
            report
                .set("witness", view.single::<Witness>())
                .set("text", &text)
                .set("points", *size.lock().unwrap());
            Ok(())
        }))
}
