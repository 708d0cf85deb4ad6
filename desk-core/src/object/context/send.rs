//! Sending messages and emitting effects.

use std::any::{Any, TypeId, type_name};
use std::time::Duration;

use super::Context;
use crate::base::{Cause, Fault, Group, Id, Time};
use crate::object::Object;
use crate::storage::{Effect, Event, Message, RoundOutput, Tag, payload, push_with};

impl<T: Object> Context<'_, T> {
    /// Sends a message that arrives in the next microstep, with no time passed.
    ///
    /// If the target's kind has no handler for it, it is counted as unhandled; if the target is gone
    /// when it arrives, as undeliverable.
    #[inline]
    pub fn send<M: Message>(&mut self, target: Id, message: M) {
        self.send_at(target, self.now(), message);
    }

    /// Sends a message that arrives after `delay`, even if this object is gone by then.
    #[inline(always)]
    pub fn send_after<M: Message>(&mut self, target: Id, delay: Duration, message: M) {
        self.send_at(target, self.now() + delay, message);
    }

    /// Sends a message that arrives at `time`, which is now or later.
    #[inline(always)]
    pub fn send_at<M: Message>(&mut self, target: Id, time: Time, message: M) {
        self.check_not_past(time);
        if time > Time::MAX {
            self.raise(Fault::TimeOverflow);
        }
        let count = self.count();
        let Some(handler) = self.view.round_state.catalog.handler(target, TypeId::of::<M>()) else {
            return self.count_unhandled(target, type_name::<M>());
        };
        self.check_delay(target, time);
        self.check_room(self.output.sends.len());
        let sender = self.me;
        let tag = Tag::new(count, handler);
        let RoundOutput { sends, spare_boxes, .. } = self.output;
        push_with(sends, || Event { time, target, sender, tag, payload: Some(spare_boxes.pack(message)) });
    }

    /// Sends to the [sender](Self::sender) of the message being handled.
    pub fn reply<M: Message>(&mut self, message: M) {
        self.send(self.sender, message);
    }

    /// Replies after `delay`.
    pub fn reply_after<M: Message>(&mut self, delay: Duration, message: M) {
        self.send_after(self.sender, delay, message);
    }

    /// Sends to each of a group's [members](Self::members), this object too if it is one.
    pub fn send_to_group<M: Message>(&mut self, group: Group, message: M) {
        for member in self.members(group) {
            self.send(member, message.clone());
        }
    }

    /// Sends to each of this object's [children](Self::children).
    pub fn send_to_children<M: Message>(&mut self, message: M) {
        for child in self.children() {
            self.send(child, message.clone());
        }
    }

    /// Hands a value to the program that runs the world: see [`World::take_effects`](crate::World::take_effects).
    pub fn emit<E: Any + Send>(&mut self, effect: E) {
        self.check_room(self.output.effects.len());
        let count = self.count();
        self.output.effects.push(Effect {
            time: self.now(),
            microstep: self.view.microstep,
            emitter: self.me,
            count,
            value: payload(effect),
        });
    }

    /// As [`emit`](Self::emit), but the world keeps no count of this effect. So adding one to a game, such as a
    /// sound, changes no digest and spoils no journal. In return, [`why`](crate::World::why) finds no cause for it.
    #[doc(hidden)]
    pub fn emit_aside<E: Any + Send>(&mut self, effect: E) {
        self.check_room(self.output.effects.len());
        self.output.effects.push(Effect {
            time: self.now(),
            microstep: self.view.microstep,
            emitter: self.me,
            count: Cause::ASIDE,
            value: payload(effect),
        });
    }

    #[cold]
    pub(in crate::object) fn count_unhandled(&mut self, target: Id, message: &'static str) {
        if self.view.round_state.settings.strict {
            self.raise(self.view.round_state.catalog.unhandled(target, message));
        }
        self.output.event_counts.unhandled += 1;
    }
}
