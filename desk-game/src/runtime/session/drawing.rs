//! Records the picture of a frame, and knows when no new frame is needed.

use std::time::Duration;

use desk_core::World;
use desk_gpu::draw::Picture;

use super::{Feed, Session};
use crate::app::Loop;
use crate::base::Result;

impl Session {
    /// Takes the frame that is waiting to be shown. No other frame is drawn until it has been taken.
    pub fn take_picture(&mut self) -> Option<Picture> {
        self.outbox.take()
    }

    /// Lets another thread take and show the frames.
    pub(crate) fn feed(&mut self) -> Feed {
        self.outbox.feed()
    }

    /// Draws the world as it stands. The picture does not count as a frame.
    pub fn draw(&mut self) -> Picture {
        let mut canvas = self.player.canvas();
        // The closures are moved out while they run, because the view borrows the whole session.
        let mut draws = std::mem::take(&mut self.game.draws);
        for draw in &mut draws {
            draw(&self.view(), &mut canvas);
        }
        self.game.draws = draws;
        self.stage.hands.locate = Box::new(canvas.locator());
        let sight = super::inspecting::Sight::of(&canvas);

        self.draw_menu(&mut canvas);
        self.draw_inspector(sight, &mut canvas);
        canvas.finish()
    }

    /// Draws the next frame and hands it to the screen. Returns the time that this took.
    pub(super) fn draw_frame(&mut self) -> Result<Duration> {
        let began = self.clock.now();
        let picture = self.draw();
        self.clock.charge("draw", picture.shapes() as f64, self.clock.now() - began);
        self.frames += 1;
        self.follow_camera();

        let is_game_still = self.pacer.is_paused || (self.game.is_still)(&self.view());
        self.still_at = (is_game_still && self.is_menu_still()).then(|| self.activity());

        self.outbox.put(picture);
        if self.options.loop_model == Loop::Serial {
            self.outbox.wait_until_shown();
        }
        let cost = self.clock.now() - began + self.outbox.showing_here;
        self.grant_wishes()?;
        Ok(cost)
    }

    /// Whether the window can be seen and its last frame is out of date.
    pub(super) fn wants_frame(&self) -> bool {
        !self.player.is_hidden() && self.still_at != Some(self.activity())
    }

    /// A count that grows whenever something happens in the game or its menu.
    fn activity(&self) -> u64 {
        self.stage.activity() + self.menu().map_or(0, World::rounds)
    }
}
