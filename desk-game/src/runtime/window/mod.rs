//! A game in a window, on three threads.
//!
//! The window system's events carry no time, so the main thread does nothing but stamp them. A second
//! thread runs the session, and a third shows its pictures. Neither of the first two ever waits for the
//! screen.

mod events;
mod presenter;

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use desk_gpu::Gpu;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use crate::app::{Game, Options, Report};
use crate::base::{Clock, Error, Result};
use crate::runtime::session::Feed;
use crate::runtime::{Control, Session, Signal};

/// Stamps signals and passes them to the session's thread.
#[derive(Clone)]
struct Signals(Clock, Sender<(Duration, Signal)>);

impl Signals {
    fn send(&self, signal: Signal) {
        let _ = self.1.send((self.0.now(), signal));
    }
}

/// Runs a closure however its scope ends.
struct AtEnd<F: FnMut()>(F);

impl<F: FnMut()> Drop for AtEnd<F> {
    fn drop(&mut self) {
        self.0();
    }
}

pub(crate) struct Display(EventLoop<()>);

impl Display {
    pub fn open() -> Option<Self> {
        EventLoop::new().ok().map(Self)
    }

    pub fn play(self, game: Game, options: Options) -> Result<Report> {
        let (clock, gpu, (sender, inbox)) = (Clock::real(), Gpu::open(), crossbeam_channel::unbounded());
        let (title, size) = (game.name.clone(), game.size);
        let mut session = Session::new(game, options, clock.clone(), gpu.as_ref().ok().cloned())?;
        let (signals, pictures) = (Signals(clock.clone(), sender), session.feed());
        let mut app = App { title, size, gpu: Some(gpu), signals, pictures, open: None, failure: None };
        let proxy = self.0.create_proxy();
        let world = std::thread::Builder::new().name("desk-world".to_owned()).spawn(move || {
            let _close = AtEnd(|| proxy.send_event(()).unwrap_or_default());
            drive(session, &clock, &inbox)
        });
        let world =
            world.map_err(|error| Error::other(format!("the world's thread cannot start: {error}")))?;
        let ended =
            self.0.run_app(&mut app).map_err(|error| Error::other(format!("the window failed: {error}")));
        app.signals.send(Signal::Control(Control::Quit));
        let report = world.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let shown = app.open.and_then(|(_, presenter)| presenter.join().ok()).unwrap_or(Ok(()));
        app.failure.map_or(ended, Err).and(shown).and(report)
    }
}

fn drive(mut session: Session, clock: &Clock, inbox: &Receiver<(Duration, Signal)>) -> Result<Report> {
    // Other threads can use the world's door too, and do not signal.
    const LONGEST_SLEEP: Duration = Duration::from_millis(100);
    while !session.is_over() {
        let sleep = session
            .next_turn()
            .map_or(LONGEST_SLEEP, |time| time.saturating_sub(clock.now()).min(LONGEST_SLEEP));
        for (wall, signal) in inbox.recv_timeout(sleep).into_iter().chain(inbox.try_iter()) {
            session.signal(wall, signal);
        }
        session.turn()?;
    }
    session.finish()
}

struct App {
    title: String,
    size: [u32; 2],
    gpu: Option<Result<Gpu, desk_gpu::Error>>,
    signals: Signals,
    pictures: Feed,
    open: Option<(events::Watcher, std::thread::JoinHandle<Result>)>,
    failure: Option<Error>,
}

impl App {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result {
        let Some(gpu) = self.gpu.take() else { return Ok(()) };
        let size = LogicalSize::<u32>::from(self.size);
        let window = event_loop
            .create_window(Window::default_attributes().with_title(&self.title).with_inner_size(size));
        let window =
            Arc::new(window.map_err(|error| Error::other(format!("no window can be opened: {error}")))?);
        let presenter =
            presenter::start(Arc::clone(&window), gpu, self.pictures.clone(), self.signals.clone())?;
        self.open = Some((events::Watcher::new(window, self.signals.clone()), presenter));
        Ok(())
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Err(error) = self.open(event_loop) {
            self.failure = Some(error);
            event_loop.exit();
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.open.iter_mut().for_each(|(watcher, _)| watcher.take(&event));
    }

    /// The session has ended.
    fn user_event(&mut self, event_loop: &ActiveEventLoop, (): ()) {
        event_loop.exit();
    }
}
