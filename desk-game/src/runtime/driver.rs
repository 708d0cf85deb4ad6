//! The one loop that runs a session, whether headless, in a window or in a browser.
//!
//! The loop itself never blocks and starts no thread. It awaits its [`Host`], which knows how time passes where the
//! game runs: on a desktop a wait blocks the world's thread, and in a browser it yields to the page.
//!
//! Invariant: however a run ends (at its time, by a signal or with an error), its session is finished or abandoned,
//! and so writes what files it can.

use std::ops::ControlFlow;
use std::time::Duration;

use crate::app::Report;
use crate::base::Result;
use crate::runtime::Session;

/// What surrounds a session.
pub(super) trait Host {
    /// Returns when the session's clock reads `wake`, or sooner if something happens, and passes on the signals that
    /// have come. `Break` ends the run.
    async fn wait(&mut self, session: &mut Session, wake: Option<Duration>) -> ControlFlow<()>;

    /// Takes what a turn has made, such as its picture.
    fn after_turn(&mut self, session: &mut Session) -> Result;
}

pub(super) async fn drive(mut session: Session, host: &mut impl Host) -> Result<Report> {
    while !session.is_over() {
        let wake = session.next_turn();
        if host.wait(&mut session, wake).await.is_break() {
            break;
        }
        if let Err(error) = session.turn().and_then(|()| host.after_turn(&mut session)) {
            return Err(session.abandon(error));
        }
    }
    session.finish()
}
