//! A run's files: where its world comes from (`origin`), saves and loads on the way, and what it writes at
//! its end (`outputs`).
//!
//! Invariant: every output is checked before the first event, and is attempted at the end whatever else has
//! failed.

mod origin;
mod outputs;

use desk_core::{Recording, Save, Time};
pub(super) use origin::{Origin, first_scene, open};

use super::stage::Stage;
use crate::app::Options;
use crate::app::acoustics::Listener;
use crate::base::Result;

// The names of what the runner attaches to a save.
const START: &str = "desk.start";
const WAVE: &str = "desk.wave";
const HELD: &str = "desk.held";

const HISTORY_BYTES: usize = 256 << 20;
const INSPECTED_CALLS: usize = 200_000;
const TRACED_CALLS: usize = 400_000;
const TRACED_TASK_GRAPHS: usize = 2000;

impl Stage {
    pub fn save(&mut self) -> Result<Save> {
        // The wave comes first, because it may still put fronts in the door.
        let wave = self.listener.as_mut().map(|listener| listener.remember());
        let mut save = self.world.save()?;
        save.attach(START, &self.start)?;
        if let Some(wave) = &wave {
            save.attach(WAVE, wave)?;
        }
        if self.is_replay {
            self.hands.learn_from_replay(&self.world);
        }
        if let Some(held) = self.hands.remember(self.world.now(), self.is_sought) {
            save.attach(HELD, &held)?;
        }
        for hook in &mut self.on_saves {
            hook(&self.world, &mut save)?;
        }
        Ok(save)
    }

    /// Replaces the world, whose run ended at `time`, and its wave. After an error, both are unchanged. Returns the
    /// journal, which has yet to [go on](Self::continue_recording).
    pub fn replace(&mut self, origin: Origin, time: Time, options: &Options) -> Result<Option<Recording>> {
        let Origin { world, wave, held, start, .. } = origin;
        let new_wave = |acoustics| Listener::new(acoustics, wave, &world, self.gpu.clone());
        let listener = self.acoustics.clone().map(new_wave).transpose()?;
        let recording = self.world.suspend_recording()?;
        if self.end < Time::MAX {
            let time_left = self.end - time;
            self.end = (world.now() + time_left).min(Time::MAX);
        }
        self.sound.change_world(time, &world);
        self.world.replace(world);
        self.listener = listener;
        if let Some(listener) = &mut self.listener {
            listener.use_door(self.world.door());
        }
        self.send_fronts(options);
        self.hands.recall(held);
        self.is_sought = false;
        self.requests.clear();
        self.held_back.clear();
        self.start = start;
        self.entered = self.world.now();
        self.watch(options, self.is_inspected);
        Ok(recording)
    }

    pub fn continue_recording(&mut self, recording: Option<Recording>) -> Result {
        let Some(recording) = recording else { return Ok(()) };
        let start = self.save()?;
        Ok(self.world.continue_recording(recording, &start)?)
    }

    fn send_fronts(&mut self, options: &Options) {
        if let Some(listener) = &mut self.listener {
            // A replay takes the wave's fronts from its journal. A save of it holds those that are on their way.
            if options.replay.is_some() {
                listener.withhold_fronts();
            } else {
                listener.release_fronts();
            }
        }
    }

    /// Starts the journal, and whatever else has to be kept from the first event.
    pub fn begin_files(&mut self, options: &Options) -> Result {
        self.send_fronts(options);
        if let Some(path) = &options.record {
            let start = self.save()?;
            self.world.record(&start, path)?;
        }
        self.watch(options, false);
        Ok(())
    }

    /// Keeps as much of the past as the options and the inspector need.
    pub fn watch(&mut self, options: &Options, is_inspected: bool) {
        self.is_inspected = is_inspected;
        let needs_history = is_inspected || options.check_determinism;
        self.world.keep_history(if needs_history { HISTORY_BYTES } else { 0 });

        let is_traced = options.trace.is_some();
        self.world.keep_timings(is_traced);
        if is_traced {
            self.world.keep_causes(TRACED_CALLS);
            self.world.pool().keep_profiles(TRACED_TASK_GRAPHS);
        } else if is_inspected {
            self.world.keep_causes(INSPECTED_CALLS);
            self.world.pool().keep_profiles(1);
        } else {
            self.world.keep_causes(0);
            self.world.pool().keep_profiles(0);
        }
    }
}
