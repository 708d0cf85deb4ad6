//! Buffers that are used again, so that work which repeats in every frame makes no new ones.
//!
//! Invariant: a lease is kept until the work that uses its buffer has been submitted. The queue runs in order,
//! so whatever the next holder writes to the buffer comes after that work.

use std::ops::Deref;
use std::sync::Arc;

use wgpu::BufferUsages;

use super::Handles;
use super::buffers::{STAGING, STORAGE, UNIFORM};

/// A spare buffer is freed when this many leases in a row have not wanted it.
const MOST_IDLE_LEASES: u64 = 256;

/// A buffer that goes back to its device's spares when dropped. It may be larger than was asked for, and it
/// starts with whatever the last holder left in it.
pub(crate) struct Lease {
    gpu: Arc<Handles>,
    buffer: wgpu::Buffer,
}

#[derive(Debug, Default)]
pub(super) struct Spares {
    buffers: Vec<Spare>,
    /// The number of leases so far.
    leases: u64,
}

#[derive(Debug)]
struct Spare {
    buffer: wgpu::Buffer,
    /// The number of leases when the buffer came back.
    idle_since: u64,
}

impl Spares {
    fn take(&mut self, bytes: u64, usage: BufferUsages) -> Option<wgpu::Buffer> {
        self.leases += 1;
        self.buffers.retain(|spare| self.leases - spare.idle_since <= MOST_IDLE_LEASES);
        // The latest one is taken, so that a surplus stays idle and is freed.
        let fits = |spare: &Spare| spare.buffer.size() == bytes && spare.buffer.usage() == usage;
        let index = self.buffers.iter().rposition(fits)?;
        Some(self.buffers.remove(index).buffer)
    }
}

impl Handles {
    pub fn lease_storage(self: &Arc<Self>, bytes: usize) -> Lease {
        self.lease(bytes, STORAGE)
    }

    pub fn lease_staging(self: &Arc<Self>, bytes: usize) -> Lease {
        self.lease(bytes, STAGING)
    }

    pub(super) fn lease_uniform(self: &Arc<Self>, bytes: usize) -> Lease {
        self.lease(bytes, UNIFORM)
    }

    fn lease(self: &Arc<Self>, bytes: usize, usage: BufferUsages) -> Lease {
        // Sizes are rounded up, so that requests which differ a little share their buffers.
        let rounded = (bytes as u64).max(1024).next_power_of_two().min(self.largest_storage());
        let size = rounded.max(bytes as u64);
        let spare = self.spares().take(size, usage);
        let buffer = spare.unwrap_or_else(|| self.buffer(size as usize, usage));
        Lease { gpu: Arc::clone(self), buffer }
    }
}

impl Lease {
    pub fn gpu(&self) -> &Arc<Handles> {
        &self.gpu
    }
}

impl Deref for Lease {
    type Target = wgpu::Buffer;

    fn deref(&self) -> &wgpu::Buffer {
        &self.buffer
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut spares = self.gpu.spares();
        let idle_since = spares.leases;
        spares.buffers.push(Spare { buffer: self.buffer.clone(), idle_since });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::for_test;

    #[test]
    fn a_spare_buffer_is_used_again_and_is_freed_when_nothing_wants_it() {
        let Some(gpu) = for_test(|limits| limits) else { return };
        let gpu = gpu.handles;
        drop(gpu.lease_storage(100_000));
        drop(gpu.lease_storage(99_000));
        assert_eq!(gpu.counts.buffers_made(), 1);
        for _ in 0..=MOST_IDLE_LEASES {
            drop(gpu.lease_storage(16));
        }
        assert_eq!(gpu.counts.buffers_made(), 2);
        assert_eq!(gpu.spares().buffers.len(), 1);
    }
}
