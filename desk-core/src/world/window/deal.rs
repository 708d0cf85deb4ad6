//! Takes a window's entries from the agenda, and deals them to the ranges of their objects.
//!
//! Messages, timers' alarms and samples are all dealt as [`Event`]s, so that a range has one list to sort.

use prefetch_index::prefetch_index;

use super::ranges::{Directory, Ranges};
use crate::base::{Id, Time};
use crate::storage::prefetch::prefetch_all;
use crate::storage::queue::{Chunk, Timed};
use crate::storage::{Agenda, Alarm, Event, SPARE_ROOM, Tag, Wake, push_with};
use crate::world::World;

/// In place of a timer's send count: the event stands for an object's first sample in the window.
const SAMPLE: u64 = Tag::LAST_COUNT;
/// Fewer chunks than this are not worth a thread of their own.
const CHUNKS_PER_HAND: usize = 128;
/// The most threads that deal at once.
pub(super) const MOST_HANDS: usize = 64;
/// How many chunks ahead of the one being dealt are prefetched.
const CHUNKS_AHEAD: usize = 2;
const PAGES_AT_ONCE: usize = 16;
/// How far past the end of a range's list its memory is prefetched.
const EVENTS_AHEAD: usize = 2;

#[inline]
pub(super) fn is_sample(event: &Event) -> bool {
    event.payload.is_none() && event.tag.count() == SAMPLE
}

/// What one thread has dealt.
#[derive(Default)]
struct Hand {
    /// Indexed by range.
    events: Vec<Vec<Event>>,
    /// The alarms of cohorts, which only the world's thread can turn into samples.
    cohort_alarms: Vec<Alarm>,
}

impl Hand {
    #[inline(always)]
    fn add(&mut self, event: &mut Event, directory: &Directory) {
        let events = &mut self.events[directory.index_of(event.target)];
        push_with(events, || event.take());
        prefetch_index(&**events, events.len() + EVENTS_AHEAD);
    }

    fn deal(&mut self, messages: &mut [Chunk<Event>], alarms: &mut [Chunk<Alarm>], directory: &Directory) {
        for index in 0..messages.len() {
            // Each chunk is on a page of its own. Asking for many at once lets the look-ups of the pages overlap.
            if index.is_multiple_of(PAGES_AT_ONCE) {
                for later in messages.iter().skip(index + PAGES_AT_ONCE).take(PAGES_AT_ONCE) {
                    prefetch_index(later, 0);
                }
            }
            if let Some(soon) = messages.get(index + CHUNKS_AHEAD) {
                prefetch_all(soon);
            }
            for event in &mut messages[index] {
                self.add(event, directory);
            }
            messages[index].clear();
        }
        for alarm in alarms.iter_mut().flat_map(|chunk| chunk.drain(..)) {
            match alarm.wake {
                Wake::Timer { owner, count } => {
                    self.add(&mut Event::for_timer(alarm.time, owner, count), directory)
                }
                Wake::Cohort { .. } => self.cohort_alarms.push(alarm),
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Dealer {
    /// The window's entries, in the queues' own chunks.
    messages: Vec<Chunk<Event>>,
    alarms: Vec<Chunk<Alarm>>,
    hands: Vec<Hand>,
}

impl Dealer {
    /// Takes everything before `end` from the agenda, and returns how many entries that is.
    pub fn take(&mut self, agenda: &mut Agenda, end: Time) -> usize {
        let before = agenda.messages.len() + agenda.alarms.len();
        agenda.messages.take_before(end.as_nanos(), &mut self.messages);
        agenda.alarms.take_before(end.as_nanos(), &mut self.alarms);
        before - agenda.messages.len() - agenda.alarms.len()
    }

    /// Exchanges the lists of the first `count` hands with those of the ranges.
    fn exchange_lists(&mut self, count: usize, ranges: &mut Ranges) {
        let range_count = ranges.all.len();
        for (number, hand) in self.hands[..count].iter_mut().enumerate() {
            hand.events.resize_with(range_count, Vec::new);
            for (range, events) in ranges.all.iter_mut().zip(&mut hand.events) {
                if range.events.len() < count {
                    range.events.resize_with(count, Vec::new);
                }
                std::mem::swap(&mut range.events[number], events);
            }
        }
    }
}

/// Empties a range's list after a window. It gives back the memory of a load that has moved elsewhere.
pub(super) fn clear(events: &mut Vec<Event>) {
    let room = (4 * events.len()).max(SPARE_ROOM / 64);
    events.clear();
    events.shrink_to(room);
}

/// Cuts `chunks` into exactly `count` shares, some of which may be empty.
fn shares<E>(mut chunks: &mut [Vec<E>], count: usize) -> impl ExactSizeIterator<Item = &mut [Vec<E>]> {
    (0..count).map(move |dealt| {
        let share = chunks.len() / (count - dealt);
        chunks.split_off_mut(..share).unwrap_or_default()
    })
}

impl World {
    /// Deals what the dealer has taken for a window that ends at `end`, on up to `threads` threads.
    pub(super) fn deal_events(&mut self, end: Time, threads: usize) {
        let dealer = &mut self.windows.dealer;
        let ranges = &mut self.windows.ranges;
        let chunks = dealer.messages.len() + dealer.alarms.len();
        let count = (chunks / CHUNKS_PER_HAND).clamp(1, threads.min(MOST_HANDS));
        if dealer.hands.len() < count {
            dealer.hands.resize_with(count, Hand::default);
        }
        dealer.exchange_lists(count, ranges);

        let entries = shares(&mut dealer.messages, count).zip(shares(&mut dealer.alarms, count));
        self.executor.pool.for_each(dealer.hands.iter_mut().zip(entries), |(hand, (messages, alarms))| {
            hand.deal(messages, alarms, &ranges.directory);
        });
        self.windows.scheduler.hand_out_chunks(&mut dealer.messages, count);
        self.agenda.alarms.recycle(&mut dealer.alarms);

        for number in 0..count {
            while let Some(alarm) = self.windows.dealer.hands[number].cohort_alarms.pop() {
                self.deal_samples(alarm, end);
            }
        }
        self.windows.dealer.exchange_lists(count, &mut self.windows.ranges);
    }

    /// Deals each member of a cohort its first sample, and moves the cohort on to after the window. The members
    /// work out their later samples in the window themselves.
    fn deal_samples(&mut self, alarm: Alarm, end: Time) {
        let Wake::Cohort { kind, index } = alarm.wake else { return };
        let cohorts = &mut self.tables[usize::from(kind)].cohorts;
        if !cohorts.keeps(index, alarm.time) {
            return;
        }
        let store = &self.stores[usize::from(kind)];
        for member in cohorts.members(index).filter_map(|slot| store.id_at(slot)) {
            self.windows.dealer.hands[0].add(&mut sample(alarm.time, member), &self.windows.ranges.directory);
        }
        self.agenda.set_alarm(cohorts.schedule(index, last_instant(end)));
    }
}

fn sample(time: Time, object: Id) -> Event {
    Event::for_timer(time, object, SAMPLE)
}

/// The last time in a window that ends at `end`.
pub(super) fn last_instant(end: Time) -> Time {
    Time::from_nanos(end.as_nanos() - 1)
}
