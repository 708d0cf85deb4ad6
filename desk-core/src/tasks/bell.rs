//! Wakes the thread that called a graph.
//!
//! The bell is a channel with room for one message. Whoever gives the calling thread something to do
//! changes the board first and rings afterwards. A ring that comes before the caller sleeps stays in the
//! channel, and the caller looks at the board after every ring. So no wake-up is lost.

use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender};

use super::Pool;
use super::gate::Gate;
use crate::base::lock::lock;

pub(super) struct Bell {
    sender: Sender<()>,
    receiver: Receiver<()>,
    /// How to invite a worker, while a run that uses workers lasts.
    helpers: Mutex<Option<(Pool, Arc<Gate>)>>,
}

impl Default for Bell {
    fn default() -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        Self { sender, receiver, helpers: Mutex::new(None) }
    }
}

impl Bell {
    pub fn ring(&self) {
        // A full channel means that the bell has been rung already.
        let _ = self.sender.try_send(());
    }

    /// Rings, and also invites a worker, because the calling thread may be busy with a task.
    pub fn ring_and_invite(&self) {
        self.ring();
        if let Some((pool, gate)) = &*lock(&self.helpers) {
            pool.invite(gate, 1);
        }
    }

    /// The channel on which the calling thread sleeps.
    pub fn rings(&self) -> &Receiver<()> {
        &self.receiver
    }

    pub fn set_helpers(&self, helpers: Option<(Pool, Arc<Gate>)>) {
        *lock(&self.helpers) = helpers;
    }
}
