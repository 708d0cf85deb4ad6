//! What the ranks send each other after a window or a round.
//!
//! A message goes to the rank of its target. All else that must be put in event order goes to every rank, with
//! the place of the call that made it.

use std::any::{Any, TypeId, type_name};

use super::errors;
use super::team::Topic;
use super::wire::{self, SAME_PROGRAM, intern, put_words, take_id, take_time, take_word};
use crate::base::measures::{Observation, Reading};
use crate::base::time::Pace;
use crate::base::{Error, Fault, Id, Rate, Time};
use crate::format::{decode, encode_checked};
use crate::storage::{Change, Effect, Event, Message, Payload, Tag, payload};
use crate::world::World;
use crate::world::window::{Call, Moment, Place, Placed, Stage};

/// How to send the effects of one type.
#[derive(Clone)]
pub(super) struct EffectForm {
    type_id: TypeId,
    pub type_name: &'static str,
    encode: fn(&dyn Any, &mut Vec<u8>) -> Result<(), String>,
    decode: fn(&mut &[u8]) -> Result<Payload, String>,
}

impl EffectForm {
    pub fn of<E: Message>() -> Self {
        Self {
            type_id: TypeId::of::<E>(),
            type_name: type_name::<E>(),
            encode: |effect, into| {
                encode_checked(effect.downcast_ref::<E>().expect("the form is found by type"), into).map(drop)
            },
            decode: |bytes| decode::<E>(bytes).map(payload),
        }
    }
}

/// What calls have done that other ranks must learn.
#[derive(Default)]
pub(in crate::world) struct News {
    /// The messages for other ranks.
    pub leaving: Vec<Event>,
    pub last_round: Option<Moment>,
    pub effects: Vec<Placed<Effect>>,
    pub observations: Vec<Placed<Observation>>,
    /// The objects that have despawned themselves in a window.
    pub despawns: Vec<Placed<Id>>,
    /// The changes of a round outside a window.
    pub changes: Vec<Placed<Change>>,
    /// Paces that have changed. Only an object's own rank knows all of its new pace.
    pub paces: Vec<(Id, Pace)>,
    pub failure: Option<Placed<Error>>,
}

impl News {
    /// Keeps the first failure in event order.
    pub fn fail(&mut self, place: Place, error: Error) {
        if self.failure.as_ref().is_none_or(|first| place < first.place) {
            self.failure = Some(Placed { place, value: error });
        }
    }

    /// Whether there is anything that every rank must get.
    fn is_for_all(&self) -> bool {
        let listed = self.effects.len() + self.observations.len() + self.despawns.len() + self.changes.len();
        listed + self.paces.len() > 0 || self.failure.is_some()
    }
}

impl World {
    /// Sends the messages that are leaving and queues those that arrive. Adds the other ranks' news to `news`.
    /// The calls that made it began at `start`.
    pub(in crate::world) fn swap_news(&mut self, news: &mut News, start: Moment) -> Result<(), Error> {
        let messages = self.pack_messages(news, start);
        let (nanos, microstep) =
            news.last_round.map_or((u64::MAX, 0), |last| (last.time.as_nanos(), last.microstep));
        let words = [news.is_for_all().into(), nanos, microstep.into()];
        let answers =
            self.shard_mut().talk(|team| team.exchange(Topic::Advance, words, |rank| &messages[rank]))?;
        for answer in &answers {
            self.queue_messages(&answer.body);
            let [_, nanos, microstep] = answer.words;
            let last = Moment { time: Time::from_nanos(nanos), microstep: microstep as u32 };
            news.last_round = news.last_round.max((nanos != u64::MAX).then_some(last));
        }
        if answers.iter().all(|answer| answer.words[0] == 0) {
            return Ok(());
        }
        let bytes = if news.is_for_all() { self.pack_news(news) } else { Vec::new() };
        for answer in self.shard_mut().talk(|team| team.exchange(Topic::Advance, [0; 3], |_| &bytes))? {
            if !answer.body.is_empty() {
                self.unpack_news(&mut &answer.body[..], news);
            }
        }
        Ok(())
    }

    /// The bytes of the messages for each rank.
    fn pack_messages(&mut self, news: &mut News, start: Moment) -> Vec<Vec<u8>> {
        let shard = self.shard();
        let mut packs = vec![Vec::new(); shard.team.count];
        let leaving = std::mem::take(&mut news.leaving);
        for event in &leaving {
            let pack = &mut packs[shard.state.placement.home(event.target.kind(), event.target.slot())];
            let length_before = pack.len();
            if let Err(error) = self.pack_message(event, pack) {
                pack.truncate(length_before);
                news.fail(Place::first_of(start), error);
            }
        }
        let own = &mut self.shard_mut().accounts.own;
        own.messages_sent += leaving.len() as u64;
        own.bytes_sent += packs.iter().map(|pack| pack.len() as u64).sum::<u64>();
        packs
    }

    fn pack_message(&self, event: &Event, pack: &mut Vec<u8>) -> Result<(), Error> {
        let Event { time, target, sender, tag, payload } = event;
        let message = payload.as_deref().expect("a message that has not been handled has a payload");
        let handler = &self.round_state.catalog.kinds[target.kind()].messages[tag.handler()];
        put_words(pack, [time.as_nanos(), target.bits(), sender.bits(), tag.bits()]);
        (handler.encode)(message, pack).map_err(|cause| {
            let message = format!("`{}` from {} to {}", handler.name, self.name(*sender), self.name(*target));
            errors::mistake(format!("the message {message} cannot be sent to another rank: {cause}"))
        })
    }

    fn queue_messages(&mut self, mut bytes: &[u8]) {
        let bytes = &mut bytes;
        let mut count = 0;
        while !bytes.is_empty() {
            let time = take_time(bytes);
            let target = take_id(bytes);
            let sender = take_id(bytes);
            let tag = Tag::from_bits(take_word(bytes));
            let handler = &self.round_state.catalog.kinds[target.kind()].messages[tag.handler()];
            let payload = Some((handler.decode)(bytes).expect(SAME_PROGRAM));
            let event = Event { time, target, sender, tag, payload };
            if time < self.open {
                self.agenda.immediate.push(event);
            } else {
                self.agenda.messages.push(event);
            }
            count += 1;
        }
        self.shard_mut().accounts.own.messages_received += count;
    }

    fn pack_news(&self, news: &mut News) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.pack_effects(news, &mut bytes);
        put_list(&mut bytes, &news.observations, put_observation);
        put_list(&mut bytes, &news.despawns, |bytes, id| put_words(bytes, [id.bits()]));
        put_list(&mut bytes, &news.changes, wire::put);
        put_list(&mut bytes, news.failure.as_slice(), |bytes, error| bytes.extend(errors::to_bytes(error)));
        wire::put(&mut bytes, &news.paces);
        bytes
    }

    fn unpack_news(&self, bytes: &mut &[u8], news: &mut News) {
        news.effects.extend(take_list(bytes, |bytes| self.take_effect(bytes)));
        news.observations.extend(take_list(bytes, take_observation));
        news.despawns.extend(take_list(bytes, take_id));
        news.changes.extend(take_list(bytes, wire::take));
        for Placed { place, value } in take_list(bytes, errors::read) {
            news.fail(place, value);
        }
        news.paces.extend(wire::take::<Vec<(Id, Pace)>>(bytes));
    }

    /// An effect that cannot be sent is dropped, and is a failure of its call.
    fn pack_effects(&self, news: &mut News, bytes: &mut Vec<u8>) {
        let mut packed = Vec::new();
        for Placed { place, value } in std::mem::take(&mut news.effects) {
            let length_before = packed.len();
            put_place(&mut packed, place);
            match self.put_effect(&mut packed, &value) {
                Ok(()) => news.effects.push(Placed { place, value }),
                Err(problem) => {
                    packed.truncate(length_before);
                    let cause =
                        format!("{} emitted an effect at {} {problem}", self.name(value.emitter), value.time);
                    news.fail(place, Error::new(Fault::Ranks { cause }, value.time, None));
                }
            }
        }
        put_words(bytes, [news.effects.len() as u64]);
        bytes.append(&mut packed);
    }

    fn put_effect(&self, bytes: &mut Vec<u8>, effect: &Effect) -> Result<(), String> {
        let value: &dyn Any = &*effect.value;
        let forms = &self.shard().effect_forms;
        let Some(index) = forms.iter().position(|form| form.type_id == value.type_id()) else {
            return Err(
                "whose type other ranks do not know; name it with `.effect::<E>()` on the builder".into()
            );
        };
        put_words(bytes, [effect.time.as_nanos(), effect.microstep.into(), effect.emitter.bits()]);
        put_words(bytes, [effect.count, index as u64]);
        (forms[index].encode)(value, bytes)
            .map_err(|cause| format!("that cannot be sent to other ranks: {cause}"))
    }

    fn take_effect(&self, bytes: &mut &[u8]) -> Effect {
        let time = take_time(bytes);
        let microstep = take_word(bytes) as u32;
        let emitter = take_id(bytes);
        let count = take_word(bytes);
        let form = &self.shard().effect_forms[take_word(bytes) as usize];
        Effect { time, microstep, emitter, count, value: (form.decode)(bytes).expect(SAME_PROGRAM) }
    }
}

fn put_list<T>(bytes: &mut Vec<u8>, list: &[Placed<T>], put: impl Fn(&mut Vec<u8>, &T)) {
    put_words(bytes, [list.len() as u64]);
    for placed in list {
        put_place(bytes, placed.place);
        put(bytes, &placed.value);
    }
}

fn take_list<T>(bytes: &mut &[u8], take: impl Fn(&mut &[u8]) -> T) -> Vec<Placed<T>> {
    (0..take_word(bytes)).map(|_| Placed { place: take_place(bytes), value: take(bytes) }).collect()
}

fn put_place(bytes: &mut Vec<u8>, Place { moment, stage, kind, call, slot }: Place) {
    put_words(bytes, [moment.time.as_nanos(), u64::from(moment.microstep) << 32 | u64::from(slot)]);
    let class = match call {
        Call::Sample(_) => 0,
        Call::Spawned => 1,
        Call::Message => 2,
    };
    put_words(bytes, [u64::from(kind) << 16 | (stage as u64) << 8 | class]);
    if let Call::Sample(grid) = call {
        wire::put(bytes, &grid.rate());
    }
}

fn take_place(bytes: &mut &[u8]) -> Place {
    let time = take_time(bytes);
    let microstep_and_slot = take_word(bytes);
    let rest = take_word(bytes);
    let call = match rest as u8 {
        0 => Call::Sample(wire::take::<Rate>(bytes).as_grid().expect(SAME_PROGRAM)),
        1 => Call::Spawned,
        _ => Call::Message,
    };
    Place {
        moment: Moment { time, microstep: (microstep_and_slot >> 32) as u32 },
        stage: Stage::ALL[usize::from((rest >> 8) as u8)],
        kind: (rest >> 16) as u16,
        call,
        slot: microstep_and_slot as u32,
    }
}

fn put_observation(bytes: &mut Vec<u8>, &Observation { time, name, reading }: &Observation) {
    let (class, number) = match reading {
        Reading::Value(number) => (0, number),
        Reading::Level(number) => (1, number),
        Reading::LevelChange(number) => (2, number),
        Reading::Reset => (3, 0.0),
    };
    put_words(bytes, [time.as_nanos(), class, number.to_bits(), name.len() as u64]);
    bytes.extend_from_slice(name.as_bytes());
}

fn take_observation(bytes: &mut &[u8]) -> Observation {
    let time = take_time(bytes);
    let class = take_word(bytes);
    let number = f64::from_bits(take_word(bytes));
    let reading = match class {
        0 => Reading::Value(number),
        1 => Reading::Level(number),
        2 => Reading::LevelChange(number),
        _ => Reading::Reset,
    };
    let length = take_word(bytes) as usize;
    let name = bytes.split_off(..length).and_then(|name| str::from_utf8(name).ok()).expect(SAME_PROGRAM);
    Observation { time, name: intern(name), reading }
}
