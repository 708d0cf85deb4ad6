//! The remembered calls in Chrome's trace format, which Perfetto opens.

use std::collections::{BTreeSet, HashMap};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use serde_json::json;

use crate::base::{Cause, Error, Id};
use crate::storage::{CallKind, CallRecord};
use crate::world::World;

impl World {
    /// Starts or stops timing each call that is [kept](Self::keep_causes), for
    /// [`write_trace`](Self::write_trace). It reads the clock twice a call.
    pub fn keep_timings(&mut self, keep: bool) {
        self.round_state.epoch = keep.then(|| self.round_state.epoch.unwrap_or_else(Instant::now));
    }

    /// Writes the calls that were kept and timed: a track for each thread, and an arrow from each cause.
    pub fn write_trace(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let written = std::fs::File::create(&path).and_then(|file| self.trace_to(&mut BufWriter::new(file)));
        written.map_err(|error| Error::file(Some(path.as_ref()), error.to_string()))
    }

    /// Each graph that the pool [kept](crate::Pool::keep_profiles): its tasks in one process, its plan in
    /// another.
    fn trace_graphs(&self, out: &mut impl Write) -> std::io::Result<()> {
        let Some(epoch) = self.round_state.epoch else { return Ok(()) };
        for profile in self.pool().profiles() {
            for task in &profile.tasks {
                let before: Vec<_> = task.successors.iter().map(|&next| &profile.tasks[next].name).collect();
                let (actual, about) = (
                    task.ran.map(|(worker, start)| (worker, start, task.took)),
                    json!({ "critical": task.is_critical, "before": before }),
                );
                for (process, (thread, start, length)) in [(2, actual), (3, task.planned)]
                    .into_iter()
                    .filter_map(|(process, bar)| Some((process, bar?)))
                {
                    let [start, length] =
                        [profile.began - epoch + start, length].map(|time| time.as_secs_f64() * 1e6);
                    writeln!(
                        out,
                        "{},",
                        json!({ "ph": "X", "pid": process, "tid": thread, "ts": start, "dur": length, "name": task.name, "cat": "task", "args": about })
                    )?;
                }
            }
        }
        [(2, "tasks"), (3, "tasks as planned")].into_iter().try_for_each(|(process, name)| {
            writeln!(
                out,
                "{},",
                json!({ "ph": "M", "pid": process, "name": "process_name", "args": { "name": name } })
            )
        })
    }

    fn trace_to(&self, out: &mut impl Write) -> std::io::Result<()> {
        let micros = |nanos: u64| nanos as f64 / 1000.0;
        // For each object, the send count from which each call was the cause.
        let (mut senders, mut threads) = (HashMap::<Id, Vec<(u64, &CallRecord)>>::new(), BTreeSet::new());
        write!(out, "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[")?;
        for (number, call_record) in self
            .history
            .causes
            .call_records
            .iter()
            .enumerate()
            .filter(|(_, call_record)| call_record.took > 0 || call_record.what == CallKind::Because)
        {
            let calls = senders
                .get(&call_record.cause.sender)
                .filter(|_| call_record.cause.count != Cause::SAMPLING)
                .map_or(&[][..], Vec::as_slice);
            let cause = calls[..calls.partition_point(|call| call.0 <= call_record.cause.count)]
                .last()
                .map(|call| call.1);
            let Some(step) = self.round_state.step(call_record) else {
                senders
                    .entry(call_record.object)
                    .or_default()
                    .extend(cause.map(|cause| (call_record.first, cause)));
                continue;
            };
            senders.entry(call_record.object).or_default().push((call_record.first, call_record));
            threads.insert(call_record.thread);
            let name = format!("{}: {}", step.kind, step.name());
            let about = json!({ "object": self.name(call_record.object), "seconds": call_record.time.as_secs_f64(), "microstep": call_record.microstep, "calls": call_record.calls });
            // DevTools draws an arrow only between slices of its own category.
            let slice = json!({ "ph": "X", "pid": 1, "tid": call_record.thread, "ts": micros(call_record.began), "dur": micros(call_record.took.into()), "name": name, "cat": "call", "args": about });
            writeln!(out, "{slice},")?;
            for (phase, end) in cause.into_iter().flat_map(|cause| [("s", cause), ("f", call_record)]) {
                let arrow = json!({ "ph": phase, "bp": "e", "id": number, "pid": 1, "tid": end.thread, "ts": micros(end.began), "name": "cause", "cat": "call" });
                writeln!(out, "{arrow},")?;
            }
        }
        self.trace_graphs(out)?;
        for thread in threads {
            let name = if thread == 0 { "world".to_owned() } else { format!("worker {thread}") };
            writeln!(
                out,
                "{},",
                json!({ "ph": "M", "pid": 1, "tid": thread, "name": "thread_name", "args": { "name": name } })
            )?;
        }
        writeln!(
            out,
            "{}]}}",
            json!({ "ph": "M", "pid": 1, "name": "process_name", "args": { "name": "DESK" } })
        )?;
        out.flush()
    }
}
