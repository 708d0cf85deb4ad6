//! How finished frames reach whatever shows them, and how far the two may overlap.

use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use desk_gpu::draw::Picture;

/// A screen that has stalled, as a hidden window's may, holds the world up no longer than this.
const LONGEST_WAIT: Duration = Duration::from_millis(250);

/// The session's end. It holds the one finished frame that waits to be shown.
pub(super) struct Outbox {
    pictures: (Sender<Picture>, Receiver<Picture>),
    /// Says when a frame has been shown, if another thread shows them.
    shown: Option<Receiver<()>>,
    is_showing: bool,
}

/// The screen's end.
#[derive(Clone)]
pub(crate) struct Feed(Receiver<Picture>, Sender<()>);

impl Outbox {
    pub fn new() -> Self {
        Self { pictures: crossbeam_channel::bounded(1), shown: None, is_showing: false }
    }

    pub fn feed(&mut self) -> Feed {
        let (sender, shown) = crossbeam_channel::bounded(1);
        self.shown = Some(shown);
        Feed(self.pictures.1.clone(), sender)
    }

    pub fn has_room(&self) -> bool {
        self.pictures.1.is_empty()
    }

    pub fn put(&mut self, picture: Picture) {
        self.shown.iter().for_each(|shown| _ = shown.try_recv());
        self.is_showing = self.pictures.0.try_send(picture).is_ok();
    }

    pub fn take(&self) -> Option<Picture> {
        self.pictures.1.try_recv().ok()
    }

    /// Waits until the last frame has been shown.
    pub fn join(&mut self) {
        if let Some(shown) = self.shown.as_ref().filter(|_| std::mem::take(&mut self.is_showing)) {
            let _ = shown.recv_timeout(LONGEST_WAIT);
        }
    }
}

impl Feed {
    /// The next frame, or `None` once the session has ended.
    pub fn next(&self) -> Option<Picture> {
        self.0.recv().ok()
    }

    pub fn shown(&self) {
        let _ = self.1.try_send(());
    }
}
