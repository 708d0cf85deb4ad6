//! Lets the CPU take over from a GPU at any moment, even from one that is lost.
//!
//! Invariant: the host holds a *checkpoint*, which is a copy of an earlier field, and every order that was
//! given since. That includes every batch whose result has not been collected. The CPU repeats the orders, so
//! no reading goes missing. A new checkpoint is downloaded by a worker, and nothing waits for it.

use desk_core::platform::CAN_WAIT;

use super::cells::Cells;
use super::engine::{Batch, Done, Engine};
use super::grid::Grid;
use super::processors::Processors;
use super::{Region, Walls};
use crate::base::Error;
use crate::base::waiting::Worker;

/// Substeps between checkpoints. Fewer would spend more of the bus on copies, and more would make the CPU take
/// longer to catch up. In a browser the CPU catches up for every save, and not only after a loss.
pub(super) const STEPS_PER_CHECKPOINT: usize = if CAN_WAIT { 2048 } else { 256 };

pub(super) enum Order {
    SetWalls { region: Region, solid: bool },
    MoveTo(Grid),
    Run(Batch),
}

pub(super) struct Backup {
    cells: Cells,
    walls: Walls,
    orders: Vec<Order>,
    /// Substeps since the last download was started.
    steps_since_download: usize,
    download: Option<Download>,
}

/// The next checkpoint, on its way.
struct Download {
    worker: Worker<Result<Cells, Error>>,
    /// How many of the orders it already includes.
    orders_before: usize,
    batches_after: usize,
}

/// A wave that the CPU has brought up to date.
pub(super) struct Replayed {
    pub engine: Box<dyn Engine>,
    pub walls: Walls,
    pub missing: Vec<Done>,
}

impl Backup {
    pub fn new(cells: Cells, walls: Walls) -> Self {
        Self { cells, walls, orders: Vec::new(), steps_since_download: 0, download: None }
    }

    pub fn add(&mut self, order: Order) {
        if let Order::Run(batch) = &order {
            self.steps_since_download += batch.steps;
            if let Some(download) = &mut self.download {
                download.batches_after += 1;
            }
        }
        self.orders.push(order);
    }

    pub fn is_due(&self) -> bool {
        self.steps_since_download >= STEPS_PER_CHECKPOINT
    }

    /// Starts to download a new checkpoint, unless one is on its way.
    pub fn start_download(&mut self, engine: &dyn Engine) -> Result<(), Error> {
        if self.download.is_none() {
            let worker = Worker::start(engine.copy_cells()?)?;
            self.download = Some(Download { worker, orders_before: self.orders.len(), batches_after: 0 });
            self.steps_since_download = 0;
        }
        Ok(())
    }

    /// Takes up the new checkpoint if it has arrived, and says whether it did. `running` is the number of
    /// batches whose results have not been collected.
    pub fn take_download(&mut self, running: usize) -> Result<bool, Error> {
        let Some(download) = &mut self.download else { return Ok(false) };
        if running > download.batches_after {
            return Ok(false);
        }
        let Some(cells) = download.worker.poll() else { return Ok(false) };
        self.cells = cells?;
        for order in self.orders.drain(..download.orders_before) {
            if let Order::SetWalls { region, solid } = order {
                self.walls.set(region, solid);
            }
        }
        self.download = None;
        Ok(true)
    }

    /// Repeats the orders on the CPU. `running` is the number of batches whose results are missing.
    pub fn replay(mut self, processors: &Processors, running: usize) -> Result<Replayed, Error> {
        let mut engine = processors.cpu_engine(&self.cells);
        engine.set_all_walls(&self.walls);
        let mut results = Vec::new();
        for order in self.orders {
            match order {
                Order::SetWalls { region, solid } => {
                    self.walls.set(region, solid);
                    engine.update_walls(&self.walls, region);
                }
                Order::MoveTo(grid) => {
                    engine.move_to(grid)?;
                    engine.set_all_walls(&self.walls);
                }
                Order::Run(batch) => {
                    engine.start(&batch)?;
                    results.extend(engine.finish(true)?);
                }
            }
        }
        let missing = results.split_off(results.len() - running);
        Ok(Replayed { engine, walls: self.walls, missing })
    }

    /// The number of orders that the CPU would have to repeat.
    #[cfg(all(test, feature = "gpu"))]
    pub fn order_count(&self) -> usize {
        self.orders.len()
    }
}
