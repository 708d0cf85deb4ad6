//! Hands finished frames to whatever shows them.
//!
//! Invariant: at most one finished frame waits to be shown, so the picture is never more than a frame behind.

use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use desk_gpu::draw::Picture;

/// A screen that has stalled, as a hidden window's may, holds the world up for no longer than this.
const LONGEST_WAIT: Duration = Duration::from_millis(250);

/// The session's end of the hand-over. It holds the one finished frame that waits to be shown.
pub(super) struct Outbox {
    sender: Sender<Picture>,
    receiver: Receiver<Picture>,
    /// Gets a message when a frame has been shown. `None` unless another thread shows the frames.
    shown: Option<Receiver<()>>,
    /// Whether a frame has been handed over and not yet waited for.
    is_showing: bool,
    /// What the last frame took to show, if the world's own thread showed it.
    pub showing_here: Duration,
}

/// The screen's end of the hand-over.
#[derive(Clone)]
pub(crate) struct Feed {
    pictures: Receiver<Picture>,
    shown: Sender<()>,
}

impl Outbox {
    pub fn new() -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        Self { sender, receiver, shown: None, is_showing: false, showing_here: Duration::ZERO }
    }

    pub fn feed(&mut self) -> Feed {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        self.shown = Some(receiver);
        Feed { pictures: self.receiver.clone(), shown: sender }
    }

    pub fn has_room(&self) -> bool {
        self.receiver.is_empty()
    }

    pub fn put(&mut self, picture: Picture) {
        // A message about an earlier frame must not be mistaken for one about this frame.
        if let Some(shown) = &self.shown {
            let _ = shown.try_recv();
        }
        self.is_showing = self.sender.try_send(picture).is_ok();
    }

    pub fn take(&self) -> Option<Picture> {
        self.receiver.try_recv().ok()
    }

    /// Waits until the last frame has been shown, if another thread is showing it.
    pub fn wait_until_shown(&mut self) {
        let Some(shown) = &self.shown else { return };
        if std::mem::take(&mut self.is_showing) {
            let _ = shown.recv_timeout(LONGEST_WAIT);
        }
    }
}

impl Feed {
    /// Waits for the next frame. Returns `None` once the session has ended.
    pub fn next(&self) -> Option<Picture> {
        self.pictures.recv().ok()
    }

    /// Tells the session that the frame has been shown.
    pub fn shown(&self) {
        let _ = self.shown.try_send(());
    }
}
