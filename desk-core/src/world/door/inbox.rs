//! The world's side of its doors: the inputs that have yet to land.

use std::collections::BTreeMap;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};

use super::{Door, Input};
use crate::base::Time;

/// An input's place in the queue.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    lands: Time,
    arrival: u64,
}

/// Inputs that have been taken out of an inbox for a while.
pub(crate) struct SetAside(BTreeMap<Place, Input>);

pub(crate) struct Inbox {
    sender: Sender<Input>,
    receiver: Receiver<Input>,
    waiting: BTreeMap<Place, Input>,
    arrivals: u64,
    /// When the first waiting input lands.
    pub next: Time,
    /// Each source's send count.
    pub counts: BTreeMap<u16, u64>,
}

impl Inbox {
    pub fn new() -> Self {
        let (sender, receiver) = crossbeam_channel::unbounded();
        Self {
            sender,
            receiver,
            waiting: BTreeMap::new(),
            arrivals: 0,
            next: Time::NEVER,
            counts: BTreeMap::new(),
        }
    }

    pub fn door(&self) -> Door {
        Door { sender: self.sender.clone(), source: 0 }
    }

    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    /// Sleeps until an input is in the channel, and says whether one came in time.
    pub fn wait(&self, timeout: Duration) -> bool {
        crate::platform::wait_for_message(&self.receiver, timeout)
    }

    /// Gives each input in the channel its landing time: its stamp, or `open` if that is later.
    pub fn collect(&mut self, open: Time) {
        // Counting first keeps a busy sender from holding the world here.
        for _ in 0..self.receiver.len() {
            if let Ok(input) = self.receiver.try_recv() {
                self.add(input.stamp.max(open), input);
            }
        }
    }

    /// Drops the inputs in the channel.
    pub fn discard_arrivals(&mut self) {
        self.receiver.try_iter().take(self.receiver.len()).for_each(drop);
    }

    pub fn add(&mut self, lands: Time, input: Input) {
        self.next = self.next.min(lands);
        self.waiting.insert(Place { lands, arrival: self.arrivals }, input);
        self.arrivals += 1;
    }

    /// The waiting inputs and their landing times, in the order of their arrival.
    pub fn waiting(&self) -> impl Iterator<Item = (Time, &Input)> {
        let mut inputs: Vec<_> = self.waiting.iter().collect();
        inputs.sort_unstable_by_key(|(place, _)| place.arrival);
        inputs.into_iter().map(|(place, input)| (place.lands, input))
    }

    pub fn copy_waiting_from(&mut self, other: &Self) {
        for (lands, input) in other.waiting() {
            self.add(lands, input.duplicate());
        }
    }

    pub fn set_aside(&mut self) -> SetAside {
        self.next = Time::NEVER;
        SetAside(std::mem::take(&mut self.waiting))
    }

    /// Replaces the waiting inputs, after the clock has jumped. Each lands at its stamp, or at `earliest`.
    pub fn take_back(&mut self, SetAside(inputs): SetAside, earliest: Time) {
        let moved =
            |(place, input): (Place, Input)| (Place { lands: input.stamp.max(earliest), ..place }, input);
        self.waiting = inputs.into_iter().map(moved).collect();
        self.find_next();
    }

    /// Gives the waiting inputs new landing times, after the clock has jumped.
    pub fn reschedule(&mut self, earliest: Time) {
        let inputs = self.set_aside();
        self.take_back(inputs, earliest);
    }

    /// Drops an input that is stamped past the end of the clock, and says whether there was one.
    pub fn discard_overflow(&mut self) -> bool {
        let Some(last) = self.waiting.last_entry().filter(|last| last.get().stamp > Time::MAX) else {
            return false;
        };
        last.remove();
        self.find_next();
        true
    }

    /// Makes this inbox's doors lead to `other`, and that one's doors lead here.
    pub(super) fn swap_doors(&mut self, other: &mut Self) {
        std::mem::swap(&mut self.sender, &mut other.sender);
        std::mem::swap(&mut self.receiver, &mut other.receiver);
    }

    /// Takes out the next input that lands at `time`, with its source's send count.
    pub(super) fn pop(&mut self, time: Time) -> Option<(Input, u64)> {
        let input = self.waiting.first_entry().filter(|first| first.key().lands == time)?.remove();
        self.find_next();
        let count = self.counts.entry(input.source).or_default();
        *count += 1;
        Some((input, *count - 1))
    }

    fn find_next(&mut self) {
        self.next = self.waiting.first_key_value().map_or(Time::NEVER, |(place, _)| place.lands);
    }
}
