//! What a process can do without waiting.

use std::any::{Any, type_name};
use std::fmt;

use serde::Serialize;

use super::log::{Entry, Step};
use super::turn::{Turn, check_of, check_of_name};
use super::{Interrupt, Proc, Process, Running};
use crate::base::error::short_name;
use crate::base::random::Stream;
use crate::base::{Distribution, Id, Random, Time};
use crate::object::{Context, Object};
use crate::stats::Measurable;
use crate::storage::Message;

impl<P: Process> Proc<P> {
    /// The id of this process.
    pub fn id(self) -> Id {
        self.turn(|turn| turn.cx.id())
    }

    /// The time on the world's clock.
    #[inline]
    pub fn now(self) -> Time {
        self.turn_unless_discarded(|turn| turn.now)
    }

    /// Has [`run`](Process::run) start from the top when it returns, with the fields as they are then.
    ///
    /// This is how to write an endless loop. Each new start empties the log, so memory stays flat.
    #[inline]
    pub fn again(self) {
        self.turn(|turn| turn.scratch.runs_again = true);
    }

    /// A draw from this process's own random stream.
    #[inline]
    pub fn draw<V: Serialize>(self, distribution: impl Distribution<V>) -> V {
        self.turn(|turn| {
            let mut generator = turn.cx.random(Position);
            if turn.replay.is_some() {
                return redraw(turn, &mut generator, distribution);
            }
            let value = turn.cx.random(distribution);
            turn.log(Entry { step: Step::Draw, check: check_of(&value), answer: generator.state });
            value
        })
    }

    /// A draw from a named [`Stream`], in place of this process's own.
    pub fn draw_from<V: Serialize>(self, stream: &mut Stream, distribution: impl Distribution<V>) -> V {
        self.turn(|turn| {
            let mut generator = stream.generator(turn.cx.seed());
            if let Some(Entry { answer: start, .. }) = turn.next_entry() {
                let value = redraw(turn, &mut generator, distribution);
                stream.advance(start, generator.state);
                return value;
            }
            let value = turn.cx.draw_from(stream, distribution);
            turn.step(Step::Draw, check_of(&value), |_| generator.state);
            value
        })
    }

    /// Sends a message, which arrives in the next microstep.
    pub fn send<M: Message>(self, target: Id, message: M) {
        let check = check_of(&(target, &message));
        self.turn_unless_discarded(|turn| {
            turn.give_up_pass();
            turn.act(Step::Send, check, |cx| cx.send(target, message));
        });
    }

    /// Interrupts another process. See [`interruptible`](Self::interruptible).
    pub fn interrupt(self, process: Id) {
        self.turn_unless_discarded(|turn| {
            if !turn.cx.handles::<Interrupt>(process) {
                let process = turn.cx.name_of(process);
                turn.cx.fail(format!("it interrupts {process}, which is not a process; send that a message"));
            }
        });
        self.send(process, Interrupt);
    }

    /// Spawns another process, whose code starts in the next microstep.
    #[inline]
    pub fn start<Q: Process>(self, fields: Q) -> Id {
        let check = check_of(&fields);
        self.turn(|turn| {
            let bits = turn.step(Step::Start, check, |turn| turn.cx.start(fields).bits());
            logged_id(turn, bits)
        })
    }

    /// Adds an observation to the world's tally with this name. See [`Context::record`].
    // Inlining makes the hash of the name a constant.
    #[inline(always)]
    pub fn record(self, name: &'static str, value: impl Measurable) {
        let number = value.to_number();
        self.measure(name, number, move |cx| cx.record(name, number));
    }

    /// Sets the world's level with this name. See [`Context::set_level`].
    pub fn set_level(self, name: &'static str, value: impl Measurable) {
        let number = value.to_number();
        self.measure(name, number, |cx| cx.set_level(name, number));
    }

    /// Raises or lowers the world's level with this name. See [`Context::add_to_level`].
    pub fn add_to_level(self, name: &'static str, change: impl Measurable) {
        let number = change.to_number();
        self.measure(name, number, |cx| cx.add_to_level(name, number));
    }

    #[inline(always)]
    fn measure(self, name: &str, number: f64, act: impl FnOnce(&mut Context<Running<P>>)) {
        let check = check_of_name(name) ^ number.to_bits();
        self.turn_unless_discarded(|turn| turn.act(Step::Record, check, act));
    }

    /// Hands a value to whatever runs the world. See [`Context::emit`].
    pub fn emit<E: Any + Send>(self, effect: E) {
        self.turn_unless_discarded(|turn| turn.act(Step::Emit, 0, |cx| cx.emit(effect)));
    }

    /// Reads something of another object: `p.read(tank, Container::amount)`. It is an error if `id` is not
    /// a `U` that can be read.
    pub fn read<U: Object, V: Message>(self, id: Id, read: impl Fn(&U) -> V) -> V {
        self.turn(|turn| {
            turn.value_step(Step::Read, |cx| match cx.get(id) {
                Some(object) => read(object),
                None => cx.fail(format!(
                    "it reads {id} as a `{}`, but there is no such object; use `p.act` to read one that may \
                     be gone",
                    short_name(type_name::<U>())
                )),
            })
        })
    }

    /// Does anything that a handler can do, and returns plain data: `p.act(|cx| cx.spawn(Crate))`.
    ///
    /// The closure is not called again when the process is rebuilt, so it may not change what it captures.
    pub fn act<V: Message>(self, act: impl Fn(&mut Context<Running<P>>) -> V) -> V {
        self.turn(|turn| {
            turn.give_up_pass();
            turn.value_step(Step::Act, act)
        })
    }

    /// Stops the world with an error that names this process and the time.
    pub fn fail(self, message: impl fmt::Display) -> ! {
        self.turn(|turn| turn.cx.fail(message))
    }
}

/// Gives a copy of the generator, and draws nothing.
#[derive(Debug)]
struct Position;

impl Distribution<Random> for Position {
    #[inline]
    fn draw(&self, random: &mut Random) -> Option<Random> {
        Some(random.clone())
    }
}

/// A draw is logged as the generator's state and a hash of the value. Drawing again from that state shows
/// whether the distribution has changed.
#[cold]
fn redraw<P: Process, V: Serialize>(
    turn: &mut Turn<'_, '_, P>,
    generator: &mut Random,
    distribution: impl Distribution<V>,
) -> V {
    generator.state = turn.next_entry().map_or(0, |entry| entry.answer);
    let value = distribution.draw(generator);
    turn.replay_step(Step::Draw, value.as_ref().map_or(0, check_of));
    value.unwrap_or_else(|| turn.fail_changed(format_args!("now has invalid arguments")))
}

/// The id whose bits were the answer of the last step.
pub(super) fn logged_id<P: Process>(turn: &Turn<'_, '_, P>, bits: u64) -> Id {
    Id::from_bits(bits).unwrap_or_else(|| turn.fail_changed(format_args!("gave no id")))
}
