//! A game in a window, on three threads.
//!
//! The window system's events carry no time, so the main thread does nothing but stamp them (`events`). The
//! world's thread runs the session, and the screen's thread shows its pictures (`presenter`).
//!
//! Invariant: the main thread never waits for the other two, so stamps are accurate however slow a frame is.

mod events;
mod input;
mod presenter;
mod shipping;

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use desk_gpu::Gpu;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowAttributes, WindowId};

use crate::app::{Game, Options, Report};
use crate::base::{Clock, Error, Result};
use crate::runtime::session::Feed;
use crate::runtime::{Control, Session, Signal};

/// Other threads can use the world's door without signalling, so the world's thread wakes at least this often.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);

/// A signal, with the time at which it happened.
struct Stamped {
    wall: Duration,
    signal: Signal,
}

/// Stamps signals and passes them to the world's thread.
#[derive(Clone)]
struct Signals {
    clock: Clock,
    sender: Sender<Stamped>,
}

impl Signals {
    fn send(&self, signal: Signal) {
        // Once the session has ended, nobody listens.
        let _ = self.sender.send(Stamped { wall: self.clock.now(), signal });
    }

    fn quit(&self) {
        self.send(Signal::Control(Control::Quit));
    }
}

/// Runs a closure when its scope ends, even by a panic.
struct OnDrop<F: FnMut()> {
    action: F,
}

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.action)();
    }
}

/// A connection to the window system.
pub(crate) struct Display {
    event_loop: EventLoop<()>,
}

impl Display {
    pub fn open() -> Option<Self> {
        let event_loop = EventLoop::new().ok()?;
        Some(Self { event_loop })
    }

    /// Plays the game in a window until it ends or the window is closed.
    pub fn play(self, game: Game, options: Options) -> Result<Report> {
        let clock = Clock::real();
        let gpu = Gpu::open();
        let attributes = Window::default_attributes().with_title(&game.name);
        let attributes = attributes.with_inner_size(LogicalSize::<u32>::from(game.size));
        let attributes = shipping::attributes(&game.window, attributes);
        let remote = shipping::Remote::default();
        let mut session = Session::new(game, options, clock.clone(), gpu.as_ref().ok().cloned())?;
        session.open_sound();

        let (sender, inbox) = crossbeam_channel::unbounded();
        let signals = Signals { clock: clock.clone(), sender };
        let for_interrupt = signals.clone();
        crate::runtime::runner::interrupt::on_request(move || for_interrupt.quit());
        #[cfg(feature = "gamepad")]
        let _gamepads = {
            let signals = signals.clone();
            crate::runtime::gamepad::watch::start(move |signal| signals.send(signal))
        };
        let pictures = session.feed();
        let mut app = App {
            attributes,
            remote: remote.clone(),
            gpu: Some(gpu),
            signals,
            pictures,
            window: None,
            failure: None,
        };

        let proxy = self.event_loop.create_proxy();
        let run_session = move || {
            let _close_window = OnDrop { action: || proxy.send_event(()).unwrap_or_default() };
            drive(session, &clock, &inbox, &remote)
        };
        let world_thread = std::thread::Builder::new()
            .name("desk-world".to_owned())
            .spawn(run_session)
            .map_err(|error| Error::other(format!("the world's thread cannot start: {error}")))?;

        let window_result = self.event_loop.run_app(&mut app);
        app.signals.quit();
        let report = world_thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let screen_result = app.window.and_then(|window| window.presenter.join().ok()).unwrap_or(Ok(()));

        // A failure of the window or the screen is what ended the run, so it is reported first.
        if let Some(failure) = app.failure {
            return Err(failure);
        }
        window_result.map_err(|error| Error::other(format!("the window failed: {error}")))?;
        screen_result?;
        report
    }
}

/// The world's thread: sleeps until a turn is due or a signal comes.
fn drive(
    mut session: Session,
    clock: &Clock,
    inbox: &Receiver<Stamped>,
    remote: &shipping::Remote,
) -> Result<Report> {
    while !session.is_over() {
        let sleep = match session.next_turn() {
            Some(time) => time.saturating_sub(clock.now()).min(LONGEST_SLEEP),
            None => LONGEST_SLEEP,
        };
        if let Ok(first) = inbox.recv_timeout(sleep) {
            session.signal(first.wall, first.signal);
        }
        for next in inbox.try_iter() {
            session.signal(next.wall, next.signal);
        }
        if let Err(error) = session.turn() {
            return Err(session.abandon(error));
        }
        remote.follow(&mut session);
    }
    session.finish()
}

/// The main thread's state.
struct App {
    attributes: WindowAttributes,
    remote: shipping::Remote,
    /// The GPU, or why there is none. It moves to the screen's thread when the window opens.
    gpu: Option<Result<Gpu, desk_gpu::Error>>,
    signals: Signals,
    pictures: Feed,
    window: Option<OpenWindow>,
    /// Why the window could not be opened.
    failure: Option<Error>,
}

struct OpenWindow {
    watcher: events::Watcher,
    presenter: JoinHandle<Result>,
}

impl App {
    /// Opens the window, unless it has been opened already.
    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result {
        let Some(gpu) = self.gpu.take() else { return Ok(()) };
        let window = event_loop
            .create_window(self.attributes.clone())
            .map_err(|error| Error::other(format!("no window can be opened: {error}")))?;
        let window = Arc::new(window);
        self.remote.connect(&window);
        let presenter =
            presenter::start(Arc::clone(&window), gpu, self.pictures.clone(), self.signals.clone())?;
        let watcher = events::Watcher::new(window, self.signals.clone());
        self.window = Some(OpenWindow { watcher, presenter });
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
        if let Some(window) = &mut self.window {
            window.watcher.take(&event);
        }
    }

    /// The session has ended.
    fn user_event(&mut self, event_loop: &ActiveEventLoop, (): ()) {
        event_loop.exit();
    }
}
