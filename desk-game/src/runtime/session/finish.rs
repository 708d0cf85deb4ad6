//! The screenshot and the report at the end of a run. `files` decides when each is written.

use std::path::Path;
use std::time::Duration;

use desk_gpu::Gpu;

use super::Session;
use crate::app::Report;
use crate::base::Result;

impl Session {
    /// Renders on the GPU if there is one that works, and on the CPU otherwise.
    pub(super) fn write_screenshot(&mut self, path: &Path) -> Result {
        let picture = self.draw();
        let gpu = self.stage.gpu.clone().or_else(|| Gpu::open().ok());
        let image = match picture.render(gpu.as_ref()) {
            Ok(image) => image,
            Err(_) => self.draw().render(None)?,
        };
        Ok(image.save(path)?)
    }

    /// The figures that every game reports.
    pub(super) fn standard_report(&self, wall_time: Duration) -> Report {
        let world = self.world();
        let stats = world.stats();
        let mut report = Report::default();
        report
            .set("digest", world.digest().to_string())
            .set("sim_seconds", (world.now() - self.stage.start).as_secs_f64())
            .set("wall_seconds", wall_time.as_secs_f64())
            .set("events", stats.events)
            .set("samples", stats.samples)
            .set("undeliverable", stats.undeliverable)
            .set("unhandled", stats.unhandled)
            .set("frames", self.frames)
            .set("frames_skipped", self.refreshes - self.frames);
        if self.options.has_frames() {
            report.set("dropped_seconds", self.pacer.dropped.as_secs_f64());
        }
        if self.is_measured() {
            self.adapter.report(&mut report, self.meter.missed());
        }
        report
    }
}
