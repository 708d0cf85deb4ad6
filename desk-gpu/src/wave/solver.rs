//! Runs batches on whichever back end suits, and outlives the GPU.
//!
//! Invariant: the wave has a [`Backup`] exactly while it is on the GPU, and every batch that is started gives
//! one result, in order, whatever happens to the GPU.
//!
//! A browser cannot wait for its GPU. Whoever must have an answer at once gets it from the CPU, which repeats the
//! work since the last checkpoint.

use std::collections::VecDeque;
use std::sync::Arc;

use desk_core::platform::CAN_WAIT;

use super::backup::{Backup, Order, Replayed};
use super::cells::Cells;
use super::chooser::Chooser;
use super::engine::{Batch, Done, Engine, Pending};
use super::grid::Grid;
use super::processors::Processors;
use super::{Region, Walls};
use crate::base::Error;
use crate::base::waiting::block_on;
use crate::placement::Backend;

/// Each batch under way holds buffers on the device, so no more than this many are let in.
const MOST_RUNNING: usize = 32;

pub(super) struct Solver {
    pub engine: Box<dyn Engine>,
    /// Why the wave left the GPU.
    pub warning: Option<Error>,
    pub backup: Option<Backup>,
    /// `None` if the back end is fixed.
    pub chooser: Option<Chooser>,
    processors: Processors,
    /// The batches that have been started, and whose results are still with the engine.
    running: VecDeque<Running>,
    done: VecDeque<Done>,
}

#[derive(Clone, Copy)]
struct Running {
    grid: Grid,
    steps: usize,
}

impl Solver {
    /// With no `wanted` back end, the wave starts on the CPU and measurement may move it.
    pub fn new(
        cells: Cells,
        walls: &Walls,
        processors: Processors,
        wanted: Option<Backend>,
    ) -> Result<Self, Error> {
        let chooser = if wanted.is_none() {
            let processors = processors.clone();
            let measure = move |trial| -> Pending<'static, _> { Box::pin(processors.clone().measure(trial)) };
            Chooser::new(cells.grid, Arc::new(measure)).ok()
        } else {
            None
        };
        let placeholder = Cells::silent(Grid { domain: Region::square(1) });
        let mut solver = Self {
            engine: processors.cpu_engine(&placeholder),
            warning: None,
            backup: None,
            chooser,
            processors,
            running: VecDeque::new(),
            done: VecDeque::new(),
        };
        solver.load(wanted.unwrap_or(Backend::Cpu), cells, walls)?;
        Ok(solver)
    }

    pub fn grid(&self) -> Grid {
        self.engine.grid()
    }

    pub fn backend(&self) -> Backend {
        if self.backup.is_some() { Backend::Gpu } else { Backend::Cpu }
    }

    /// Goes on from `cells`, on `backend` unless that is lost. No batch may be running. After an error, nothing
    /// has changed.
    pub fn load(&mut self, backend: Backend, cells: Cells, walls: &Walls) -> Result<(), Error> {
        match self.processors.engine(backend, &cells) {
            Ok(engine) => self.engine = engine,
            Err(loss @ Error::GpuLost { .. }) => {
                self.give_up_gpu(loss);
                return self.load(Backend::Cpu, cells, walls);
            }
            Err(error) => return Err(error),
        }
        self.engine.set_all_walls(walls);
        self.backup = (backend == Backend::Gpu).then(|| Backup::new(cells, walls.clone()));
        Ok(())
    }

    /// `walls` have just had `region` made solid or open.
    pub fn set_walls(&mut self, walls: &Walls, region: Region, solid: bool) {
        self.engine.update_walls(walls, region);
        self.back_up(Order::SetWalls { region, solid });
    }

    /// Carries the wave over to another grid. After an error, the wave is still on the old grid.
    pub fn move_to(&mut self, grid: Grid, walls: &Walls) -> Result<(), Error> {
        match self.engine.move_to(grid) {
            Ok(()) => {
                self.engine.set_all_walls(walls);
                self.back_up(Order::MoveTo(grid));
                return Ok(());
            }
            Err(refusal @ Error::PastDeviceLimit { .. }) => {
                let Some(chooser) = &mut self.chooser else { return Err(refusal) };
                chooser.rule_out_gpu(grid);
                // The next batch can run only on the CPU, which cannot start without the field.
                let cells = self.cells();
                self.load(Backend::Cpu, cells, walls)?;
            }
            Err(loss) => self.recover(loss),
        }
        self.move_to(grid, walls)
    }

    pub fn start(&mut self, batch: Batch, walls: &Walls) {
        while self.collect(self.running.len() >= MOST_RUNNING) {}
        if let Err(loss) = self.follow_chooser(walls) {
            self.recover(loss);
        }
        let outcome = self.engine.start(&batch);
        self.running.push_back(Running { grid: self.grid(), steps: batch.steps });
        self.back_up(Order::Run(batch));
        if let Err(loss) = outcome {
            self.recover(loss);
        }
    }

    /// The oldest batch's result, if there is one and it is done or `wait` is on.
    pub fn finish(&mut self, wait: bool) -> Option<Done> {
        if self.done.is_empty() {
            self.collect(wait);
        }
        self.done.pop_front()
    }

    /// Waits for all that is running, and copies the field to the host.
    pub fn cells(&mut self) -> Cells {
        if self.is_out_of_reach() {
            return self.catch_up_on_cpu();
        }
        while self.collect(true) {}
        loop {
            match self.engine.copy_cells().and_then(block_on) {
                Ok(cells) => return cells,
                Err(loss) => self.recover(loss),
            }
        }
    }

    /// Whether the wave is on a GPU that cannot be waited for.
    fn is_out_of_reach(&self) -> bool {
        !CAN_WAIT && self.backend() == Backend::Gpu
    }

    /// Has the CPU finish all that is running. The GPU then goes on from the CPU's field, which is returned.
    pub fn catch_up_on_cpu(&mut self) -> Cells {
        let walls = self.leave_gpu();
        let cells = self.cells();
        self.enter_gpu(cells.clone(), &walls);
        cells
    }

    fn back_up(&mut self, order: Order) {
        if let Some(backup) = &mut self.backup {
            backup.add(order);
        }
    }

    /// Moves toward the back end that the chooser wants, and keeps the checkpoint fresh.
    fn follow_chooser(&mut self, walls: &Walls) -> Result<(), Error> {
        let current = self.backend();
        let grid = self.grid();
        let wanted = self.chooser.as_mut().map_or(current, |chooser| chooser.best(current, grid));
        let Some(backup) = &mut self.backup else {
            if wanted == Backend::Gpu {
                let cells = self.cells();
                self.enter_gpu(cells, walls);
            }
            return Ok(());
        };
        // The way back to the CPU is a fresh checkpoint, and then the few orders since it.
        let is_fresh = backup.take_download(self.running.len())?;
        if wanted == Backend::Cpu && is_fresh {
            self.leave_gpu();
        } else if wanted == Backend::Cpu || backup.is_due() {
            backup.start_download(&*self.engine)?;
        }
        Ok(())
    }

    fn enter_gpu(&mut self, cells: Cells, walls: &Walls) {
        let grid = cells.grid;
        if self.load(Backend::Gpu, cells, walls).is_err()
            && let Some(chooser) = &mut self.chooser
        {
            chooser.rule_out_gpu(grid);
        }
    }

    /// Returns the walls as they stand.
    fn leave_gpu(&mut self) -> Walls {
        let backup = self.backup.take().expect("only the GPU can fail, and a wave on it has a backup");
        let replayed = backup.replay(&self.processors, self.running.len());
        let Replayed { engine, walls, missing } = replayed.expect("the CPU's engine never fails");
        self.engine = engine;
        self.running.clear();
        self.done.extend(missing);
        walls
    }

    fn recover(&mut self, loss: Error) {
        self.give_up_gpu(loss);
        self.leave_gpu();
    }

    fn give_up_gpu(&mut self, loss: Error) {
        self.chooser = None;
        self.warning = Some(loss);
    }

    /// Takes the oldest running batch's result from the engine. Says whether there was one to take.
    fn collect(&mut self, wait: bool) -> bool {
        let Some(&Running { grid, steps }) = self.running.front() else { return false };
        let can_wait = !self.is_out_of_reach();
        match self.engine.finish(wait && can_wait) {
            Ok(None) if wait && !can_wait => drop(self.catch_up_on_cpu()),
            Ok(None) => return false,
            Ok(Some(done)) => {
                let backend = self.backend();
                if let Some(chooser) = &mut self.chooser {
                    chooser.record(backend, grid, steps, done.took);
                }
                self.running.pop_front();
                self.done.push_back(done);
            }
            Err(loss) => self.recover(loss),
        }
        true
    }
}
