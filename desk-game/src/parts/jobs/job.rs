//! Work that can be interrupted, and is done in slices inside the world.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::time::Duration;

use desk_core::{Context, Id, Kind, Message, Object, Rate};
use serde::{Deserialize, Serialize};

/// Work that goes on where it stopped. Send a job to the [`Jobs`] of its type, and its output comes back as a
/// message.
pub trait Job: Message {
    /// The name of the kind that runs these jobs.
    const NAME: &'static str;

    /// The result of the job.
    type Output: Message;

    /// Does up to `units` more of the work, and returns the output once there is one.
    fn work(&mut self, units: u64, cx: &Context<Jobs<Self>>) -> Option<Self::Output>;
}

/// Runs every job of one type, 60 times a second while there are any. The jobs share each slice evenly, and
/// each job gets at least one unit, so all of them make progress.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Jobs<J> {
    slice: u64,
    /// Each job with the object that sent it.
    running: VecDeque<(Id, J)>,
}

/// The governor's message that changes the slice of the jobs of type `J`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct SetSlice<J>(pub u64, #[serde(skip)] pub PhantomData<fn(J)>);

impl<J: Job> Jobs<J> {
    /// Does `slice` units of work in each sample.
    pub fn new(slice: u64) -> Self {
        Self { slice, running: VecDeque::new() }
    }

    /// The units of work in each sample.
    pub fn slice(&self) -> u64 {
        self.slice
    }

    /// The jobs that have not ended, with their senders.
    pub fn running(&self) -> impl ExactSizeIterator<Item = (Id, &J)> {
        self.running.iter().map(|(sender, job)| (*sender, job))
    }

    fn accept(&mut self, job: J, cx: &mut Context<Self>) {
        self.running.push_back((cx.sender(), job));
        cx.sample_at(Rate::hz(60));
    }

    fn work(&mut self, _: Duration, cx: &mut Context<Self>) {
        let count = self.running.len().max(1) as u64;
        let share = (self.slice / count).max(1);
        self.running.retain_mut(|(sender, job)| match job.work(share, cx) {
            Some(output) => {
                cx.send(*sender, output);
                false
            }
            None => true,
        });
        if self.running.is_empty() {
            cx.stop_sampling();
        }
    }
}

impl<J: Job> Object for Jobs<J> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(J::NAME).on_sample(Self::work);
        kind.on("slice", |jobs, SetSlice::<J>(slice, _), _| jobs.slice = slice);
        kind.on("job", Self::accept);
    }
}
