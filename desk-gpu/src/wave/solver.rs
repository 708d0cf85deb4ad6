//! Runs batches on whichever back end suits, and outlives the GPU.
//!
//! Invariant: while the wave is on the GPU, a copy of an earlier field and every order given since are
//! on the host. If the device is lost, the CPU repeats those orders, so no reading goes missing.

use std::collections::VecDeque;

use super::cells::Cells;
use super::engine::{Batch, Done, Engine};
use super::grid::{Grid, Sides};
use super::makers::{Makers, USUAL_STEPS};
use super::{Region, Walls};
use crate::base::Error;
use crate::draw::Field;
use crate::placement::{Backend, Placement};

/// Substeps between copies to the host. Fewer would stall the GPU more often; more would make the CPU
/// take longer to catch up.
const STEPS_PER_COPY: usize = 2048;

enum Order {
    Sides(usize, Vec<Sides>),
    Run(Batch),
}

pub(super) struct Solver {
    pub grid: Grid,
    pub backend: Backend,
    pub warning: Option<Error>,
    engine: Box<dyn Engine>,
    makers: Makers,
    /// `None` if the back end is fixed.
    placement: Option<Placement>,
    fallback: Option<(Cells, Vec<Order>)>,
    /// The substeps of each batch that has been started and not finished.
    running: VecDeque<usize>,
    done: VecDeque<Done>,
}

impl Solver {
    /// With no `wanted` back end, measurement chooses.
    pub fn new(cells: Cells, walls: &Walls, makers: Makers, wanted: Option<Backend>) -> Result<Self, Error> {
        let mut solver = Self {
            grid: cells.grid,
            backend: wanted.unwrap_or(Backend::Cpu),
            warning: None,
            engine: makers.cpu(&Cells::silent(Grid { domain: Region::square(1) })),
            placement: wanted.map_or_else(|| makers.measure().ok(), |_| None),
            makers,
            fallback: None,
            running: VecDeque::new(),
            done: VecDeque::new(),
        };
        solver.load(cells, walls)?;
        Ok(solver)
    }

    /// Goes on from `cells`. Nothing is running. On an error nothing has changed.
    pub fn load(&mut self, cells: Cells, walls: &Walls) -> Result<(), Error> {
        let (grid, mut backend) = (cells.grid, self.best_backend(cells.grid));
        self.engine = match self.makers.make(backend, &cells) {
            Err(Error::PastDeviceLimit { .. }) if self.placement.is_some() => {
                backend = Backend::Cpu;
                self.makers.cpu(&cells)
            }
            Err(loss @ Error::GpuLost { .. }) => {
                (backend, self.placement, self.warning) = (Backend::Cpu, None, Some(loss));
                self.makers.cpu(&cells)
            }
            engine => engine?,
        };
        (self.grid, self.backend) = (grid, backend);
        self.fallback = (backend == Backend::Gpu).then(|| (cells, Vec::new()));
        self.set_sides(0, grid.sides(walls, 0..grid.height()));
        Ok(())
    }

    fn best_backend(&self, grid: Grid) -> Backend {
        self.placement.as_ref().map_or(self.backend, |costs| costs.choose(self.backend, grid.len() as f64))
    }

    pub fn set_sides(&mut self, first_row: usize, sides: Vec<Sides>) {
        self.engine.set_sides(first_row, &sides);
        if let Some((_, orders)) = &mut self.fallback {
            orders.push(Order::Sides(first_row, sides));
        }
    }

    pub fn start(&mut self, batch: Batch, walls: &Walls) {
        if self.best_backend(self.grid) != self.backend {
            let (cells, before) = (self.cells(), self.backend);
            // A domain that the GPU cannot take would be tried again with every batch.
            if self.load(cells, walls).is_err() || self.backend == before {
                self.placement = None;
            }
        }
        let steps = |order: &Order| if let Order::Run(batch) = order { batch.steps } else { 0 };
        if self
            .fallback
            .as_ref()
            .is_some_and(|(_, orders)| orders.iter().map(steps).sum::<usize>() >= STEPS_PER_COPY)
        {
            let cells = self.cells();
            if let Some((copy, orders)) = &mut self.fallback {
                *copy = cells;
                orders.retain(|order| matches!(order, Order::Sides(..)));
                if orders.len() > 1 {
                    *orders = vec![Order::Sides(0, self.grid.sides(walls, 0..self.grid.height()))];
                }
            }
        }
        let outcome = self.engine.start(&batch);
        self.running.push_back(batch.steps);
        if let Some((_, orders)) = &mut self.fallback {
            orders.push(Order::Run(batch));
        }
        outcome.unwrap_or_else(|loss| self.recover(loss));
    }

    /// The oldest batch's result, if there is one and it is done or `wait` is on.
    pub fn finish(&mut self, wait: bool) -> Option<Done> {
        if self.done.is_empty() {
            self.collect(wait);
        }
        self.done.pop_front()
    }

    fn collect(&mut self, wait: bool) {
        let Some(&steps) = self.running.front() else { return };
        match self.engine.finish(wait) {
            Ok(None) => {}
            Ok(Some(done)) => {
                if let Some(placement) = self.placement.as_mut().filter(|_| steps >= USUAL_STEPS / 2) {
                    let usual = done.took * USUAL_STEPS as u32 / steps as u32;
                    placement.record(self.backend, self.grid.len() as f64, usual);
                }
                self.running.pop_front();
                self.done.push_back(done);
            }
            Err(loss) => self.recover(loss),
        }
    }

    /// Waits for all that is running, and copies the field.
    pub fn cells(&mut self) -> Cells {
        loop {
            if !self.running.is_empty() {
                self.collect(true);
                continue;
            }
            match self.engine.cells() {
                Ok(cells) => return cells,
                Err(loss) => self.recover(loss),
            }
        }
    }

    pub fn field(&self, region: Region, detail: usize) -> Field {
        self.engine.field(region, detail)
    }

    pub fn bands(&self) -> Vec<u32> {
        self.engine.bands()
    }

    fn recover(&mut self, loss: Error) {
        let (cells, orders) = self.fallback.take().expect("only the GPU fails, and it has a fallback");
        (self.engine, self.backend) = (self.makers.cpu(&cells), Backend::Cpu);
        (self.placement, self.warning) = (None, Some(loss));
        let mut results = VecDeque::new();
        for order in orders {
            match order {
                Order::Sides(first_row, sides) => self.engine.set_sides(first_row, &sides),
                Order::Run(batch) => {
                    results.extend(self.engine.start(&batch).and_then(|()| self.engine.finish(true)))
                }
            }
        }
        let missing = results.split_off(results.len() - std::mem::take(&mut self.running).len());
        self.done.extend(missing.into_iter().flatten());
    }
}
