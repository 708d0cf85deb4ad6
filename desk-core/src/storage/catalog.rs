//! The kinds of a world and the messages that each handles. The catalog never changes once the world is built.

use std::any::{Any, TypeId};
use std::hash::{BuildHasher, BuildHasherDefault};
use std::time::Duration;

use super::{Event, Message, Payload, payload};
use crate::base::digest::Digester;
use crate::base::error::short_name;
use crate::base::hash::{self, Identity, TypeMap};
use crate::base::{Fault, Id, Rate};

pub(crate) struct Catalog {
    pub kinds: Vec<KindInfo>,
    pub by_type: TypeMap<usize>,
}

impl Catalog {
    #[inline]
    pub fn kind_of<T: Any>(&self) -> Option<usize> {
        self.by_type.get(&TypeId::of::<T>()).copied()
    }

    #[inline]
    pub fn is<T: Any>(&self, id: Id) -> bool {
        self.kinds.get(id.kind()).is_some_and(|kind| kind.type_id == TypeId::of::<T>())
    }

    /// The index of the handler that `target`'s kind has for a type of message.
    #[inline]
    pub fn handler(&self, target: Id, message: TypeId) -> Option<u16> {
        let kind = self.kinds.get(target.kind())?;
        kind.handler_cache.get(message).or_else(|| kind.find_handler(message))
    }

    #[inline]
    pub fn copy(&self, event: &Event) -> Event {
        let copy = self.kinds[event.target.kind()].messages[event.tag.handler()].copy;
        Event { payload: event.payload.as_ref().map(|message| copy(&**message)), ..*event }
    }

    pub fn kind_name(&self, id: Id) -> &'static str {
        self.kinds.get(id.kind()).map_or("input", |kind| kind.name)
    }

    /// An object as errors name it: `grenade#3`.
    pub fn describe(&self, id: Id) -> String {
        format!("{}{id}", self.kind_name(id))
    }

    pub fn handles(&self, message: TypeId) -> bool {
        self.kinds.iter().any(|kind| kind.handlers.contains_key(&message))
    }

    #[cold]
    pub fn unhandled(&self, target: Id, message_type: &'static str) -> Fault {
        Fault::Unhandled { target: self.describe(target), message: short_name(message_type).to_owned() }
    }
}

pub(crate) struct KindInfo {
    pub name: &'static str,
    /// Stands for the name in digests. A load sets it, so that it outlives a renaming.
    pub name_hash: u64,
    pub aliases: Vec<&'static str>,
    pub type_name: &'static str,
    pub type_id: TypeId,
    pub messages: Vec<MessageInfo>,
    pub handlers: TypeMap<u16>,
    pub handler_cache: HandlerCache,
    pub has_sampler: bool,
    /// The rate that its objects start with.
    pub rate: Option<Rate>,
    /// `None` for a kind that runs alone and may do anything.
    pub access: Option<Access>,
    pub lookahead: Option<Lookahead>,
}

impl KindInfo {
    /// The name of the placeholder for a saved kind that the game no longer has. It keeps later kinds'
    /// numbers, and so their ids, unchanged.
    pub const RETIRED: &'static str = "desk.retired";

    #[cold]
    fn find_handler(&self, message: TypeId) -> Option<u16> {
        self.handlers.get(&message).copied()
    }

    /// Whether this kind's handlers may read objects of `kind`.
    pub fn reads(&self, kind: usize) -> bool {
        self.access.as_ref().is_none_or(|access| access.reads[kind])
    }

    /// Whether a message, a timer or a sample can ever be due for this kind.
    pub fn has_events(&self) -> bool {
        self.has_sampler || !self.messages.is_empty()
    }

    pub fn is_retired(&self) -> bool {
        self.name == Self::RETIRED
    }
}

/// Most of a kind's handlers, each at a place that follows from its type of message. That place is a constant
/// where a send is compiled, so the send finds its handler with one comparison.
pub(crate) struct HandlerCache([(TypeId, u16); Self::PLACES]);

impl HandlerCache {
    const PLACES: usize = 64;

    pub fn new(handlers: &TypeMap<u16>) -> Self {
        // No message has this private type, so it marks an empty place.
        let mut places = [(TypeId::of::<Self>(), 0); Self::PLACES];
        for (&message, &handler) in handlers {
            places[Self::place(message)] = (message, handler);
        }
        Self(places)
    }

    #[inline(always)]
    fn place(message: TypeId) -> usize {
        BuildHasherDefault::<Identity>::default().hash_one(message) as usize % Self::PLACES
    }

    /// `None` if the kind has no such handler, or if another handler has taken its place.
    #[inline(always)]
    fn get(&self, message: TypeId) -> Option<u16> {
        let (cached, handler) = self.0[Self::place(message)];
        (cached == message).then_some(handler)
    }
}

/// What a kind has promised with [`Kind::lookahead`](crate::Kind::lookahead).
#[derive(Clone, Copy)]
pub(crate) struct Lookahead {
    /// The shortest delay of its messages to other objects.
    pub delay: Duration,
    /// Whether its objects may despawn themselves.
    pub may_despawn: bool,
}

/// Which kinds a parallel kind may read and spawn, indexed by kind.
pub(crate) struct Access {
    pub reads: Vec<bool>,
    pub spawns: Vec<bool>,
}

/// One handler's type of message, with the functions that work on it when the type is erased.
pub(crate) struct MessageInfo {
    pub name: &'static str,
    /// Stands for the name in digests. A load sets it, so that it outlives a renaming.
    pub name_hash: u64,
    pub type_id: TypeId,
    pub aliases: Vec<&'static str>,
    pub encode: fn(&dyn Any, &mut Vec<u8>) -> Result<(), String>,
    pub decode: fn(&mut &[u8]) -> Result<Payload, String>,
    pub copy: fn(&dyn Any) -> Payload,
    pub digest: fn(&dyn Any, &mut Digester),
}

impl MessageInfo {
    pub fn of<M: Message>(name: &'static str) -> Self {
        fn cast<M: Any>(message: &dyn Any) -> &M {
            message.downcast_ref().expect("an event's tag names the handler of its payload")
        }
        Self {
            name,
            name_hash: hash::bytes(name.as_bytes()),
            type_id: TypeId::of::<M>(),
            aliases: Vec::new(),
            encode: |message, into| crate::format::encode_checked(cast::<M>(message), into).map(drop),
            decode: |bytes| crate::format::decode::<M>(bytes).map(payload),
            copy: |message| payload(cast::<M>(message).clone()),
            digest: |message, digester| digester.add(cast::<M>(message)),
        }
    }
}
