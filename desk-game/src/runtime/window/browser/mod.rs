//! The edge in a browser: one thread, which the loop gives back to the page between frames.
//!
//! A turn is taken only when the browser asks for a frame. It asks for none while the tab is hidden, so the world
//! then stands still, and the pacer drops that time.

mod journal;

use std::cell::Cell;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use desk_core::Rate;
use desk_gpu::Gpu;
use journal::RunningJournal;
pub(crate) use journal::rescue_journal;
use wasm_bindgen::prelude::*;
use winit::event_loop::EventLoop;
use winit::platform::web::{EventLoopExtWebSys, WindowAttributesExtWebSys};
use winit::window::Window;

use super::app::{self, App, Edge};
use super::output::Output;
use super::{Inbox, Signals, shipping};
use crate::app::{Game, Options, Report};
use crate::base::{Clock, Error, Result};
use crate::runtime::driver::{Host, drive};
use crate::runtime::{Session, Signal};

// `desk-web/page/desk.js` is the other side. Times are in milliseconds, on the page's clock.
#[wasm_bindgen(js_namespace = desk)]
extern "C" {
    /// The game is about to draw its first frame, with this renderer.
    fn started(title: &str, renderer: &str);
    /// The browser's own stamp on the event that is being handled, or else now.
    #[wasm_bindgen(js_name = timeOfEvent)]
    fn page_time_of_event() -> f64;
    /// The screen's rate in hertz, as the page has measured it.
    #[wasm_bindgen(js_name = refreshRate)]
    fn refresh_rate() -> f64;
    /// Sleeps for this long or until it is woken, and then until the next refresh, whose time it gives. If the page
    /// has a request meanwhile, it gives the request's name at once.
    async fn next(sleep: f64) -> JsValue;
    /// Ends the sleep of `next`.
    #[wasm_bindgen(js_name = wake)]
    pub(super) fn wake_loop();
}

#[wasm_bindgen(js_namespace = performance)]
extern "C" {
    #[wasm_bindgen(js_name = now)]
    fn page_time() -> f64;
}

thread_local! {
    /// The page's time when the game's clock read zero.
    static CLOCK_START: Cell<f64> = const { Cell::new(0.0) };
}

fn on_clock(page_time: f64) -> Duration {
    Duration::try_from_secs_f64((page_time - CLOCK_START.get()) / 1e3).unwrap_or_default()
}

/// The time of the event that is being handled. It may have waited behind a long frame.
pub(super) fn time_of_event(_: &Clock) -> Duration {
    on_clock(page_time_of_event())
}

/// Where the event loop leaves the window.
#[derive(Clone, Default)]
struct Opened(Rc<Cell<Option<Result<Arc<Window>>>>>);

impl Edge for Opened {
    fn opened(&mut self, window: Result<Arc<Window>>) {
        self.0.set(Some(window));
    }
}

async fn open_window(game: &Game, signals: Signals) -> Result<Arc<Window>> {
    let event_loop = EventLoop::new().map_err(|_| Error::other("a page can play only one game"))?;
    let opened = Opened::default();
    event_loop.spawn_app(App::new(app::attributes(game).with_append(true), signals, opened.clone()));
    loop {
        next(0.0).await;
        if let Some(window) = opened.0.take() {
            return window;
        }
    }
}

/// Plays the game on a canvas that fills the page.
pub(crate) async fn play(game: Game, options: Options) -> Result<Report> {
    let clock = Clock::real();
    CLOCK_START.set(page_time() - 1e3 * clock.now().as_secs_f64());
    let (signals, inbox) = Signals::new(&clock);
    // WebGL2 belongs to a canvas, and a wave needs the GPU, so the order is the reverse of a desktop's.
    let window = open_window(&game, signals).await?;
    let gpu = Gpu::open_in_browser(Arc::clone(&window)).await;
    let session_gpu = gpu.as_ref().ok().cloned();
    let output = Output::new(Arc::clone(&window), gpu)?;

    let title = game.name.clone();
    let journal = RunningJournal::new(&options);
    let mut session = Session::new(game, options, clock, session_gpu.clone())?;
    session.open_sound();
    started(&title, session_gpu.as_ref().map_or("the CPU", Gpu::name));
    let mut page = Page {
        inbox,
        window,
        output,
        journal,
        hertz: 0.0,
        #[cfg(feature = "gamepad")]
        gamepads: crate::runtime::Gamepads::open(),
    };
    let report = drive(session, &mut page).await;
    page.journal.leave_with_page();
    report
}

struct Page {
    inbox: Inbox,
    window: Arc<Window>,
    output: Output,
    journal: RunningJournal,
    /// The refresh rate that the session has been told.
    hertz: f64,
    #[cfg(feature = "gamepad")]
    gamepads: Option<crate::runtime::Gamepads>,
}

impl Page {
    /// Returns the time of the next refresh that should have a turn.
    async fn next_refresh(&mut self, session: &mut Session, wake: Option<Duration>) -> Duration {
        loop {
            // A browser has no events for a gamepad's buttons, so they are looked at on every refresh.
            let is_busy = cfg!(feature = "gamepad") || !self.inbox.receiver.is_empty();
            let sleep = if is_busy { Duration::ZERO } else { self.inbox.sleep_before(wake) };
            let answer = next(1e3 * sleep.as_secs_f64()).await;
            if let Some(time) = answer.as_f64() {
                return on_clock(time);
            }
            match answer.as_string().as_deref() {
                Some("journal") => self.journal.download(session),
                // A page is given no time to end its run. Being hidden is the last thing that it is sure to hear.
                Some("hidden") => session.write_save_so_far(),
                _ => {}
            }
        }
    }
}

impl Host for Page {
    async fn wait(&mut self, session: &mut Session, wake: Option<Duration>) -> ControlFlow<()> {
        self.journal.keep_recording(session);
        let refresh = self.next_refresh(session, wake).await;
        self.inbox.deliver(session);
        #[cfg(feature = "gamepad")]
        for signal in self.gamepads.iter_mut().flat_map(|gamepads| gamepads.poll(Duration::ZERO)) {
            session.signal(refresh, signal);
        }
        let hertz = refresh_rate();
        if std::mem::replace(&mut self.hertz, hertz) != hertz {
            session.signal(refresh, Signal::Refresh(Rate::hz(hertz)));
        }
        session.follow_refresh(refresh);
        journal::note_next_turn(session);
        ControlFlow::Continue(())
    }

    fn after_turn(&mut self, session: &mut Session) -> Result {
        for control in session.take_window_controls() {
            shipping::apply(&self.window, control);
        }
        let Some(picture) = session.take_picture() else { return Ok(()) };
        match self.output.show(&picture) {
            Some(took) => session.count_showing_on_this_thread(took),
            None => session.signal(self.inbox.clock.now(), Signal::Exposed),
        }
        self.output.repair()
    }
}
