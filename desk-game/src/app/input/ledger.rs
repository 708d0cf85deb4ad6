//! What a world has been told that must one day be taken back, such as that a key is down.
//!
//! Invariant: the open spans are what the world will believe once the inputs in its door have landed. The closed
//! spans are kept for as long as a seek can reach them.

use std::time::Duration;

use desk_core::{Message, Time};
use serde::{Deserialize, Serialize};

use super::Outlet;

#[derive(Clone, Serialize, Deserialize)]
struct Span<T> {
    claim: T,
    /// The stamp of the input that made it. That input may have landed a little later.
    since: Time,
    /// When the input that takes it back lands.
    until: Option<Time>,
}

#[derive(Clone)]
pub(crate) struct Ledger<T> {
    spans: Vec<Span<T>>,
}

impl<T: Message + PartialEq> Ledger<T> {
    pub fn new() -> Self {
        Self { spans: Vec::new() }
    }

    /// Each open claim, with the time at which it was made.
    pub fn claims(&self) -> impl Iterator<Item = (&T, Time)> {
        self.spans.iter().filter(|span| span.until.is_none()).map(|span| (&span.claim, span.since))
    }

    pub fn has(&self, claim: &T) -> bool {
        self.claims().any(|(known, _)| known == claim)
    }

    pub fn open(&mut self, claim: T, since: Time) {
        if !self.has(&claim) {
            self.spans.push(Span { claim, since, until: None });
        }
    }

    /// Notes that `outlet` takes the claim back.
    pub fn close(&mut self, claim: &T, outlet: &Outlet) {
        let lands = outlet.stamp.max(outlet.world.now() + Duration::from_nanos(1));
        for span in self.spans.iter_mut().filter(|span| span.claim == *claim) {
            span.until.get_or_insert(lands);
        }
        let earliest_seek = outlet.world.history().map_or(Time::MAX, |(times, _)| *times.start());
        self.spans.retain(|span| span.until.is_none_or(|until| until > earliest_seek));
    }
}

/// A ledger of any type, as saves and seeks use it.
pub(crate) trait Memory {
    /// Forgets all that came after `time`.
    fn rewind(&mut self, time: Time);

    /// The claims that have not ended by `now` as text, or `None` if there are none. `is_sought` says that the
    /// world has gone back to `now`.
    fn write(&self, now: Time, is_sought: bool) -> Option<String>;

    /// Replaces the claims with those that were [written](Self::write).
    fn read(&mut self, text: Option<&str>);
}

impl<T: Message + PartialEq> Memory for Ledger<T> {
    fn rewind(&mut self, time: Time) {
        self.spans.retain(|span| span.since <= time);
        for span in &mut self.spans {
            span.until.take_if(|until| *until > time);
        }
    }

    fn write(&self, now: Time, is_sought: bool) -> Option<String> {
        let mut ledger = self.clone();
        if is_sought {
            ledger.rewind(now);
        }
        ledger.spans.retain(|span| span.until.is_none_or(|until| until > now));
        if ledger.spans.is_empty() {
            return None;
        }
        serde_json::to_string(&ledger.spans).map_err(warn).ok()
    }

    fn read(&mut self, text: Option<&str>) {
        let spans = text.and_then(|text| serde_json::from_str(text).map_err(warn).ok());
        self.spans = spans.unwrap_or_default();
    }
}

/// An action that has been renamed since the save is no reason to refuse the save.
fn warn(error: serde_json::Error) {
    let cause = crate::base::printable(&error.to_string());
    eprintln!("warning: what was held when the game was saved cannot be released: {cause}");
}
