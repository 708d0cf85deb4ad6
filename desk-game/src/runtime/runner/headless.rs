//! The host of a run that has no window.

use std::ops::ControlFlow;
use std::time::Duration;

use crossbeam_channel::Receiver;
use desk_core::platform::wait_for_message;

use super::interrupt;
use crate::app::game::Show;
use crate::app::{Control, Game, Loop, Options, Report};
use crate::base::{Clock, Error, Result};
use crate::runtime::driver::{Host, drive};
use crate::runtime::{Session, Signal};

/// Who takes the frames of a headless run.
enum Screen {
    Nobody,
    ThisThread(Show),
    OtherThread,
}

struct Headless {
    clock: Clock,
    interrupts: Receiver<()>,
    screen: Screen,
}

pub(super) fn play(mut game: Game, options: Options) -> Result<Report> {
    let clock = Clock::real();
    let show = game.show.take();
    let is_serial = options.loop_model == Loop::Serial;
    let session = game.start(options, clock.clone())?;
    match show {
        Some(show) if !is_serial => run_beside_screen(session, clock, show),
        Some(show) => run(session, clock, Screen::ThisThread(show)),
        None => run(session, clock, Screen::Nobody),
    }
}

/// Shows the frames on a thread of their own.
fn run_beside_screen(mut session: Session, clock: Clock, mut show: Show) -> Result<Report> {
    let feed = session.feed();
    let show_frames = move || {
        while let Some(picture) = feed.next() {
            show(picture);
            feed.shown();
        }
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .name("desk-screen".to_owned())
            .spawn_scoped(scope, show_frames)
            .map_err(|error| Error::other(format!("the screen's thread cannot start: {error}")))?;
        run(session, clock, Screen::OtherThread)
    })
}

fn run(session: Session, clock: Clock, screen: Screen) -> Result<Report> {
    // One sender stays here, so that waiting on the channel is a sleep that a signal can cut short.
    let (sender, interrupts) = crossbeam_channel::bounded(1);
    let for_signal = sender.clone();
    interrupt::on_request(move || for_signal.send(()).unwrap_or_default());
    pollster::block_on(drive(session, &mut Headless { clock, interrupts, screen }))
}

impl Host for Headless {
    async fn wait(&mut self, session: &mut Session, wake: Option<Duration>) -> ControlFlow<()> {
        let Some(wake) = wake else {
            eprintln!("warning: the run ends early, because it is paused and nothing can resume it");
            return ControlFlow::Break(());
        };
        if wait_for_message(&self.interrupts, wake.saturating_sub(self.clock.now())) {
            session.signal(self.clock.now(), Signal::Control(Control::Quit));
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }

    fn after_turn(&mut self, session: &mut Session) -> Result {
        match &mut self.screen {
            Screen::Nobody => drop(session.take_picture()),
            Screen::ThisThread(show) => session.take_picture().into_iter().for_each(show),
            Screen::OtherThread => {}
        }
        Ok(())
    }
}
