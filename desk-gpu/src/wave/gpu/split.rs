//! The engine for several devices. Rows pass from one device to another through the host, which takes waiting,
//! so the [`Bands`] live on a thread of their own. That thread takes the engine's calls in order.

use std::sync::mpsc::{Sender, channel};

use super::bands::{self, Bands, Device};
use super::waiter::{Results, thread_ended};
use crate::base::Error;
use crate::base::waiting::{Worker, block_on};
use crate::draw::{Field, Sampling};
use crate::wave::cells::Cells;
use crate::wave::engine::{Batch, Done, Engine, PendingCells};
use crate::wave::grid::{Grid, Sides};

/// Work for the thread, which gives a result if it is a batch. The first call that fails ends the thread.
type Call = Box<dyn FnOnce(&mut Bands) -> Result<Option<Done>, Error> + Send>;

pub(in crate::wave) struct SplitEngine {
    devices: Vec<Device>,
    courant: f64,
    grid: Grid,
    rows_per_device: Vec<u32>,
    /// Dropped before the worker, which ends the worker's loop.
    calls: Sender<Call>,
    results: Results,
    _worker: Worker<()>,
}

impl SplitEngine {
    pub fn new(devices: &[Device], cells: &Cells, courant: f64) -> Result<Self, Error> {
        let rows_per_device = bands::plan(devices, cells.grid)?;
        let mut bands = Bands::new(devices, cells, courant)?;
        let (calls, inbox) = channel::<Call>();
        let (outbox, results) = Results::channel();
        let worker = Worker::start(async move {
            for call in inbox {
                let Some(result) = call(&mut bands).transpose() else { continue };
                let has_failed = result.is_err();
                let _ = outbox.unbounded_send(result);
                if has_failed {
                    break;
                }
            }
        })?;
        let devices = devices.to_vec();
        Ok(Self { devices, courant, grid: cells.grid, rows_per_device, calls, results, _worker: worker })
    }

    fn call(
        &self,
        call: impl FnOnce(&mut Bands) -> Result<Option<Done>, Error> + Send + 'static,
    ) -> Result<(), Error> {
        for device in &self.devices {
            device.gpu.check()?;
        }
        self.calls.send(Box::new(call)).map_err(|_| thread_ended())
    }

    /// Makes a call that has an answer, and gives a function that waits for the answer.
    fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Bands) -> Result<T, Error> + Send + 'static,
    ) -> Result<Box<dyn FnOnce() -> Result<T, Error> + Send>, Error> {
        let (sender, answer) = channel();
        self.call(move |bands| {
            let _ = sender.send(question(bands));
            Ok(None)
        })?;
        Ok(Box::new(move || answer.recv().map_err(|_| thread_ended())?))
    }
}

impl Engine for SplitEngine {
    fn grid(&self) -> Grid {
        self.grid
    }

    fn set_sides(&mut self, first_row: usize, sides: Vec<Sides>) {
        // If a device is lost, the next batch reports that.
        let _ = self.call(move |bands| {
            bands.set_sides(first_row, &sides);
            Ok(None)
        });
    }

    fn start(&mut self, batch: &Batch) -> Result<(), Error> {
        let batch = batch.clone();
        self.call(move |bands| bands.run(&batch).map(Some))
    }

    fn finish(&mut self, wait: bool) -> Result<Option<Done>, Error> {
        self.results.take(wait)
    }

    fn move_to(&mut self, grid: Grid) -> Result<(), Error> {
        let rows_per_device = bands::plan(&self.devices, grid)?;
        let devices = self.devices.clone();
        let courant = self.courant;
        self.call(move |bands| {
            let cells = block_on(bands.copy_cells()?)?.moved_to(grid, courant);
            *bands = Bands::new(&devices, &cells, courant)?;
            Ok(None)
        })?;
        self.grid = grid;
        self.rows_per_device = rows_per_device;
        Ok(())
    }

    fn copy_cells(&self) -> Result<PendingCells, Error> {
        let wait_for_start = self.ask(Bands::copy_cells)?;
        Ok(Box::pin(async { wait_for_start()?.await }))
    }

    /// No one device has the whole picture, so this waits for its samples.
    fn field(&self, sampling: Sampling) -> Result<Field, Error> {
        let wait_for_field = self.ask(move |bands| bands.field(sampling))?;
        wait_for_field()
    }

    fn bands(&self) -> Vec<u32> {
        self.rows_per_device.clone()
    }
}
