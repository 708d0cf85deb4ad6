//! One round on all ranks together, for what a window cannot hold: `spawned` hooks, inputs, and the events of
//! objects whose despawn others would notice at once.
//!
//! Each rank runs its own calls on one thread. All ranks then apply all changes, in event order, to their copies
//! of the relations. The hooks of a copied kind run on every rank, and only what they do on rank 0 counts.

use super::errors::mistake;
use super::team::{Topic, dissenter};
use super::{News, Placement};
use crate::base::{Error, Fault, Id, Time};
use crate::object::Work;
use crate::storage::{Change, LifeEvent, RoundOutput, Tag};
use crate::world::World;
use crate::world::executor::{Round, Runner};
use crate::world::window::{Call, Moment, Place, Placed, Stage};

impl World {
    /// Runs the round at `time`, unless only stale alarms are due then.
    pub(super) fn run_round_with_ranks(&mut self, time: Time) -> Result<(), Error> {
        if !self.gather_with_ranks(time)? {
            return Ok(());
        }
        // Every rank has the despawns that came as inputs.
        let mut changes = std::mem::take(&mut self.output.changes);
        let mut news = News::default();
        let is_begun = self.begin_shared_round(time, &mut news);
        let mut round = std::mem::take(&mut self.round);
        if is_begun {
            round.sort(&self.tables);
            self.run_own_calls(&mut round, &mut news);
        }
        self.round = round;
        if is_begun && self.agenda.is_over(self.round_state.settings.max_pending, &self.output) {
            news.fail(self.place_of(Stage::Count, 0, Call::Message, 0), self.too_many_pending());
        }
        self.round.clear(&mut self.tables);
        self.publish(&mut news)?;

        changes.extend(news.changes.into_iter().map(|change| change.value));
        if !changes.is_empty() {
            self.output.changes = changes;
            self.end_round_with_ranks()?;
        }
        self.close_round()
    }

    /// Gathers this rank's part of the round. Returns whether any rank has anything in it.
    fn gather_with_ranks(&mut self, time: Time) -> Result<bool, Error> {
        // Messages may have arrived since the queues were last asked for their next time.
        self.agenda.next_time(self.now(), self.inbox.next, time);
        let unhandled = self.output.event_counts.unhandled;
        let gathered = self.gather_round(time);
        if !self.shard().team.is_first() {
            self.output.event_counts.unhandled = unhandled;
        }
        let placement = self.shard().state.placement.clone();
        self.round.events.retain(|event| placement.is_here(event.target));
        self.round_state.measures.absorb(&mut self.output.observations);

        let words = [(gathered == Ok(true)).into(), self.shard().state.script, 0];
        let answers = self.shard_mut().talk(|team| team.tell(Topic::Advance, words))?;
        if let Some(rank) = dissenter(answers.iter().map(|&[_, script, _]| script)) {
            let fix = "send the same inputs through the door of every rank";
            return Err(mistake(format!("ranks 0 and {rank} have different inputs at {time}; {fix}")));
        }
        gathered?;
        let is_round = answers.iter().any(|&[has_events, ..]| has_events != 0);
        if is_round && self.agenda.births_due != Time::NEVER {
            self.round.births.append(&mut self.agenda.births);
            self.agenda.births_due = Time::NEVER;
        }
        Ok(is_round)
    }

    /// Returns `false` if the round is past the limit of microsteps. The ranks that have calls in it say so.
    fn begin_shared_round(&mut self, time: Time, news: &mut News) -> bool {
        let is_endless =
            time < self.open && self.round_state.microstep + 1 >= self.round_state.settings.max_microsteps;
        if is_endless && self.round.is_empty() {
            self.round_state.microstep += 1;
        } else if let Err(error) = self.begin_round(time) {
            let culprit = error.object().expect("an endless instant names an object");
            news.fail(self.place_of(Stage::Start, culprit.kind(), Call::Message, culprit.slot()), error);
        }
        !is_endless
    }

    fn place_of(&self, stage: Stage, kind: usize, call: Call, slot: u32) -> Place {
        Place { moment: self.present_round(), stage, kind: kind as u16, call, slot }
    }

    fn present_round(&self) -> Moment {
        Moment { time: self.now(), microstep: self.round_state.microstep }
    }

    fn run_own_calls(&mut self, round: &mut Round, news: &mut News) {
        // No rank can know that a call is alone in its round.
        self.round_state.is_shared = true;
        for batch in round.batches() {
            let kind = batch.kind;
            for (_, cohort) in batch.cohorts {
                self.tables[kind].samples += cohort.members.len() as u64;
                let call = Call::Sample(self.tables[kind].cohorts.grid(cohort));
                let work = Work::Samples {
                    slots: &cohort.members,
                    since: cohort.since,
                    exceptions: &cohort.exceptions,
                };
                self.run_object_by_object(kind, call, work, news);
            }
            self.run_object_by_object(kind, Call::Spawned, Work::Births(batch.births), news);
            self.run_object_by_object(kind, Call::Message, Work::Messages(batch.events), news);
            for event in batch.events.iter().filter(|event| event.tag.has(Tag::HANDLED)) {
                self.tables[kind].handled[event.tag.handler()] += 1;
            }
        }
        self.round_state.is_shared = false;
    }

    fn run_object_by_object(&mut self, kind: usize, call: Call, work: Work, news: &mut News) {
        let mut rest = Some(work).filter(|work| work.len() > 0);
        while let Some(work) = rest.filter(|_| news.failure.is_none()) {
            let (calls, others) = work.split(1);
            let place = self.place_of(Stage::Handlers, kind, call, calls.slot(0));
            self.run_for_news(kind, calls, place, news);
            let counts = self.speaks_for(kind);
            news.changes.extend(
                self.output.changes.drain(..).filter(|_| counts).map(|value| Placed { place, value }),
            );
            rest = others;
        }
    }

    /// Whether what this rank has of `kind` counts, rather than being a copy of what rank 0 has.
    pub(crate) fn speaks_for(&self, kind: usize) -> bool {
        self.divides(kind) || self.shard.as_ref().is_none_or(|shard| shard.team.is_first())
    }

    /// Runs the calls of one object. All that they do goes into `news`, but for their changes and for what stays
    /// on this rank.
    fn run_for_news(&mut self, kind: usize, calls: Work, place: Place, news: &mut News) {
        let counts = self.speaks_for(kind);
        let earlier_effects = self.output.effects.len();
        let unhandled = self.output.event_counts.unhandled;
        let Self { round_state, stores, tables, agenda, output, shard, .. } = self;
        let placement: &Placement = &shard.as_ref().expect("the world is sharded").state.placement;
        let flush = |output: &mut RoundOutput| {
            if !counts {
                output.sends.clear();
            }
            news.leaving.extend(output.sends.extract_if(.., |event| !placement.is_here(event.target)));
            if place.stage == Stage::Handlers {
                agenda.take_mid_round(output, round_state)
            } else {
                agenda.take_from(output, round_state)
            }
        };
        let outcome = Runner::alone(kind, stores, tables, round_state, output, flush).whole(calls);

        let effects = output.effects.drain(earlier_effects..);
        let observations = output.observations.drain(..);
        if counts {
            news.effects.extend(effects.map(|value| Placed { place, value }));
            news.observations.extend(observations.map(|value| Placed { place, value }));
        } else {
            drop((effects, observations));
            output.event_counts.unhandled = unhandled;
        }
        if let Err(error) = outcome {
            news.fail(place, if self.divides(kind) { error } else { self.explain(error) });
        }
    }

    /// A copied kind's error for what it may not do on ranks would ask for a declaration, which would not help.
    fn explain(&self, error: Error) -> Error {
        let Fault::Undeclared { verb, type_name } = error.fault() else { return error };
        let kinds = &self.round_state.catalog.kinds;
        let is_divided = kinds.iter().any(|kind| kind.type_name == type_name && kind.has_events());
        let cause = match *verb {
            "spawns" => {
                let fix = "make all spawns and changes of scene from outside the world";
                format!("it spawns a `{type_name}` in a sharded world; {fix}")
            }
            _ if is_divided => {
                let fix = "send it a message, or broadcast through the door";
                format!("it reads a `{type_name}` or broadcasts to one, which may be on another rank; {fix}")
            }
            _ => return error,
        };
        Error::new(Fault::Ranks { cause }, error.time(), error.culprit().cloned())
    }

    /// Swaps the news with the other ranks, and puts it in event order. The effects and observations go to the
    /// world, up to the first failure.
    fn publish(&mut self, news: &mut News) -> Result<(), Error> {
        self.swap_news(news, self.present_round())?;
        let failure = news.failure.take();
        let has_happened = |place: Place| failure.as_ref().is_none_or(|failure| place <= failure.place);
        news.effects.sort_by_key(|effect| effect.place);
        news.observations.sort_by_key(|observation| observation.place);
        news.changes.sort_by_key(|change| change.place);
        let effects = news.effects.drain(..).filter(|effect| has_happened(effect.place));
        self.output.effects.extend(effects.map(|effect| effect.value));
        let observations = news.observations.drain(..).filter(|observation| has_happened(observation.place));
        self.output.observations.extend(observations.map(|observation| observation.value));
        self.round_state.measures.absorb(&mut self.output.observations);
        failure.map_or(Ok(()), |failure| Err(failure.value))
    }

    /// Rule 9. Every rank applies every change, and runs the `despawned` hooks of the objects that it has.
    fn end_round_with_ranks(&mut self) -> Result<(), Error> {
        let mut news = News::default();
        let mut hooks = 0;
        let mut paced: Vec<Id> = paced_by(&self.output.changes).collect();
        let outcome = self.end_round_with(|world, despawn| {
            hooks += 1;
            let earlier_changes = world.output.changes.len();
            world.run_despawned_hook(despawn, hooks, &mut news);
            paced.extend(paced_by(&world.output.changes[earlier_changes..]));
            Ok(())
        });
        if let Err(error) = outcome {
            news.fail(self.place_of(Stage::Hooks, 0, Call::Message, hooks + 1), error);
        }
        // Every rank has told every watcher.
        let placement = self.shard().state.placement.clone();
        self.agenda.immediate.retain(|event| placement.is_here(event.target));

        let relations = &self.round_state.relations;
        let own = paced.into_iter().filter(|&id| placement.is_here(id));
        news.paces.extend(own.filter_map(|id| Some((id, *relations.pace(id)?))));
        self.publish(&mut news)?;
        self.round_state.relations.paces.extend(news.paces);
        Ok(())
    }

    /// `number` counts the round's hooks on all ranks.
    fn run_despawned_hook(&mut self, despawn: LifeEvent, number: u32, news: &mut News) {
        let kind = despawn.id.kind();
        if self.holds(kind, despawn.id.slot()) && news.failure.is_none() {
            let place = self.place_of(Stage::Hooks, 0, Call::Message, number);
            // The hook's changes stay in the output. A divided kind can only ask again for its own despawn, and
            // a copied kind asks for the same on every rank.
            self.run_for_news(kind, Work::Despawn(despawn), place, news);
        }
    }
}

fn paced_by(changes: &[Change]) -> impl Iterator<Item = Id> {
    changes.iter().filter_map(|change| if let Change::SetPace { id, .. } = change { Some(*id) } else { None })
}
