//! The past in memory: all entries since some moment, and snapshots along the way.
//!
//! Invariant: the first mark and the entries after it lead to the present. The other marks only make a seek
//! quicker, and are thinned out to stay within the budget.
//!
//! Each entry is a link that points to the one before it. A user's snapshot holds the last link that led to
//! it, so it keeps its own past alive, and a restore can put back entries that were abandoned.

use std::sync::{Arc, Mutex, PoisonError};

use super::Snapshot;
use super::record::JournalPlace;
use crate::base::lock::lock;
use crate::format::{Change, Entry, Moment};

pub(super) struct Link {
    /// It counts up by one along any chain.
    number: usize,
    /// `None` for the link with which a timeline starts.
    entry: Option<Entry>,
    /// Where the journal stood just before the entry.
    pub journal_place: Option<JournalPlace>,
    /// It is cut when the timeline forgets what lies before this link.
    previous: Mutex<Option<Arc<Link>>>,
}

impl Link {
    fn first() -> Arc<Self> {
        Arc::new(Self { number: 0, entry: None, journal_place: None, previous: Mutex::new(None) })
    }

    fn take_previous(&mut self) -> Option<Arc<Self>> {
        self.previous.get_mut().unwrap_or_else(PoisonError::into_inner).take()
    }

    fn bytes(&self) -> usize {
        let on_heap = match &self.entry {
            Some(Entry::Input(input)) => input.kind.len() + input.handler.len() + input.message.len(),
            Some(Entry::Change(_, Change::Spawn { kind, objects, .. })) => kind.len() + objects.len(),
            _ => 0,
        };
        size_of::<Self>() + on_heap
    }
}

impl Drop for Link {
    /// Drops the chain in a loop, since a long one would overflow the stack.
    fn drop(&mut self) {
        let mut next = self.take_previous();
        while let Some(mut link) = next.and_then(Arc::into_inner) {
            next = link.take_previous();
        }
    }
}

/// A snapshot that the timeline took.
pub(super) struct Mark {
    pub snapshot: Snapshot,
    pub moment: Moment,
    /// The position of the last link that led to it.
    pub position: usize,
    pub work: u64,
    pub bytes: usize,
}

/// The world has been sought back, and the timeline still holds what followed.
pub(super) struct Past {
    /// The furthest moment that the world has reached.
    pub present: Moment,
    /// The position of the last link that the world now holds.
    pub position: usize,
}

pub(super) struct Timeline {
    pub budget: usize,
    pub marks: Vec<Mark>,
    /// Never empty. The first link's entry is older than the first mark, and is not played.
    links: Vec<Arc<Link>>,
    /// The memory of the links after the first.
    link_bytes: usize,
    pub past: Option<Past>,
}

impl Timeline {
    pub fn new(budget: usize) -> Self {
        Self { budget, marks: Vec::new(), links: vec![Link::first()], link_bytes: 0, past: None }
    }

    /// Forgets everything. The next mark starts the timeline again.
    pub fn clear(&mut self) {
        *self = Self::new(self.budget);
    }

    pub fn bytes(&self) -> usize {
        self.link_bytes + self.marks.iter().map(|mark| mark.bytes).sum::<usize>()
    }

    /// The position of the last link that the world holds.
    pub fn position(&self) -> usize {
        self.past.as_ref().map_or(self.links.len() - 1, |past| past.position)
    }

    pub fn link(&self, position: usize) -> Option<&Arc<Link>> {
        self.links.get(position)
    }

    /// The position of the last link whose entry is no later than `moment`'s time.
    pub fn position_at(&self, moment: Moment) -> usize {
        self.links[1..].partition_point(|link| link.entry.iter().all(|entry| entry.time() <= moment.time))
    }

    /// The entries that lead from one position to a later one.
    pub fn entries(&self, from: usize, to: usize) -> Arc<[Entry]> {
        self.links[from + 1..=to].iter().filter_map(|link| link.entry.clone()).collect()
    }

    pub fn add(&mut self, entry: Entry, journal_place: Option<JournalPlace>) {
        let last = &self.links[self.links.len() - 1];
        let previous = Mutex::new(Some(Arc::clone(last)));
        self.push(Arc::new(Link { number: last.number + 1, entry: Some(entry), journal_place, previous }));
    }

    fn push(&mut self, link: Arc<Link>) {
        self.link_bytes += link.bytes();
        self.links.push(link);
    }

    /// Makes the present a state that stands at `moment`, and that `last` was the last link to lead to.
    /// The timeline is left empty if it does not lead there.
    pub fn go_to(&mut self, last: Option<&Arc<Link>>, moment: Moment) {
        self.past = None;
        let Some((shared, branch)) = last.and_then(|last| self.find_branch(last)) else {
            return self.clear();
        };
        // A mark after the last shared link may be further on than the point where the two runs part.
        let parting = branch.last().and_then(|link| link.entry.as_ref()).map_or(moment, Entry::moment);
        self.marks
            .retain(|mark| mark.position < shared || (mark.position == shared && mark.moment <= parting));
        if self.marks.is_empty() {
            return self.clear();
        }
        self.link_bytes -= self.links.drain(shared + 1..).map(|link| link.bytes()).sum::<usize>();
        for link in branch.into_iter().rev() {
            self.push(link);
        }
    }

    /// The position of the last link that `last`'s chain shares with this timeline, and the chain's later
    /// links, from `last` backwards.
    fn find_branch(&self, last: &Arc<Link>) -> Option<(usize, Vec<Arc<Link>>)> {
        let mut branch = Vec::new();
        let mut link = Arc::clone(last);
        loop {
            let position = link.number.checked_sub(self.links[0].number)?;
            if self.links.get(position).is_some_and(|own| Arc::ptr_eq(own, &link)) {
                return Some((position, branch));
            }
            let previous = lock(&link.previous).clone()?;
            branch.push(std::mem::replace(&mut link, previous));
        }
    }

    pub fn add_mark(&mut self, mark: Mark) {
        self.marks.push(mark);
        if self.marks.len() == 1 {
            self.forget_before_first_mark();
        }
        while self.bytes() > self.budget && self.marks.len() > 1 {
            let least_useful = self.least_useful_mark().filter(|_| self.link_bytes < self.budget / 2);
            self.marks.remove(least_useful.unwrap_or(0));
            self.forget_before_first_mark();
        }
    }

    /// The inner mark whose removal would leave the smallest gap for its age.
    fn least_useful_mark(&self) -> Option<usize> {
        let marks = &self.marks;
        let last = marks.len() - 1;
        let relative_gap = |at: usize| {
            let gap = marks[at + 1].work - marks[at - 1].work;
            let age = 1 + marks[last].work - marks[at].work;
            gap as f64 / age as f64
        };
        (1..last).min_by(|&a, &b| relative_gap(a).total_cmp(&relative_gap(b)))
    }

    fn forget_before_first_mark(&mut self) {
        let forgotten = self.marks[0].position;
        self.link_bytes -= self.links[1..=forgotten].iter().map(|link| link.bytes()).sum::<usize>();
        self.links.drain(..forgotten);
        *lock(&self.links[0].previous) = None;
        for mark in &mut self.marks {
            mark.position -= forgotten;
        }
    }
}
