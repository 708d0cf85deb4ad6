//! Prefetches an object of any kind with no call and no branch on its kind, which would often be mispredicted.

use super::arena::Slot;
use super::run::Rows;
use crate::storage::prefetch::prefetch_bytes;
use crate::storage::{Counters, Timers};

/// The addresses of one kind's columns when it last ran. They serve only as hints, so it does no harm if the
/// columns have moved since.
#[derive(Clone, Copy, Default)]
pub(crate) struct Whereabouts {
    objects: usize,
    object_bytes: usize,
    counters: usize,
    timers: usize,
    timer_slots: usize,
}

impl Whereabouts {
    #[inline]
    pub(super) fn of<T>(rows: &Rows<T>) -> Self {
        Self {
            objects: rows.slots.as_ptr().wrapping_sub(rows.base).addr(),
            object_bytes: size_of::<Slot<T>>(),
            counters: rows.columns.counters.as_ptr().wrapping_sub(rows.base).addr(),
            timers: rows.columns.timers.as_ptr().wrapping_sub(rows.base).addr(),
            timer_slots: rows.base + rows.columns.timers.len(),
        }
    }

    /// Prefetches everything that a call on the object in `slot` needs.
    #[inline(always)]
    pub fn prefetch(&self, slot: u32) {
        let slot = slot as usize;
        let item = |column: usize, bytes: usize| column.wrapping_add(slot.wrapping_mul(bytes));
        prefetch_bytes(item(self.objects, self.object_bytes), self.object_bytes);
        prefetch_bytes(item(self.counters, size_of::<Counters>()), 1);
        if slot < self.timer_slots {
            prefetch_bytes(item(self.timers, size_of::<Timers>()), size_of::<Timers>());
        }
    }
}
