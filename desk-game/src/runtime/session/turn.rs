//! One turn of the loop: advance the world to the last refresh, draw or skip a frame, and tell the governor.

use std::time::Duration;

use desk_core::{Rate, Time};

use super::Session;
use super::menu::Menu;
use crate::app::Loop;
use crate::base::Result;

/// How far past the next event one turn goes, in a headless run that has nothing to steer.
const HEADLESS_STRIDE: Duration = Duration::from_secs(1);

impl Session {
    /// The time on the session's [`Clock`](crate::Clock) at which it next has work. `None` means that the run
    /// is over, or that there is no work until a [signal](Self::signal) or an input comes.
    pub fn next_turn(&mut self) -> Option<Duration> {
        if self.is_over() {
            return None;
        }
        if !self.options.has_frames() {
            return Some(self.clock.now());
        }
        // Peers take silence for a lost connection, so an online game has turns even while it is paused.
        let wake = if self.wants_frame() || self.stage.is_online() {
            Some(self.pacer.next_refresh())
        } else {
            self.has_idled = true;
            self.refresh_of_next_event()
        };
        self.pacer.expect(wake, self.clock.now());
        wake
    }

    /// The first refresh at which the game or its menu has an event to handle.
    fn refresh_of_next_event(&mut self) -> Option<Duration> {
        let game = self.stage.next_deadline().and_then(|time| self.pacer.refresh_for(time));
        let menu = self.menu.as_mut().and_then(Menu::next_deadline).map(|wall| self.pacer.refresh_from(wall));
        [game, menu].into_iter().flatten().min()
    }

    /// Advances the world to the time of the last refresh, and draws it unless a frame is still waiting to be
    /// shown. Between two refreshes it does nothing. A headless run that is not in real time just goes a little
    /// further.
    ///
    /// A world that is too costly to get there in about 100 ms stops short, so that the caller can pass on the
    /// player's input. The next turn goes on from there.
    pub fn turn(&mut self) -> Result {
        if self.is_over() {
            return Ok(());
        }
        let began = self.clock.now();
        let from = self.stage.world.now();
        let Some(target) = self.choose_target(began) else { return Ok(()) };

        let mut controls = Vec::new();
        // After a seek backwards, even an advance of no length would discard the recorded future.
        let stands_still = self.pacer.is_paused && target <= from && !self.stage.is_online();
        if !stands_still {
            self.tend_chores()?;
            controls = self.advance_world(target)?;
        }
        self.keep_pace_with_peers(began, target);
        let advanced = self.stage.world.now() - from;
        let refreshes_covered = advanced.div_duration_f64(self.pacer.refresh.period()) / self.pacer.speed;
        for control in controls {
            self.control(control, self.clock.now(), self.stage.world.now());
        }
        self.serve_game()?;

        if self.options.has_frames() {
            self.advance_menu(began)?;
        }
        self.follow_sound()?;
        if self.options.has_frames() && matches!(self.options.loop_model, Loop::Sync | Loop::DataParallel) {
            self.outbox.wait_until_shown();
        }
        self.meter.add_turn(self.clock.now() - began, refreshes_covered);
        self.draw_or_skip_frame(!advanced.is_zero())
    }

    /// Whether frames are measured: they are drawn, or the governor steers by them.
    pub(super) fn is_measured(&self) -> bool {
        self.options.has_frames() || self.adapter.governor().is_some()
    }

    /// Ends a turn, and tells the governor about its frame if it has one.
    fn draw_or_skip_frame(&mut self, has_advanced: bool) -> Result {
        let mut recording = Duration::ZERO;
        if self.options.has_frames() {
            if !self.wants_frame() {
                self.meter.discard();
                return Ok(());
            }
            // The frame is skipped while the last one is still waiting for the screen.
            if !self.outbox.has_room() {
                self.meter.add_missed(1);
                return Ok(());
            }
            recording = self.draw_frame()?;
        }

        let frame = self.meter.end_frame(recording);
        // A frame of a paused game says nothing about what the knobs cost.
        if self.is_measured() && has_advanced {
            self.adapter.steer(frame, &mut self.stage, &self.pacer, &self.clock)?;
        }
        Ok(())
    }

    /// The world's time that this turn should reach, or `None` if the last refresh has already had its turn.
    fn choose_target(&mut self, wall: Duration) -> Option<Time> {
        if self.options.has_frames() {
            let refresh = self.pacer.take_refresh(wall)?;
            self.refreshes += refresh.passed;
            if !std::mem::take(&mut self.has_idled) {
                self.meter.add_missed(refresh.passed - 1);
            }
            return Some(refresh.time);
        }
        // The governor and the chores work frame by frame, even when nothing is drawn.
        if self.adapter.governor().is_some() || !self.game.chores.is_empty() {
            return Some(self.pacer.refresh.next_after(self.stage.world.now()));
        }
        Some(self.stage.next_deadline().map_or(Time::MAX, |time| time + HEADLESS_STRIDE))
    }

    fn tend_chores(&mut self) -> Result {
        // A journal already holds the chores' results.
        if self.options.replay.is_some() {
            return Ok(());
        }
        let budget = self.adapter.budget();
        let adapts = self.adapter.governor().is_some();
        for chore in &mut self.game.chores {
            chore.tend(&self.stage.world, &self.clock, budget, adapts)?;
        }
        Ok(())
    }

    /// Holds this game's clock back when its peers have kept the world from reaching `target`.
    fn keep_pace_with_peers(&mut self, wall: Duration, target: Time) {
        let network_frame = Rate::hz(60).period();
        let reached = self.stage.world.now();
        if self.stage.is_online() && reached + 2 * network_frame < target {
            self.pacer.anchor(wall, reached + network_frame);
        }
    }
}
