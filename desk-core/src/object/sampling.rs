//! The loops that call a kind's sample handler.

use std::time::Duration;

use super::run::Rows;
use super::{Columns, Context, Object, WorldView};
use crate::base::{Id, Time};
use crate::storage::{CallKind, Handling, RoundOutput};

/// Samples a list of slots, and gives each of them the same time step.
pub(super) type Sampler<T> =
    Box<dyn Fn(&mut Rows<T>, &[u32], Duration, &WorldView, &mut RoundOutput) + Send + Sync>;

impl<T: Object> Rows<'_, T> {
    /// Samples `slots`. They were last sampled at `since`, apart from the `exceptions`.
    pub fn sample(
        &mut self,
        mut slots: &[u32],
        since: Time,
        exceptions: &[(u32, Time)],
        view: &WorldView,
        output: &mut RoundOutput,
    ) {
        output.handling = Handling::Sample;
        for &(exception, its_since) in exceptions {
            let at = slots.iter().take_while(|&&slot| slot < exception).count();
            self.sample_since(&slots[..at], since, view, output);
            self.sample_since(&[exception], its_since, view, output);
            slots = &slots[at + 1..];
        }
        self.sample_since(slots, since, view, output);
    }

    /// Samples `slots`, all of which were last sampled at `since`. An object that has its own pace gets
    /// its own time step, so it is sampled by itself.
    fn sample_since(&mut self, mut slots: &[u32], since: Time, view: &WorldView, output: &mut RoundOutput) {
        let Some(sampler) = &self.code.sampler else { return };
        let Some(&first) = slots.first() else { return };
        let dt = view.now - since;
        let paces = &view.round_state.relations.paces;
        if paces.is_empty() {
            return sampler(self, slots, dt, view, output);
        }
        let paces_in = |first, last| {
            paces.range(Id::new(view.kind, first, 1)..=Id::new(view.kind, last, Id::LAST_GENERATION))
        };
        let paced = paces_in(first, slots[slots.len() - 1]);

        // Walk the shorter of the two lists, and search the other.
        let has_more_paces_than_slots = paced.clone().nth(slots.len()).is_some();
        if has_more_paces_than_slots {
            for &slot in slots {
                let own_dt =
                    paces_in(slot, slot).next().map_or(dt, |(_, pace)| pace.between(since, view.now));
                sampler(self, &[slot], own_dt, view, output);
            }
            return;
        }
        for (id, pace) in paced {
            if let Ok(at) = slots.binary_search(&id.slot()) {
                sampler(self, &slots[..at], dt, view, output);
                sampler(self, &[id.slot()], pace.between(since, view.now), view, output);
                slots = &slots[at + 1..];
            }
        }
        sampler(self, slots, dt, view, output);
    }
}

/// The body of a [`Sampler`]. It is compiled once for each handler, which is inlined into the loop.
#[inline(always)]
pub(super) fn sample_all<T: Object>(
    handler: &impl Fn(&mut T, Duration, &mut Context<T>),
    rows: &mut Rows<T>,
    slots: &[u32],
    dt: Duration,
    view: &WorldView,
    output: &mut RoundOutput,
) {
    if view.round_state.records_calls {
        return sample_and_record(handler, rows, slots, dt, view, output);
    }
    // A local copy with columns of one length stays in registers and needs one bounds check.
    let base = rows.base;
    let len = rows.slots.len();
    let columns = Columns { counters: &mut rows.columns.counters[..len], timers: rows.columns.timers };
    let mut rows = Rows { code: rows.code, base, slots: rows.slots, columns };

    let mut running = RunningSlot { output, slot: 0 };
    let mut call = |index: usize| {
        running.slot = (base + index) as u32;
        if let Some((object, mut cx)) = rows.open_at(index, view, running.output) {
            handler(object, dt, &mut cx);
        }
    };
    match *slots {
        // Where no slot is missing, counting is quicker than reading the list.
        [first, .., last] if (last - first) as usize + 1 == slots.len() => {
            let start = first as usize - base;
            let end = last as usize + 1 - base;
            assert!(start < end && end <= len, "a cohort's members are in the arena");
            (start..end).for_each(call);
        }
        _ => {
            for &slot in slots {
                call(slot as usize - base);
            }
        }
    }
}

#[inline(never)]
fn sample_and_record<T: Object>(
    handler: &dyn Fn(&mut T, Duration, &mut Context<T>),
    rows: &mut Rows<T>,
    slots: &[u32],
    dt: Duration,
    view: &WorldView,
    output: &mut RoundOutput,
) {
    for &slot in slots {
        output.slot = slot;
        if let Some((object, mut cx)) = rows.open(slot, view, output) {
            let start = cx.begin(CallKind::Sample);
            handler(object, dt, &mut cx);
            cx.end(start, object);
        }
    }
}

/// Keeps the slot whose handler is running in a register, and writes it to the output only when the loop
/// ends or unwinds.
struct RunningSlot<'a> {
    output: &'a mut RoundOutput,
    slot: u32,
}

impl Drop for RunningSlot<'_> {
    #[inline]
    fn drop(&mut self) {
        self.output.slot = self.slot;
    }
}
