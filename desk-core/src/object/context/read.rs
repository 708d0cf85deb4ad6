//! Reading other objects. The results do not borrow the context, so a handler can send while it holds them.

use std::any::Any;

use super::Context;
use crate::base::{Fault, Group, Id};
use crate::object::arena::{occupant, occupants};
use crate::object::{Arena, Object, objects};

impl<'a, T: Object> Context<'a, T> {
    /// Another object, as it is at this point in the order. `None` if it is gone, is not a `U`, was
    /// spawned in this round, or is this object, which the handler already has as `self`.
    #[inline]
    pub fn get<U: Object>(&self, id: Id) -> Option<&'a U> {
        if !self.is::<U>(id) {
            return None;
        }
        self.check_read(id.kind());
        if id.kind() == self.view.kind {
            return (self.sibling(id)? as &dyn Any).downcast_ref();
        }
        Arena::<U>::of(self.view.others.get(id.kind())?)?.get(id)
    }

    /// Every object of kind `U` but this one, in id order.
    pub fn all<U: Object>(&self) -> impl Iterator<Item = (Id, &'a U)> + use<'a, T, U> {
        let kind = self.kind_of::<U>();
        self.check_read(kind);
        let (before, after) =
            if kind == self.view.kind { (self.before, self.after) } else { Default::default() };
        let siblings = occupants(kind, 0, before).chain(occupants(kind, before.len() + 1, after));
        let siblings = siblings.filter_map(|(id, object)| Some((id, (object as &dyn Any).downcast_ref()?)));
        siblings.chain(objects(self.view.others.get(kind)))
    }

    /// Whether `id` names an object that can be read, of any kind.
    pub fn exists(&self, id: Id) -> bool {
        if id == self.me || id.kind() >= self.view.round_state.catalog.kinds.len() {
            return id == self.me;
        }
        self.check_read(id.kind());
        match self.view.others.get(id.kind()) {
            Some(store) => store.contains(id),
            None => self.sibling(id).is_some(),
        }
    }

    /// Whether `id` is or was of kind `U`: `cx.is::<Missile>(cx.sender())`.
    #[inline]
    pub fn is<U: Object>(&self, id: Id) -> bool {
        self.view.round_state.catalog.is::<U>(id)
    }

    /// Whether the kind of `id` has a handler for messages of type `M`.
    #[inline]
    pub fn handles<M: Any>(&self, id: Id) -> bool {
        self.view.round_state.catalog.handler(id, std::any::TypeId::of::<M>()).is_some()
    }

    /// The [only](Self::only) object of kind `U`, rather than its id.
    #[inline]
    pub fn single<U: Object>(&self) -> Option<&'a U> {
        self.get(self.only::<U>()?)
    }

    /// The id of the only object of kind `U`, or `None` if there is none or more than one.
    #[inline]
    pub fn only<U: Object>(&self) -> Option<Id> {
        let kind = self.kind_of::<U>();
        self.check_may_count(kind);
        self.view.round_state.relations.only(kind)
    }

    /// How many objects of kind `U` there were when this round began.
    pub fn population<U: Object>(&self) -> usize {
        let kind = self.kind_of::<U>();
        self.check_may_count(kind);
        self.view.round_state.relations.count(kind)
    }

    /// This object's parent when this round began.
    pub fn parent(&self) -> Option<Id> {
        self.view.round_state.relations.parent(self.me)
    }

    /// This object's children when this round began, in id order.
    pub fn children(&self) -> impl Iterator<Item = Id> + use<'a, T> {
        self.view.round_state.relations.children(self.me)
    }

    /// A group's members when this round began, in id order.
    pub fn members(&self, group: Group) -> impl Iterator<Item = Id> + use<'a, T> {
        self.view.round_state.relations.members(group)
    }

    /// Another object of this kind. A kind that reads itself is never split, so `before` starts at slot 0.
    #[inline]
    fn sibling(&self, id: Id) -> Option<&'a T> {
        let slot = id.slot() as usize;
        match slot.checked_sub(self.before.len() + 1) {
            Some(index) => occupant(self.after.get(index), id),
            None => occupant(self.before.get(slot), id),
        }
    }

    #[inline]
    pub(super) fn kind_of<U: Object>(&self) -> usize {
        let found = self.view.round_state.catalog.kind_of::<U>();
        let Some(kind) = found else { self.raise(Fault::unregistered::<U>()) };
        kind
    }

    #[inline]
    pub(super) fn check_read(&self, kind: usize) {
        let kinds = &self.view.round_state.catalog.kinds;
        if kinds[self.view.kind].access.as_ref().is_some_and(|access| !access.reads[kind]) {
            self.raise(Fault::Undeclared { verb: "reads", type_name: kinds[kind].type_name.to_owned() });
        }
    }
}
