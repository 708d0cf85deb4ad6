//! The edge on Linux, Windows and macOS: three threads.
//!
//! The window system's events carry no time, so the main thread does little but stamp them. The world's thread runs
//! the loop, and the screen's thread shows its pictures (`presenter`).
//!
//! Invariant: until the run has ended, the main thread never waits for the other two.

mod presenter;

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use desk_core::platform::wait_for_message;
use desk_gpu::{Error as GpuError, Gpu};
use presenter::Presenter;
use winit::event_loop::{EventLoop, EventLoopProxy};
use winit::platform::run_on_demand::EventLoopExtRunOnDemand;
use winit::window::Window;

use super::app::{self, App, Edge};
use super::output::Output;
use super::{Inbox, Signals, shipping};
use crate::app::{Control, Game, Options, Report};
use crate::base::{Clock, Error, Result};
use crate::runtime::Session;
use crate::runtime::driver::{Host, drive};
use crate::runtime::session::Feed;

thread_local! {
    /// A process can make only one event loop, so it is kept for the next game. It is never dropped, because a
    /// driver may have ended before the thread's values do.
    static EVENT_LOOP: Cell<Option<&'static mut EventLoop<()>>> = const { Cell::new(None) };
}

/// The time of the event that is being handled. The main thread is never busy, so that is now.
pub(super) fn time_of_event(clock: &Clock) -> Duration {
    clock.now()
}

/// Does nothing, because the world's thread sleeps on the channel of signals.
pub(super) fn wake_loop() {}

/// A connection to the window system.
pub(crate) struct Display {
    event_loop: &'static mut EventLoop<()>,
}

impl Display {
    pub fn open() -> Option<Self> {
        let event_loop = EVENT_LOOP.take().or_else(|| Some(Box::leak(Box::new(EventLoop::new().ok()?))))?;
        Some(Self { event_loop })
    }

    /// Plays the game in a window until it ends or the window is closed.
    pub fn play(self, game: Game, options: Options) -> Result<Report> {
        let report = play(self.event_loop, game, options);
        EVENT_LOOP.set(Some(self.event_loop));
        report
    }
}

fn play(event_loop: &mut EventLoop<()>, game: Game, options: Options) -> Result<Report> {
    let clock = Clock::real();
    let gpu = Gpu::open();
    let attributes = app::attributes(&game);
    let mut session = Session::new(game, options, clock.clone(), gpu.as_ref().ok().cloned())?;
    session.open_sound();
    let pictures = session.feed();

    let (signals, inbox) = Signals::new(&clock);
    let for_interrupt = signals.clone();
    crate::runtime::runner::interrupt::on_request(move || for_interrupt.quit());
    #[cfg(feature = "gamepad")]
    let _gamepads = {
        let signals = signals.clone();
        crate::runtime::gamepad::watch::start(move |signal| signals.send(signal))
    };
    let (sender, errands) = crossbeam_channel::unbounded();
    let main_thread = MainThread { errands: sender, waker: event_loop.create_proxy() };
    let (sender, controls) = crossbeam_channel::unbounded();
    let host = Desktop { inbox, controls: sender, main_thread: main_thread.clone() };
    let world = WorldThread::start(session, host)?;

    let threads = Threads {
        signals: signals.clone(),
        main_thread,
        errands,
        controls,
        window: None,
        world: Some(world),
        unshown: Some((gpu, pictures)),
        presenter: None,
        outcome: None,
    };
    let mut app = App::new(attributes, signals, threads);
    let window_result = event_loop.run_app_on_demand(&mut app);
    app.edge.end();
    let outcome = app.edge.outcome.take().expect("`end` leaves an outcome");
    window_result.map_err(|error| Error::other(format!("the window failed: {error}")))?;
    outcome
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

type Errand = Box<dyn FnOnce() + Send>;

/// Lets the other threads reach the main one.
#[derive(Clone)]
struct MainThread {
    errands: Sender<Errand>,
    waker: EventLoopProxy<()>,
}

impl MainThread {
    fn wake(&self) {
        let _ = self.waker.send_event(());
    }

    /// Waits while the main thread does `work`. `None` means that the run ended first.
    fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let (sender, answer) = crossbeam_channel::bounded(1);
        self.errands.send(Box::new(move || sender.send(work()).unwrap_or_default())).ok()?;
        self.wake();
        answer.recv().ok()
    }
}

struct WorldThread {
    thread: JoinHandle<Result<Report>>,
    /// Closes when the run has written its files.
    running: Receiver<()>,
}

impl WorldThread {
    fn start(session: Session, mut host: Desktop) -> Result<Self> {
        let main_thread = host.main_thread.clone();
        let (token, running) = crossbeam_channel::bounded(1);
        let run = move || {
            let _wake = OnDrop { action: || main_thread.wake() };
            let _token = token;
            pollster::block_on(drive(session, &mut host))
        };
        let thread = std::thread::Builder::new()
            .name("desk-world".to_owned())
            .spawn(run)
            .map_err(|error| Error::other(format!("the world's thread cannot start: {error}")))?;
        Ok(Self { thread, running })
    }

    fn has_ended(&self) -> bool {
        self.running.try_recv().is_err_and(|error| error.is_disconnected())
    }
}

/// What surrounds the session on the world's thread.
struct Desktop {
    inbox: Inbox,
    /// Takes the controls for the window to the main thread.
    controls: Sender<Control>,
    main_thread: MainThread,
}

impl Host for Desktop {
    async fn wait(&mut self, session: &mut Session, wake: Option<Duration>) -> ControlFlow<()> {
        wait_for_message(&self.inbox.receiver, self.inbox.sleep_before(wake));
        self.inbox.deliver(session);
        ControlFlow::Continue(())
    }

    /// The screen's thread takes the pictures.
    fn after_turn(&mut self, session: &mut Session) -> Result {
        for control in session.take_window_controls() {
            let _ = self.controls.send(control);
            self.main_thread.wake();
        }
        Ok(())
    }
}

/// The main thread's hold on the other two.
struct Threads {
    signals: Signals,
    main_thread: MainThread,
    errands: Receiver<Errand>,
    /// The controls for the window wait here until it is open.
    controls: Receiver<Control>,
    window: Option<Arc<Window>>,
    /// `None` once it has been joined.
    world: Option<WorldThread>,
    /// What the screen's thread is given when the window opens: the GPU or why there is none, and the pictures.
    unshown: Option<(Result<Gpu, GpuError>, Feed)>,
    presenter: Option<Result<Presenter>>,
    outcome: Option<Result<Report>>,
}

impl Edge for Threads {
    fn opened(&mut self, window: Result<Arc<Window>>) {
        let Some((gpu, pictures)) = self.unshown.take() else { return };
        self.window = window.as_ref().ok().cloned();
        #[cfg(windows)]
        if let (Ok(window), Some(world)) = (&window, &self.world) {
            let signals = self.signals.clone();
            let running = world.running.clone();
            crate::runtime::windows::watch_logoff(window, move || {
                signals.quit();
                let _ = running.recv();
            });
        }
        let presenter = window.and_then(|window| Output::new(window, gpu)).and_then(|output| {
            Presenter::start(output, pictures, self.signals.clone(), self.main_thread.clone())
        });
        if presenter.is_err() {
            self.signals.quit();
        }
        self.presenter = Some(presenter);
    }

    fn tend(&mut self) -> bool {
        for errand in self.errands.try_iter() {
            errand();
        }
        if let Some(window) = &self.window {
            for control in self.controls.try_iter() {
                shipping::apply(window, control);
            }
        }
        self.world.as_ref().is_some_and(|world| !world.has_ended())
    }

    fn end(&mut self) {
        let Some(world) = self.world.take() else { return };
        self.signals.quit();
        // A thread that is waiting for an errand stops waiting.
        self.errands = crossbeam_channel::never();
        let report = world.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let screen_result = self.presenter.take().map_or(Ok(()), |presenter| presenter?.end());
        self.window = None;
        // A failure of the window or the screen is what ended the run, so it is reported first.
        self.outcome = Some(screen_result.and(report));
    }

    fn end_unasked(&mut self) {
        self.end();
        // After Cmd-Q the event loop never returns, so no caller will see the outcome.
        if cfg!(target_os = "macos")
            && let Some(Err(error)) = &self.outcome
        {
            eprintln!("error: {error}");
        }
    }
}
