//! Does each operation to a world and to the model, and compares the two.

use std::error::Error;
use std::fmt::Debug;

use desk_core::{Journal, Random, Save, Snapshot, Time, World};
use tempfile::NamedTempFile;

use super::Operation;
use super::game::{self, Mind, UNIT};
use super::plain::Order;
use super::trail::{Act, Input, Target, Trail};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// A history with less memory than this may forget its start.
const AMPLE_HISTORY: usize = 1 << 20;

fn agree<T: PartialEq + Debug>(what: &str, found: T, expected: T) -> Result {
    if found == expected { Ok(()) } else { Err(format!("{what}: {found:?}, and not {expected:?}").into()) }
}

/// Checks `world` against the plain kernel, and against a fresh world's digest.
fn compare(what: &str, world: &World, trail: &Trail) -> Result {
    let plain = trail.on_plain_kernel();
    agree(&format!("the time of {what}"), world.now().as_nanos(), plain.now)?;
    let memories: Vec<_> = game::memories(world).into_iter().map(|(_, memory)| memory).collect();
    let expected = plain.minds.values().map(|mind| mind.memory).collect();
    agree(&format!("the cells of {what}"), memories, expected)?;
    agree(&format!("the digest of {what}"), world.digest(), trail.on_fresh_world()?.digest())
}

/// One recording, or one stretch of keeping history. It should reach back to `start`.
#[derive(Clone, Copy)]
struct Span {
    number: u32,
    start: u64,
}

struct KeptSnapshot {
    snapshot: Snapshot,
    trail: Trail,
    journal: Option<Span>,
    history: Option<Span>,
}

/// An input that has yet to land.
#[derive(Clone, Copy)]
struct Waiting {
    input: Input,
    lands: u64,
}

pub struct Trial {
    world: World,
    trail: Trail,
    waiting: Vec<Waiting>,
    /// After a seek, the run up to the furthest time.
    present: Option<Trail>,
    /// The run of the journal that the world is replaying.
    replayed: Option<Trail>,
    snapshots: Vec<KeptSnapshot>,
    journal_file: NamedTempFile,
    journal: Option<Span>,
    history: Option<Span>,
    may_forget: bool,
    spans: u32,
}

impl Trial {
    pub fn new() -> Result<Self> {
        Ok(Self {
            world: game::builder(1).build()?,
            trail: Trail::default(),
            waiting: Vec::new(),
            present: None,
            replayed: None,
            snapshots: Vec::new(),
            journal_file: NamedTempFile::new()?,
            journal: None,
            history: None,
            may_forget: false,
            spans: 0,
        })
    }

    pub fn perform(&mut self, operation: Operation) -> Result {
        match operation {
            Operation::Advance(nanos) => self.advance_to(self.trail.now() + nanos)?,
            Operation::Step if self.replay_end().is_some() => self.step_in_replay()?,
            Operation::Step => self.step()?,
            Operation::Spawn(number) => self.spawn(number)?,
            Operation::Send(number) => self.send(number),
            Operation::Reseed(seed) => self.reseed(seed)?,
            Operation::Snapshot => self.snapshot(),
            Operation::Restore(pick) => self.restore(pick)?,
            Operation::KeepHistory(bytes) => self.keep_history(bytes),
            Operation::Seek(pick) => self.seek(pick)?,
            Operation::Fork => self.fork(false)?,
            Operation::ForkWithInputs => self.fork(true)?,
            Operation::Reload(threads) => self.reload(threads)?,
            Operation::Record => self.record()?,
            Operation::StopRecording => _ = self.stop_recording()?,
            Operation::Replay(threads, pick) => self.replay(threads, pick)?,
        }
        compare("the world", &self.world, &self.trail)?;
        agree("the count of stray effects", self.world.take_effects().count(), 0)?;
        self.check_reach()
    }

    /// Checks the history, the journal and a save.
    pub fn finish(mut self) -> Result {
        if self.history.is_some() {
            self.world.check_determinism()?;
            for pick in [0, 7, 1001, u64::MAX] {
                self.seek(pick)?;
                compare("a seek", &self.world, &self.trail)?;
            }
        }
        self.reload(1)?;
        self.advance_to(self.trail.now() + 20 * UNIT)?;
        compare("a save that has gone on", &self.world, &self.trail)
    }

    fn check_reach(&self) -> Result {
        let reach = self.world.history().map(|(times, _)| (times.start().as_nanos(), times.end().as_nanos()));
        agree("whether there is a history", reach.is_some(), self.history.is_some())?;
        let Some(((start, end), history)) = reach.zip(self.history) else { return Ok(()) };
        agree("the end of the history", end, self.present.as_ref().unwrap_or(&self.trail).now())?;
        if self.may_forget { Ok(()) } else { agree("the start of the history", start, history.start) }
    }

    fn new_span(&mut self) -> Span {
        self.spans += 1;
        Span { number: self.spans, start: self.trail.now() }
    }

    /// The journal's end, while the world is replaying and has not got there.
    fn replay_end(&self) -> Option<u64> {
        self.replayed.as_ref().map(Trail::now).filter(|&end| self.trail.now() < end)
    }

    /// After the clock has jumped.
    fn reschedule(&mut self) {
        let earliest = self.replay_end().map_or_else(|| self.trail.on_plain_kernel().open, |end| end + 1);
        for waiting in &mut self.waiting {
            waiting.lands = waiting.input.stamp.max(earliest);
        }
    }

    /// The world goes on from where a seek has left it.
    fn leave_past(&mut self) {
        self.present = None;
        if let Some(journal) = &mut self.journal {
            journal.start = journal.start.min(self.trail.now());
        }
    }

    fn land_inputs(&mut self, until: u64) {
        let mut landing: Vec<_> = self.waiting.extract_if(.., |waiting| waiting.lands <= until).collect();
        landing.sort_by_key(|waiting| waiting.lands);
        for Waiting { input, lands } in landing {
            self.trail.push(lands, Act::Input(input));
        }
    }

    /// Checks the effects that the world has released since it stood at `before`.
    fn check_effects(&mut self, before: &Trail) -> Result {
        let effects: Vec<_> = self.world.take_effects().filter_map(|effect| effect.get().copied()).collect();
        let expected = self.trail.on_plain_kernel().effects.split_off(before.on_plain_kernel().effects.len());
        agree("the effects", effects, expected)
    }

    fn advance_to(&mut self, time: u64) -> Result {
        self.world.advance_to(Time::from_nanos(time))?;
        let before = self.trail.clone();
        self.leave_past();
        if let Some((replayed, end)) = self.replayed.as_ref().zip(self.replay_end()) {
            self.trail = replayed.until(time.min(end));
        }
        self.land_inputs(time);
        self.trail.push(time, Act::Advance);
        self.check_effects(&before)
    }

    fn step(&mut self) -> Result {
        let before = self.trail.clone();
        let inputs = self.waiting.iter().map(|waiting| waiting.lands);
        let next = inputs.chain(before.on_plain_kernel().next_time()).min();
        agree("the next deadline", self.world.next_deadline().map(Time::as_nanos), next)?;
        agree("whether there was a round", self.world.step()?, next.is_some())?;
        self.leave_past();
        if let Some(time) = next {
            self.land_inputs(time);
            self.trail.push(time, Act::Step);
        }
        self.check_effects(&before)
    }

    /// The model does not follow a replay into an instant, so this finishes the instant afterwards.
    fn step_in_replay(&mut self) -> Result {
        self.world.step()?;
        self.advance_to(self.world.now().as_nanos())
    }

    fn pick_object(&self, random: &mut Random) -> Option<Target> {
        let ids = game::memories(&self.world).into_iter().map(|(id, _)| id);
        let names = self.trail.on_plain_kernel().minds.into_keys();
        let targets: Vec<_> = ids.zip(names).map(|(id, name)| Target { id, name }).collect();
        (!targets.is_empty()).then(|| targets[random.draw(0..targets.len())])
    }

    /// A change from outside takes the world over from its journal.
    fn take_over(&mut self) {
        if self.replay_end().is_some() {
            self.world.stop_replay();
            self.replayed = None;
            self.reschedule();
        }
        self.leave_past();
    }

    fn spawn(&mut self, number: u64) -> Result {
        let mut random = Random::new(number);
        let kind = random.draw(0..3) / 2;
        let friend = self.pick_object(&mut random);
        self.take_over();
        game::spawn(&mut self.world, kind, Mind::new(number, friend.map(|friend| friend.id)))?;
        self.trail.push(self.trail.now(), Act::Spawn { kind, seed: number, friend });
        Ok(())
    }

    fn reseed(&mut self, seed: u64) -> Result {
        self.take_over();
        self.world.reseed(seed)?;
        self.trail.push(self.trail.now(), Act::Reseed(seed));
        Ok(())
    }

    fn send(&mut self, number: u64) {
        let mut random = Random::new(number);
        let order = match (self.pick_object(&mut random), random.draw(0..8)) {
            (Some(target), 0) => Order::Despawn(target),
            (Some(target), 1..6) => Order::Send(target, number),
            _ => Order::Broadcast(number),
        };
        let stamp = (self.trail.now() / UNIT + random.draw(0..8)).saturating_sub(2) * UNIT;
        let input = Input { stamp, source: random.draw(0..2), order };
        input.send_to(&self.world);
        if self.replay_end().is_none() {
            self.waiting.push(Waiting { input, lands: stamp.max(self.trail.on_plain_kernel().open) });
        }
    }

    fn snapshot(&mut self) {
        self.snapshots.push(KeptSnapshot {
            snapshot: self.world.snapshot(),
            trail: self.trail.clone(),
            journal: self.journal.filter(|journal| journal.start <= self.trail.now()),
            history: self.history,
        });
    }

    fn restore(&mut self, pick: u64) -> Result {
        let Some(kept) = self.snapshots.get(pick as usize % self.snapshots.len().max(1)) else {
            return Ok(());
        };
        self.world.restore(&kept.snapshot)?;
        self.trail = kept.trail.clone();
        self.present = None;
        // A journal or a history that did not see the snapshot starts again from it.
        let start = self.trail.now();
        let known_to = |then: Option<Span>, now: Span| then.filter(|then| then.number == now.number);
        self.journal = self.journal.map(|now| known_to(kept.journal, now).unwrap_or(Span { start, ..now }));
        if self.history.is_some_and(|now| known_to(kept.history, now).is_none()) {
            self.history = Some(self.new_span());
        }
        self.reschedule();
        Ok(())
    }

    fn keep_history(&mut self, bytes: usize) {
        self.world.keep_history(bytes);
        if bytes == 0 {
            self.leave_past();
            self.history = None;
            self.may_forget = false;
            return;
        }
        self.may_forget |= bytes < AMPLE_HISTORY;
        if self.history.is_none() {
            self.history = Some(self.new_span());
        }
    }

    fn seek(&mut self, pick: u64) -> Result {
        let Some((times, _)) = self.world.history() else { return Ok(()) };
        let start = times.start().as_nanos();
        let end = times.end().as_nanos();
        let time = if pick.is_multiple_of(5) { end } else { start + pick % (end - start + 1) };
        self.world.seek(Time::from_nanos(time))?;
        let present = self.present.get_or_insert_with(|| self.trail.clone());
        self.trail = if time == end { present.clone() } else { present.until(time) };
        self.reschedule();
        Ok(())
    }

    /// Goes on in a world that has no journal, no history and no replay.
    fn go_on_in(&mut self, world: World) -> Result {
        self.stop_recording()?;
        self.world.replace(world);
        self.present = None;
        self.replayed = None;
        self.history = None;
        self.may_forget = false;
        Ok(())
    }

    fn fork(&mut self, has_inputs: bool) -> Result {
        if !has_inputs {
            self.waiting.clear();
        }
        let fork = if has_inputs { self.world.fork_with_inputs() } else { self.world.fork() };
        self.go_on_in(fork)
    }

    fn reload(&mut self, threads: usize) -> Result {
        let save = Save::from_bytes(&self.world.save()?.to_bytes()?)?;
        self.snapshots.clear();
        self.go_on_in(game::builder(threads).load(&save)?)
    }

    fn record(&mut self) -> Result {
        self.stop_recording()?;
        let start = self.world.save()?;
        self.world.record(&start, self.journal_file.path())?;
        self.leave_past();
        self.journal = Some(self.new_span());
        Ok(())
    }

    fn stop_recording(&mut self) -> Result<Option<Journal>> {
        self.world.stop_recording()?;
        self.leave_past();
        let Some(span) = self.journal.take() else { return Ok(None) };
        let journal = Journal::read(self.journal_file.path())?;
        let mut replay = game::builder(2).replay(&journal)?;
        replay.advance_to(journal.end())?;
        compare("the journal", &replay, &self.trail.until(self.trail.now()))?;
        agree("the start of the journal", journal.start().time().as_nanos(), span.start)?;
        Ok(Some(journal))
    }

    fn replay(&mut self, threads: usize, pick: u64) -> Result {
        let Some(journal) = self.stop_recording()? else { return Ok(()) };
        let start = journal.start().time().as_nanos();
        let time = start + pick % (journal.end().as_nanos() - start + 1);
        let mut world = game::builder(threads).replay(&journal)?;
        world.advance_to(Time::from_nanos(time))?;
        world.take_effects().for_each(drop);
        self.go_on_in(world)?;
        self.snapshots.clear();
        self.waiting.clear();
        self.replayed = Some(self.trail.until(self.trail.now()));
        self.trail = self.trail.until(time);
        Ok(())
    }
}
