//! Turns what `define` declared into a checked entry of the catalog.

use std::any::{TypeId, type_name};
use std::sync::Arc;
use std::time::Duration;

use super::kind::Handlers;
use super::{Arena, Kind, Object, Store};
use crate::base::error::short_name;
use crate::base::hash::{self, TypeMap};
use crate::base::{Fault, Rate};
use crate::format::Form;
use crate::storage::{Access, HandlerCache, IdAllocator, KindInfo, Lookahead, MessageInfo, Tag};

/// The part of a definition that does not depend on the kind's type.
#[derive(Default)]
pub(super) struct Outline {
    pub name: &'static str,
    pub aliases: Vec<&'static str>,
    /// The old and the new name of each renamed handler.
    pub handler_aliases: Vec<[&'static str; 2]>,
    pub messages: Vec<MessageInfo>,
    pub rate: Option<Rate>,
    pub parallel: bool,
    pub lookahead: Option<Duration>,
    pub never_despawns: bool,
    pub reads: Vec<KindReference>,
    pub spawns: Vec<KindReference>,
}

/// Another kind that a definition names.
pub(super) struct KindReference {
    type_id: TypeId,
    /// What to report if the world does not have that kind.
    unregistered: Fault,
}

impl KindReference {
    pub fn to<T: Object>() -> Self {
        Self { type_id: TypeId::of::<T>(), unregistered: Fault::unregistered::<T>() }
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
    /// Calls `T::define` for the kind with number `index`.
    pub fn of<T: Object>(index: usize) -> Self {
        let type_name = short_name(type_name::<T>());
        let mut kind = Kind {
            code: Handlers { handlers: Vec::new(), sampler: None, form: Form::default() },
            outline: Outline { name: type_name, ..Outline::default() },
            sequences: Vec::new(),
        };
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

    /// The kind's name, and the names that it has had.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.outline.name].into_iter().chain(self.outline.aliases.iter().copied())
    }

    /// Checks the definition, both by itself and against the world's `kinds`.
    pub fn resolve(self, kinds: &TypeMap<usize>) -> Result<(KindInfo, Box<dyn Store>, IdAllocator), Fault> {
        let Self { type_id, type_name, mut outline, has_sampler, store, allocator } = self;
        let name = outline.name;
        let refuse = |problem: String| Fault::BadDefinition { kind: name, problem };
        outline.attach_handler_aliases().map_err(refuse)?;
        let handlers = outline.index_handlers().map_err(refuse)?;
        outline.check_rate(has_sampler).map_err(refuse)?;
        let lookahead = outline.checked_lookahead().map_err(refuse)?;
        let access = Access {
            reads: flags_by_kind(&outline.reads, kinds).map_err(refuse)?,
            spawns: flags_by_kind(&outline.spawns, kinds).map_err(refuse)?,
        };
        let info = KindInfo {
            name,
            name_hash: hash::bytes(name.as_bytes()),
            aliases: outline.aliases,
            type_name,
            type_id,
            messages: outline.messages,
            handler_cache: HandlerCache::new(&handlers),
            handlers,
            has_sampler,
            rate: outline.rate,
            access: outline.parallel.then_some(access),
            lookahead,
        };
        Ok((info, store, allocator))
    }
}

impl Outline {
    fn attach_handler_aliases(&mut self) -> Result<(), String> {
        for &[old, new] in &self.handler_aliases {
            let Some(message) = self.messages.iter_mut().find(|message| message.name == new) else {
                return Err(format!("has an alias for `{new}`, but no handler of that name"));
            };
            message.aliases.push(old);
        }
        Ok(())
    }

    /// Maps each type of message to its handler, and checks that types and names are unique.
    fn index_handlers(&self) -> Result<TypeMap<u16>, String> {
        if self.messages.len() > Tag::HANDLERS {
            return Err(format!("has more than {} handlers; merge some messages", Tag::HANDLERS));
        }
        let mut handlers = TypeMap::default();
        for (index, message) in self.messages.iter().enumerate() {
            let name = message.name;
            if let Some(earlier) = handlers.insert(message.type_id, index as u16) {
                let earlier = self.messages[usize::from(earlier)].name;
                return Err(format!(
                    "handles one type as both `{earlier}` and `{name}`; keep one handler, and tell the cases apart in it"
                ));
            }
            if self.messages[..index].iter().any(|earlier| earlier.name == name) {
                return Err(format!("has two handlers named `{name}`; rename one"));
            }
        }
        Ok(handlers)
    }

    fn checked_lookahead(&self) -> Result<Option<Lookahead>, String> {
        let Some(delay) = self.lookahead else { return Ok(None) };
        if delay.is_zero() {
            return Err(
                "has a look-ahead of zero; give the shortest delay of its messages to others".to_owned()
            );
        }
        if !self.spawns.is_empty() {
            let fix = "send a message to an object of another kind that spawns, or remove `lookahead`";
            return Err(format!("has a look-ahead, so it cannot spawn; {fix}"));
        }
        Ok(Some(Lookahead { delay, may_despawn: !self.never_despawns }))
    }

    fn check_rate(&self, has_sampler: bool) -> Result<(), String> {
        let fault = match self.rate {
            Some(_) if !has_sampler => Fault::NoSampleHandler,
            Some(rate) if !rate.is_valid() => Fault::BadRate,
            _ => return Ok(()),
        };
        Err(format!("cannot be sampled: {fault}"))
    }
}

/// For each of the world's `kinds`, whether it is among the `declared`.
fn flags_by_kind(declared: &[KindReference], kinds: &TypeMap<usize>) -> Result<Vec<bool>, String> {
    let mut flags = vec![false; kinds.len()];
    for KindReference { type_id, unregistered } in declared {
        let Some(&index) = kinds.get(type_id) else {
            return Err(format!("names a stranger: {unregistered}"));
        };
        flags[index] = true;
    }
    Ok(flags)
}
