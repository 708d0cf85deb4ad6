//! The definition of a kind.

use std::any::{TypeId, type_name};
use std::sync::Arc;
use std::time::Duration;

use super::run::{Rows, Sampler, sample_all};
use super::sequence::Program;
use super::{Arena, Context, Object, Store, WorldView};
use crate::base::error::short_name;
use crate::base::hash::TypeMap;
use crate::base::{Fault, Rate};
use crate::storage::{
    Access, IdAllocator, KindInfo, Message, MessageInfo, Payload, RoundOutput, Tag, payload, unpack,
};

type Handler<T> = Box<dyn Fn(&mut T, &mut Option<Payload>, &mut Context<T>) + Send + Sync>;

/// A kind's handlers.
pub(super) struct Handlers<T> {
    pub handlers: Vec<Handler<T>>,
    pub sampler: Option<Sampler<T>>,
}

/// What [`Object::define`] fills in.
pub struct Kind<T> {
    code: Handlers<T>,
    outline: Outline,
    pub(super) sequences: Vec<Program<T>>,
}

/// The part of a definition that does not depend on the kind's type.
struct Outline {
    name: &'static str,
    aliases: Vec<&'static str>,
    handler_aliases: Vec<[&'static str; 2]>,
    messages: Vec<MessageInfo>,
    rate: Option<Rate>,
    parallel: bool,
    reads: Vec<(TypeId, Fault)>,
    spawns: Vec<(TypeId, Fault)>,
}

impl<T: Object> Kind<T> {
    /// The name under which saves, errors and statistics know this kind. It also seeds its objects'
    /// random streams. The default is the type's name.
    pub fn named(&mut self, name: &'static str) -> &mut Self {
        self.outline.name = name;
        self
    }

    /// A name that this kind has had, so that older saves and journals still load.
    pub fn alias(&mut self, old: &'static str) -> &mut Self {
        self.outline.aliases.push(old);
        self
    }

    /// The same for the handler that is now called `new`.
    pub fn handler_alias(&mut self, old: &'static str, new: &'static str) -> &mut Self {
        self.outline.handler_aliases.push([old, new]);
        self
    }

    /// Handles messages of type `M`, whether sent, put in through the door or set on a timer.
    pub fn on<M: Message>(
        &mut self,
        name: &'static str,
        handler: impl Fn(&mut T, M, &mut Context<T>) + Send + Sync + 'static,
    ) -> &mut Self {
        self.outline.messages.push(MessageInfo::of::<M>(name));
        self.code.handlers.push(Box::new(move |object, message, cx| handler(object, unpack(message), cx)));
        self
    }

    /// Offers messages of type `M` to `first`. Those that it leaves go to the kind's own handler, if any.
    pub(super) fn intercept<M: Message>(
        &mut self,
        name: &'static str,
        first: impl Fn(&mut T, &mut Option<M>, &mut Context<T>) + Send + Sync + 'static,
    ) {
        let known = self.outline.messages.iter().position(|message| message.type_id == TypeId::of::<M>());
        let at = known.unwrap_or_else(|| self.on(name, |_, _: M, _| {}).code.handlers.len() - 1);
        let own = self.code.handlers.remove(at);
        let both: Handler<T> = Box::new(move |object, message, cx| {
            let mut message = Some(unpack(message));
            first(object, &mut message, cx);
            message.into_iter().for_each(|left| own(object, &mut Some(payload(left)), cx));
        });
        self.code.handlers.insert(at, both);
    }

    /// Handles samples. It is told the time since the object's last sample, or since it began to be
    /// sampled.
    pub fn on_sample(
        &mut self,
        handler: impl Fn(&mut T, Duration, &mut Context<T>) + Send + Sync + 'static,
    ) -> &mut Self {
        // The loop is inside the box, so the handler is inlined into it.
        let sampler =
            move |rows: &mut Rows<T>, slots: &[u32], dt, view: &WorldView, output: &mut RoundOutput| {
                sample_all(&handler, rows, slots, dt, view, output);
            };
        self.code.sampler = Some(Box::new(sampler));
        self
    }

    /// The rate at which new objects are sampled until they [choose another](Context::sample_at).
    /// Without one they start idle.
    pub fn rate(&mut self, rate: Rate) -> &mut Self {
        self.outline.rate = Some(rate);
        self
    }

    /// Promises that this kind reads and spawns only what [`reads`](Self::reads) and
    /// [`spawns`](Self::spawns) list. It may then run beside other kinds, and is split over threads
    /// unless it reads its own kind. Results do not change.
    pub fn parallel(&mut self) -> &mut Self {
        self.outline.parallel = true;
        self
    }

    /// Lets a [`parallel`](Self::parallel) kind read objects of kind `U`.
    pub fn reads<U: Object>(&mut self) -> &mut Self {
        self.outline.reads.push((TypeId::of::<U>(), Fault::unregistered::<U>()));
        self
    }

    /// Lets a [`parallel`](Self::parallel) kind spawn objects of kind `U`.
    pub fn spawns<U: Object>(&mut self) -> &mut Self {
        self.outline.spawns.push((TypeId::of::<U>(), Fault::unregistered::<U>()));
        self
    }
}

/// A kind as the builder holds it, before the other kinds are known.
pub(crate) struct Definition {
    type_id: TypeId,
    type_name: &'static str,
    outline: Outline,
    has_sampler: bool,
    store: Box<dyn Store>,
    allocator: IdAllocator,
}

impl Definition {
    pub fn of<T: Object>(index: usize) -> Self {
        let type_name = short_name(type_name::<T>());
        let (aliases, handler_aliases, messages, reads, spawns) = Default::default();
        let outline = Outline {
            name: type_name,
            aliases,
            handler_aliases,
            messages,
            rate: None,
            parallel: false,
            reads,
            spawns,
        };
        let mut kind =
            Kind { code: Handlers { handlers: Vec::new(), sampler: None }, outline, sequences: Vec::new() };
        T::define(&mut kind);
        kind.wire_sequences();
        Self {
            type_id: TypeId::of::<T>(),
            type_name,
            outline: kind.outline,
            has_sampler: kind.code.sampler.is_some(),
            store: Box::new(Arena::new(index, Arc::new(kind.code))),
            allocator: IdAllocator::new::<T>(index),
        }
    }

    /// Its name, and those that it has had.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.outline.name].into_iter().chain(self.outline.aliases.iter().copied())
    }

    /// Checks the definition against itself and the world's `kinds`.
    pub fn resolve(self, kinds: &TypeMap<usize>) -> Result<(KindInfo, Box<dyn Store>, IdAllocator), Fault> {
        let Self { type_id, type_name, outline, has_sampler, store, allocator } = self;
        let Outline { name, aliases, handler_aliases, mut messages, rate, parallel, reads, spawns } = outline;
        let bad = |problem: String| Fault::BadDefinition { kind: name, problem };
        if messages.len() > Tag::HANDLERS {
            return Err(bad(format!("has more than {} handlers; merge some messages", Tag::HANDLERS)));
        }
        for [old, new] in handler_aliases {
            let message = messages.iter_mut().find(|message| message.name == new);
            message
                .ok_or_else(|| bad(format!("has an alias for `{new}`, but no handler of that name")))?
                .aliases
                .push(old);
        }
        let mut handlers = TypeMap::default();
        for (index, message) in messages.iter().enumerate() {
            if let Some(first) = handlers.insert(message.type_id, index as u16) {
                let (first, second) = (messages[usize::from(first)].name, message.name);
                return Err(bad(format!(
                    "handles one type as both `{first}` and `{second}`; keep one handler, and tell the cases apart in it"
                )));
            }
            if messages[..index].iter().any(|earlier| earlier.name == message.name) {
                return Err(bad(format!("has two handlers named `{}`; rename one", message.name)));
            }
        }
        if let Some(rate) = rate
            && !(rate.is_valid() && has_sampler)
        {
            let fault = if has_sampler { Fault::BadRate } else { Fault::NoSampleHandler };
            return Err(bad(format!("cannot be sampled: {fault}")));
        }
        let listed = |declared: Vec<(TypeId, Fault)>| {
            let mut flags = vec![false; kinds.len()];
            for (other, unregistered) in declared {
                let index =
                    kinds.get(&other).ok_or_else(|| bad(format!("names a stranger: {unregistered}")))?;
                flags[*index] = true;
            }
            Ok(flags)
        };
        let access = Some(Access { reads: listed(reads)?, spawns: listed(spawns)? }).filter(|_| parallel);
        let info =
            KindInfo { name, aliases, type_name, type_id, messages, handlers, has_sampler, rate, access };
        Ok((info, store, allocator))
    }
}

impl<T> std::fmt::Debug for Kind<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Kind").field("name", &self.outline.name).finish_non_exhaustive()
    }
}
