//! The screen's thread, which runs until the session ends.

use std::time::Duration;

use crossbeam_channel::Receiver;

use super::{MainThread, OnDrop};
use crate::base::{Error, Result};
use crate::runtime::Signal;
use crate::runtime::session::Feed;
use crate::runtime::window::Signals;
use crate::runtime::window::output::Output;

/// A driver may hold a hidden window's frame for ever. The end of a run waits no longer than this for it.
const LONGEST_LAST_FRAME: Duration = Duration::from_secs(10);

pub(super) struct Presenter {
    /// The output comes back, so that the window is dropped on the main thread.
    ended: Receiver<Result<Option<Output>>>,
}

impl Presenter {
    pub fn start(output: Output, pictures: Feed, signals: Signals, main_thread: MainThread) -> Result<Self> {
        let (sender, ended) = crossbeam_channel::bounded(1);
        let run = move || {
            // A game must not go on unseen after this thread has failed.
            let _quit = OnDrop { action: || signals.quit() };
            let outcome = present(output, pictures, &signals, &main_thread);
            let _ = sender.send(outcome);
        };
        std::thread::Builder::new()
            .name("desk-screen".to_owned())
            .spawn(run)
            .map_err(|error| Error::other(format!("the screen's thread cannot start: {error}")))?;
        Ok(Self { ended })
    }

    /// Waits for the thread, once the session has ended.
    pub fn end(self) -> Result {
        self.ended.recv_timeout(LONGEST_LAST_FRAME).unwrap_or(Ok(None)).map(drop)
    }
}

fn present(
    mut output: Output,
    pictures: Feed,
    signals: &Signals,
    main_thread: &MainThread,
) -> Result<Option<Output>> {
    while let Some(picture) = pictures.next() {
        let took = output.show(&picture);
        pictures.shown();
        if output.needs_repair() {
            let Some(repaired) = main_thread.run(move || output.repair().map(|()| output)) else {
                return Ok(None);
            };
            output = repaired?;
        }
        signals.send(took.map_or(Signal::Exposed, Signal::Shown));
    }
    Ok(Some(output))
}
