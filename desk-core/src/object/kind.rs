//! The methods with which an object's `define` describes its kind.

use std::any::TypeId;
use std::time::Duration;

use super::definition::{KindReference, Outline};
use super::run::Rows;
use super::sampling::{Sampler, sample_all};
use super::sequence::Program;
use super::{Context, Object, WorldView};
use crate::base::Rate;
use crate::format::Form;
use crate::storage::{Message, MessageInfo, Payload, RoundOutput, payload, unpack};

type Handler<T> = Box<dyn Fn(&mut T, &mut Option<Payload>, &mut Context<T>) + Send + Sync>;

/// A kind's handlers.
pub(super) struct Handlers<T> {
    pub handlers: Vec<Handler<T>>,
    pub sampler: Option<Sampler<T>>,
    pub form: Form<T>,
}

/// What [`Object::define`] fills in.
pub struct Kind<T> {
    pub(super) code: Handlers<T>,
    pub(super) outline: Outline,
    pub(super) sequences: Vec<Program<T>>,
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

    /// A name that the handler called `new` has had, so that older saves and journals still load.
    pub fn handler_alias(&mut self, old: &'static str, new: &'static str) -> &mut Self {
        self.outline.handler_aliases.push([old, new]);
        self
    }

    /// How its objects are saved. `history/versions.rs` has the methods that set it.
    pub(crate) fn form(&mut self) -> &mut Form<T> {
        &mut self.code.form
    }

    /// Handles messages of type `M`, whether sent, put in through the door or set on a timer.
    pub fn on<M: Message>(
        &mut self,
        name: &'static str,
        handler: impl Fn(&mut T, M, &mut Context<T>) + Send + Sync + 'static,
    ) -> &mut Self {
        self.outline.messages.push(MessageInfo::of::<M>(name));
        self.code.handlers.push(Box::new(move |object, message, cx| {
            let message = cx.output.spare_boxes.unpack(message);
            handler(object, message, cx);
        }));
        self
    }

    /// Offers messages of type `M` to `first`. A message that `first` does not take goes to the kind's
    /// own handler, if there is one.
    pub(super) fn intercept<M: Message>(
        &mut self,
        name: &'static str,
        first: impl Fn(&mut T, &mut Option<M>, &mut Context<T>) + Send + Sync + 'static,
    ) {
        let known = self.outline.messages.iter().position(|message| message.type_id == TypeId::of::<M>());
        let at = known.unwrap_or_else(|| {
            self.on(name, super::sequence::stray::<T, M>);
            self.code.handlers.len() - 1
        });
        let own = self.code.handlers.remove(at);
        let both: Handler<T> = Box::new(move |object, message, cx| {
            let mut message = Some(unpack(message));
            first(object, &mut message, cx);
            if let Some(message) = message {
                own(object, &mut Some(payload(message)), cx);
            }
        });
        self.code.handlers.insert(at, both);
    }

    /// Handles samples. The handler is given the time since the object's last sample, or since it began to be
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
    /// Without a rate, new objects are not sampled.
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

    /// Promises that this kind's messages to *other* objects take at least `delay`. Its events at different
    /// times can then run together, on all threads. Results do not change. It implies
    /// [`parallel`](Self::parallel).
    ///
    /// An object's timers, samples, effects and messages to itself may come sooner, and it may despawn
    /// itself. It cannot spawn. Whatever else would reach another object at once, such as joining a group,
    /// it can do only in `spawned`. Breaking the promise is an error at every thread count.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use desk_core::{Id, Kind, Object};
    /// # #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// struct Relay { next: Id }
    ///
    /// const LINK: Duration = Duration::from_micros(50);
    ///
    /// impl Object for Relay {
    ///     fn define(kind: &mut Kind<Self>) {
    ///         kind.lookahead(LINK);
    ///         kind.on("packet", |relay, packet: u64, cx| cx.send_after(relay.next, LINK, packet));
    ///     }
    /// }
    /// ```
    pub fn lookahead(&mut self, delay: Duration) -> &mut Self {
        self.outline.lookahead = Some(delay);
        self.parallel()
    }

    /// Adds to a [look-ahead](Self::lookahead) the promise that no object of this kind despawns itself.
    ///
    /// Without it, an object's events run by themselves while others would notice its despawn at once: while
    /// it watches or is watched, is in a group, or has a parent, a child or a pace of its own.
    pub fn never_despawns(&mut self) -> &mut Self {
        self.outline.never_despawns = true;
        self
    }

    /// Lets a [`parallel`](Self::parallel) kind read objects of kind `U`.
    pub fn reads<U: Object>(&mut self) -> &mut Self {
        self.outline.reads.push(KindReference::to::<U>());
        self
    }

    /// Lets a [`parallel`](Self::parallel) kind spawn objects of kind `U`.
    pub fn spawns<U: Object>(&mut self) -> &mut Self {
        self.outline.spawns.push(KindReference::to::<U>());
        self
    }
}

impl<T> std::fmt::Debug for Kind<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Kind").field("name", &self.outline.name).finish_non_exhaustive()
    }
}
