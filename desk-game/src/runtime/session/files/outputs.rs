//! The end of a run, at which one failure must not lose the other outputs.

use std::path::Path;

use crate::app::Report;
use crate::base::{Error, Result, printable};
use crate::runtime::Session;

impl Session {
    /// Ends the run: writes the files that the options ask for, and makes the report. Call it after a failed
    /// [`turn`](Self::turn) too, to keep what can be kept.
    ///
    /// Every file is attempted. If several things fail, the first error is returned and the others are printed.
    pub fn finish(mut self) -> Result<Report> {
        let mut errors = Vec::new();
        errors.extend(self.stage.settle(self.is_cut_short, &mut self.game.on_effects).err());
        errors.extend(self.serve_game().err());
        let report = self.write_outputs(&mut errors);
        if let Some(warning) = self.stage.world.take_warning() {
            eprintln!("warning: {}", printable(&warning));
        }
        if self.options.check_determinism && errors.is_empty() {
            self.stage.world.check_determinism()?;
        }

        let mut errors = errors.into_iter();
        let Some(first) = errors.next() else { return Ok(report) };
        print_errors(errors);
        Err(first)
    }

    /// Ends a run whose turn failed with `cause`, and writes what files it can. Returns `cause`.
    pub(crate) fn abandon(mut self, cause: Error) -> Error {
        let mut errors = Vec::new();
        if self.stage.world.failure().is_none() {
            // Peers cannot be waited for, as the run will not reach its end.
            let is_cut_short = self.stage.is_online();
            errors.extend(self.stage.settle(is_cut_short, &mut self.game.on_effects).err());
        }
        self.write_outputs(&mut errors);
        print_errors(errors);
        cause
    }

    fn write_outputs(&mut self, errors: &mut Vec<Error>) -> Report {
        let wall_time = self.clock.now() - self.started;
        let options = self.options.clone();
        errors.extend(self.stage.world.stop_recording().err().map(Error::from));
        errors.extend(self.stage.sound.finish(self.stage.world.now()).err());
        if let Some(path) = &options.save {
            errors.extend(self.write_save(path).err());
        }
        if let Some(path) = &options.trace {
            errors.extend(self.stage.world.write_trace(path).err().map(Error::from));
        }
        // The game's own code may rely on a world whose handlers have all run to their ends.
        if self.stage.world.failure().is_some() {
            return Report::default();
        }
        if let Some(path) = &options.screenshot {
            errors.extend(self.write_screenshot(path).err());
        }

        let mut report = self.standard_report(wall_time);
        for mut summary in std::mem::take(&mut self.game.summaries) {
            errors.extend(summary(&self.view(), &mut report).err());
        }
        report
    }

    fn write_save(&mut self, path: &Path) -> Result {
        if self.stage.world.failure().is_some() {
            return Err(Error::file(
                path,
                None,
                "it was not written, because the world stopped with an error",
            ));
        }
        Ok(self.stage.save()?.write(path)?)
    }
}

fn print_errors(errors: impl IntoIterator<Item = Error>) {
    for error in errors {
        eprintln!("error: {error}");
    }
}
