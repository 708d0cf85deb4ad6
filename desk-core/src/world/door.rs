//! The one way in for whatever is not deterministic.
//!
//! Invariant: an input is no part of the world's state until it lands. Only then is it counted and
//! given its place in the order, so how early it was handed in makes no difference.

use std::any::{Any, type_name};
use std::collections::BTreeMap;
use std::time::Duration;

use crossbeam_channel::{Receiver, Select, Sender};

use super::World;
use crate::base::{Error, Fault, Id, Time};
use crate::storage::{Event, Message, Payload, Tag, payload};

/// Puts timestamped inputs into a world, from any thread.
///
/// An input is a message like any other, whose sender is its source. If the world has already
/// finished the time on its stamp, it lands a nanosecond after the finished time, and its handler can
/// still read the [stamp](crate::Context::stamp). Inputs for a world that is gone are dropped.
#[derive(Clone, Debug)]
pub struct Door {
    sender: Sender<Input>,
    source: u16,
}

impl Door {
    /// The same door for another source, such as a second player. Inputs that land together on one
    /// object are handled by source, then in the order in which each source sent them.
    #[must_use]
    pub fn source(&self, source: u16) -> Self {
        Self { sender: self.sender.clone(), source }
    }

    /// Sends `message` to `target` at `stamp`.
    pub fn send<M: Message>(&self, target: Id, stamp: Time, message: M) {
        self.put(Some(target), stamp, message);
    }

    /// Sends `message` to every object that has a handler for it when it lands. If no kind has one, it is
    /// [unhandled](crate::Stats::unhandled).
    pub fn broadcast<M: Message>(&self, stamp: Time, message: M) {
        self.put(None, stamp, message);
    }

    fn put<M: Message>(&self, target: Option<Id>, stamp: Time, message: M) {
        let (source, type_name) = (self.source, type_name::<M>());
        let _ = self.sender.send(Input { source, target, stamp, type_name, payload: payload(message) });
    }
}

pub(crate) struct Input {
    pub source: u16,
    pub target: Option<Id>,
    pub stamp: Time,
    pub type_name: &'static str,
    pub payload: Payload,
}

/// By landing time, then by arrival.
type Waiting = BTreeMap<(Time, u64), Input>;

pub(crate) struct Inbox {
    channel: (Sender<Input>, Receiver<Input>),
    waiting: Waiting,
    arrivals: u64,
    /// When the first of them lands.
    pub next: Time,
    /// Each source's send count.
    pub counts: BTreeMap<u16, u64>,
}

impl Inbox {
    pub fn new() -> Self {
        let (waiting, counts) = Default::default();
        Self { channel: crossbeam_channel::unbounded(), waiting, arrivals: 0, next: Time::NEVER, counts }
    }

    pub fn door(&self) -> Door {
        Door { sender: self.channel.0.clone(), source: 0 }
    }

    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    pub fn wait(&self, timeout: Duration) -> bool {
        let mut select = Select::new();
        select.recv(&self.channel.1);
        select.ready_timeout(timeout).is_ok()
    }

    /// Gives what has arrived its landing time: its stamp, or `open` if that is later.
    pub fn collect(&mut self, open: Time) {
        // Counting first keeps a busy sender from holding the world here.
        for _ in 0..self.channel.1.len() {
            self.channel.1.try_recv().into_iter().for_each(|input| self.add(input.stamp.max(open), input));
        }
    }

    pub fn add(&mut self, lands: Time, input: Input) {
        self.next = self.next.min(lands);
        self.waiting.insert((lands, self.arrivals), input);
        self.arrivals += 1;
    }

    pub fn waiting(&self) -> impl Iterator<Item = (Time, &Input)> {
        self.waiting.iter().map(|(key, input)| (key.0, input))
    }

    pub fn set_aside(&mut self) -> Waiting {
        self.next = Time::NEVER;
        std::mem::take(&mut self.waiting)
    }

    pub fn take_back(&mut self, waiting: Waiting, open: Time) {
        self.set_aside();
        waiting.into_iter().for_each(|((lands, _), input)| self.add(lands.max(open), input));
    }

    /// After the clock has jumped.
    pub fn put_off(&mut self, open: Time) {
        let waiting = self.set_aside();
        self.take_back(waiting, open);
    }

    /// Takes out an input that is stamped past the end of the clock, and says whether there was one.
    pub fn discard_overflow(&mut self) -> bool {
        let found =
            self.waiting.last_entry().filter(|last| last.get().stamp > Time::MAX).map(|last| last.remove());
        self.find_next();
        found.is_some()
    }

    fn pop(&mut self, time: Time) -> Option<Input> {
        let input = self.waiting.first_entry().filter(|first| first.key().0 == time)?.remove();
        self.find_next();
        Some(input)
    }

    fn find_next(&mut self) {
        self.next = self.waiting.first_key_value().map_or(Time::NEVER, |(key, _)| key.0);
    }
}

impl World {
    /// Becomes `other`, as when the player loads a save. This world's doors then lead there, and the inputs
    /// that were waiting here are dropped.
    pub fn replace(&mut self, mut other: Self) {
        other.take_in();
        self.inbox.collect(self.open);
        std::mem::swap(&mut self.inbox.channel, &mut other.inbox.channel);
        *self = other;
    }

    /// Adds the inputs that land at `time` to the round.
    #[cold]
    pub(crate) fn land_inputs(&mut self, time: Time) -> Result<(), Error> {
        while let Some(input) = self.inbox.pop(time) {
            if self.is_recording() {
                self.record_input(time, &input)?;
            }
            let (Input { source, target, stamp, type_name, payload }, catalog) =
                (input, &self.round_state.catalog);
            let (sender, count) = (Id::of_source(source), self.inbox.counts.entry(source).or_default());
            let number = std::mem::replace(count, *count + 1);
            let event = |target, handler, payload| Event {
                time: stamp,
                target,
                sender,
                tag: Tag::new(number, handler),
                payload: Some(payload),
            };
            let message: &dyn Any = &*payload;
            let message_type = message.type_id();
            let Some(target) = target else {
                if !catalog.handles(message_type) {
                    if self.round_state.settings.strict {
                        return Err(Error::new(Fault::unheard(type_name), time, None));
                    }
                    self.output.event_counts.unhandled += 1;
                }
                for (kind, info) in catalog.kinds.iter().enumerate() {
                    let Some(&handler) = info.handlers.get(&message_type) else { continue };
                    let copy = info.messages[usize::from(handler)].copy;
                    let slots = 0..self.tables[kind].counters.len() as u32;
                    let listeners = slots.filter_map(|slot| self.stores[kind].id_at(slot));
                    self.round.events.extend(listeners.map(|id| event(id, handler, copy(message))));
                }
                continue;
            };
            match catalog.handler(target, message_type) {
                Some(handler) => self.round.events.push(event(target, handler, payload)),
                None if self.round_state.settings.strict => {
                    return Err(Error::new(catalog.unhandled(target, type_name), time, None));
                }
                None => self.output.event_counts.unhandled += 1,
            }
        }
        self.flush_journal()
    }

    /// Fails if an input is waiting that nothing will handle.
    #[cfg(feature = "proptest")]
    pub(crate) fn check_inputs(&mut self) -> Result<(), Error> {
        self.take_in();
        let catalog = &self.round_state.catalog;
        self.inbox.waiting().try_for_each(|(lands, Input { target, type_name, payload, .. })| {
            let message = (**payload).type_id();
            let fault = match *target {
                Some(id) if catalog.handler(id, message).is_none() => catalog.unhandled(id, type_name),
                None if !catalog.handles(message) => Fault::unheard(type_name),
                _ => return Ok(()),
            };
            Err(Error::new(fault, lands, None))
        })
    }

    pub(crate) fn take_in(&mut self) {
        if self.history.replay.as_ref().is_some_and(|replay| self.now() < replay.end) {
            self.inbox.channel.1.try_iter().take(self.inbox.channel.1.len()).for_each(drop);
        }
        self.inbox.collect(self.open);
    }

    pub(crate) fn collect_inputs(&mut self) -> Result<(), Error> {
        self.take_in();
        if self.inbox.discard_overflow() {
            Err(Error::new(Fault::TimeOverflow, self.now(), None))
        } else {
            Ok(())
        }
    }
}
