//! The main thread's part on every platform: it opens the window, watches it and closes it.

use std::sync::Arc;

use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::{Window, WindowAttributes, WindowId};

use super::events::Watcher;
use super::{Signals, shipping};
use crate::app::Game;
use crate::base::{Error, Result};

/// What an edge does on the main thread.
pub(super) trait Edge {
    /// The window has been opened, or could not be.
    fn opened(&mut self, window: Result<Arc<Window>>);

    /// Does what other threads have asked for. Says whether the run is still going.
    fn tend(&mut self) -> bool {
        true
    }

    /// Ends the run, if it is still going, and lets go of the window.
    fn end(&mut self) {}

    /// The same, when the event loop is ending under a game that has not asked for that.
    fn end_unasked(&mut self) {}
}

/// The window that a game asks for.
pub(super) fn attributes(game: &Game) -> WindowAttributes {
    let size = LogicalSize::<u32>::from(game.size);
    shipping::attributes(
        &game.window,
        Window::default_attributes().with_title(&game.name).with_inner_size(size),
    )
}

pub(super) struct App<E> {
    pub edge: E,
    signals: Signals,
    stage: Stage,
}

enum Stage {
    Unopened(Box<WindowAttributes>),
    Open(Watcher),
    /// The window has been dropped. The event loop has to go round once more to take it off the screen.
    Closed,
}

impl<E: Edge> App<E> {
    pub fn new(attributes: WindowAttributes, signals: Signals, edge: E) -> Self {
        Self { edge, signals, stage: Stage::Unopened(Box::new(attributes)) }
    }
}

impl<E: Edge> ApplicationHandler for App<E> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let Stage::Unopened(attributes) = &self.stage else { return };
        let window = event_loop
            .create_window(WindowAttributes::clone(attributes))
            .map(Arc::new)
            .map_err(|error| Error::other(format!("no window can be opened: {error}")));
        self.stage = match &window {
            Ok(window) => Stage::Open(Watcher::new(Arc::clone(window), self.signals.clone())),
            Err(_) => Stage::Closed,
        };
        self.edge.opened(window);
    }

    fn window_event(&mut self, _: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        // The last events of an earlier game's window may still come.
        if let Stage::Open(watcher) = &mut self.stage
            && watcher.window_id() == id
        {
            watcher.take(&event);
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        match &mut self.stage {
            Stage::Unopened(_) => {}
            Stage::Open(watcher) if self.edge.tend() => event_loop.set_control_flow(watcher.poll()),
            Stage::Open(watcher) => {
                watcher.hide();
                self.edge.end();
                self.stage = Stage::Closed;
                event_loop.set_control_flow(ControlFlow::Poll);
            }
            Stage::Closed => event_loop.exit(),
        }
    }

    /// While a window is being dragged on Windows, `about_to_wait` is not called.
    fn user_event(&mut self, _: &ActiveEventLoop, (): ()) {
        self.edge.tend();
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        if matches!(self.stage, Stage::Open(_)) {
            self.edge.end_unasked();
        }
    }
}
