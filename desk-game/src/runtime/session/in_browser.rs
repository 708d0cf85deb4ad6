//! What the host in a browser needs of a session, and no other host does.

use std::time::Duration;

use desk_core::{Time, World};

use super::Session;

impl Session {
    /// Notes that the screen refreshed at `wall`, and gives that refresh the next turn. `--refresh` overrides this.
    pub(crate) fn follow_refresh(&mut self, wall: Duration) {
        if self.options.refresh.is_none() {
            self.pacer.align(wall);
        }
    }

    /// Counts the time that a frame took to show as a part of the next frame's work.
    pub(crate) fn count_showing_on_this_thread(&mut self, took: Duration) {
        self.outbox.showing_here = took;
    }

    /// What the world's clock should read now.
    pub(crate) fn due_time(&mut self) -> Time {
        self.pacer.stamp(self.clock.now()).max(self.stage.world.now())
    }

    pub(crate) fn world_mut(&mut self) -> &mut World {
        &mut self.stage.world
    }

    /// Writes the file of `--save`, and lets the run go on.
    pub(crate) fn write_save_so_far(&mut self) {
        let Some(path) = self.options.save.clone() else { return };
        if let Err(error) = self.save().and_then(|save| Ok(save.write(path)?)) {
            eprintln!("error: {error}");
        }
    }
}
