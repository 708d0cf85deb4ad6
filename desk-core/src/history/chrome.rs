//! Writes the remembered calls in Chrome's trace format, which Perfetto opens.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::base::{Cause, Error, Id, Step};
use crate::platform::Instant;
use crate::platform::fs::File;
use crate::storage::{CallKind, CallRecord};
use crate::world::World;

/// The format groups tracks into numbered processes.
const CALLS: u32 = 1;
const TASKS: u32 = 2;
const PLANNED_TASKS: u32 = 3;

impl World {
    /// Starts or stops timing each call that is [kept](Self::keep_causes), for
    /// [`write_trace`](Self::write_trace). It reads the clock twice a call.
    pub fn keep_timings(&mut self, keep: bool) {
        self.round_state.epoch = keep.then(|| self.round_state.epoch.unwrap_or_else(Instant::now));
    }

    /// Writes the calls that were kept and timed: a track for each thread, and an arrow from each cause.
    pub fn write_trace(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let written = File::create(path).and_then(|file| self.trace_to(&mut BufWriter::new(file)));
        written.map_err(|error| Error::file(Some(path), error.to_string()))
    }

    fn trace_to(&self, out: &mut impl Write) -> io::Result<()> {
        write!(out, r#"{{"displayTimeUnit":"ns","traceEvents":["#)?;
        let threads = self.trace_calls(out)?;
        self.trace_graphs(out)?;
        for thread in threads {
            let name = if thread == 0 { "world".to_owned() } else { format!("worker {thread}") };
            let track = json!({ "ph": "M", "pid": CALLS, "tid": thread, "name": "thread_name", "args": { "name": name } });
            writeln!(out, "{track},")?;
        }
        writeln!(out, "{}]}}", process_name(CALLS, "DESK"))?;
        out.flush()
    }

    /// Writes a slice for each timed call, and an arrow from its cause. Returns the threads that ran them.
    fn trace_calls(&self, out: &mut impl Write) -> io::Result<BTreeSet<u16>> {
        let mut senders = Senders::default();
        let mut threads = BTreeSet::new();
        for (number, record) in self.history.causes.records.iter().enumerate() {
            let cause = senders.find(record.cause);
            if record.what == CallKind::Because
                && let Some(cause) = cause
            {
                senders.add(record, cause);
            }
            let Some(step) = self.round_state.step(record).filter(|_| record.took > 0) else { continue };
            senders.add(record, record);
            threads.insert(record.thread);
            writeln!(out, "{},", self.call_slice(record, &step))?;
            if let Some(cause) = cause {
                writeln!(out, "{},", arrow_end(number, "s", cause))?;
                writeln!(out, "{},", arrow_end(number, "f", record))?;
            }
        }
        Ok(threads)
    }

    fn call_slice(&self, record: &CallRecord, step: &Step) -> Value {
        json!({
            "ph": "X",
            "pid": CALLS,
            "tid": record.thread,
            "ts": micros(record.began),
            "dur": micros(record.took.into()),
            "name": format!("{}: {}", step.kind, step.name()),
            "cat": "call",
            "args": {
                "object": self.name(record.object),
                "seconds": record.time.as_secs_f64(),
                "microstep": record.microstep,
                "calls": record.calls,
            },
        })
    }

    /// Writes each graph that the pool [kept](crate::Pool::keep_profiles): its tasks as they ran, and as they
    /// were planned.
    fn trace_graphs(&self, out: &mut impl Write) -> io::Result<()> {
        let Some(epoch) = self.round_state.epoch else { return Ok(()) };
        for profile in self.pool().profiles() {
            for task in &profile.tasks {
                let successors: Vec<_> =
                    task.successors.iter().map(|&next| &profile.tasks[next].name).collect();
                let slice = |process: u32, worker: usize, start: Duration, length: Duration| {
                    json!({
                        "ph": "X",
                        "pid": process,
                        "tid": worker,
                        "ts": (profile.began - epoch + start).as_secs_f64() * 1e6,
                        "dur": length.as_secs_f64() * 1e6,
                        "name": task.name,
                        "cat": "task",
                        "args": { "critical": task.is_critical, "before": successors },
                    })
                };
                if let Some((worker, start)) = task.ran {
                    writeln!(out, "{},", slice(TASKS, worker, start, task.took))?;
                }
                if let Some((worker, start, length)) = task.planned {
                    writeln!(out, "{},", slice(PLANNED_TASKS, worker, start, length))?;
                }
            }
        }
        writeln!(out, "{},", process_name(TASKS, "tasks"))?;
        writeln!(out, "{},", process_name(PLANNED_TASKS, "tasks as planned"))
    }
}

/// For each object, the calls that caused its sends, by rising send count.
#[derive(Default)]
struct Senders<'a> {
    by_object: HashMap<Id, Vec<Sends<'a>>>,
}

struct Sends<'a> {
    from_count: u64,
    caused_by: &'a CallRecord,
}

impl<'a> Senders<'a> {
    /// What the object of `record` sends from there on is due to the call `caused_by`.
    fn add(&mut self, record: &CallRecord, caused_by: &'a CallRecord) {
        self.by_object.entry(record.object).or_default().push(Sends { from_count: record.first, caused_by });
    }

    /// Samples get no arrow, since there would be one for each.
    fn find(&self, cause: Cause) -> Option<&'a CallRecord> {
        let all = self.by_object.get(&cause.sender).filter(|_| cause.count != Cause::SAMPLING)?;
        let earlier = &all[..all.partition_point(|sends| sends.from_count <= cause.count)];
        Some(earlier.last()?.caused_by)
    }
}

fn micros(nanos: u64) -> f64 {
    nanos as f64 / 1000.0
}

/// `phase` is "s" where the arrow starts, and "f" where it finishes.
fn arrow_end(number: usize, phase: &str, record: &CallRecord) -> Value {
    json!({
        "ph": phase,
        "bp": "e",
        "id": number,
        "pid": CALLS,
        "tid": record.thread,
        "ts": micros(record.began),
        "name": "cause",
        // DevTools draws an arrow only between slices of its own category.
        "cat": "call",
    })
}

fn process_name(process: u32, name: &str) -> Value {
    json!({ "ph": "M", "pid": process, "name": "process_name", "args": { "name": name } })
}
