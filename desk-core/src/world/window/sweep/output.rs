//! Takes what a call has produced to where it belongs: the object's own queue, an outbox or the range's log.

use super::{Sweep, Workspace};
use crate::base::Time;
use crate::storage::queue::{Earliest, Timed};
use crate::storage::{Alarm, Change, Event, Wake};
use crate::world::window::log::Placed;

impl Sweep<'_> {
    /// Sends the output of one call on its way. Returns how many messages and effects the call made.
    #[inline(always)]
    pub(super) fn collect_output(&mut self) -> i64 {
        let sends = &self.workspace.output.sends[self.held_sends..];
        let made = sends.len() + self.workspace.output.effects.len();
        let has_early_send = sends.iter().any(|event| event.time < self.shared.end);
        self.held_sends += sends.len();
        if has_early_send || self.held_sends >= self.most_held_sends {
            self.route_sends();
        }
        while let Some(alarm) = self.workspace.output.alarms.pop() {
            self.route_alarm(alarm);
        }
        let output = &self.workspace.output;
        if !output.effects.is_empty()
            || !output.observations.is_empty()
            || !output.changes.is_empty()
            || !output.rates.is_empty()
        {
            self.collect_rare_output();
        }
        made as i64
    }

    #[inline(never)]
    pub(super) fn route_sends(&mut self) {
        let Workspace { output, queue, messages, .. } = &mut *self.workspace;
        if let Some(placement) = &self.shared.placement {
            self.log.leaving.extend(output.sends.extract_if(.., |event| !placement.is_here(event.target)));
        }
        for event in &mut output.sends {
            // The promise has been checked, so a message that arrives in the window is for the object itself.
            if event.time < self.shared.end {
                queue.push(Earliest(event.take()));
            } else {
                messages.push(event, &self.shared.message_chunks);
            }
        }
        output.sends.clear();
        self.held_sends = 0;
    }

    #[inline]
    pub(super) fn route_alarm(&mut self, mut alarm: Alarm) {
        match alarm.wake {
            Wake::Timer { owner, count } if alarm.time < self.shared.end => {
                self.workspace.queue.push(Earliest(Event::for_timer(alarm.time, owner, count)));
            }
            _ if alarm.time > Time::MAX => {}
            _ => {
                self.workspace.alarms.push(&mut alarm, &self.shared.alarm_chunks);
                self.log.alarms_set += 1;
            }
        }
    }

    #[inline(never)]
    fn collect_rare_output(&mut self) {
        let place = self.place();
        let output = &mut self.workspace.output;
        self.log.effects.extend(output.effects.drain(..).map(|value| Placed { place, value }));
        self.log.observations.extend(output.observations.drain(..).map(|value| Placed { place, value }));
        for change in output.changes.drain(..) {
            let Change::Despawn(despawn) = change else { unreachable!("the promise allows no other change") };
            self.despawn.get_or_insert((despawn, self.call));
        }
        if !output.rates.is_empty() {
            self.follow_rate_changes();
        }
    }
}
