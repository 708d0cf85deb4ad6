//! The default policy.
//!
//! Every turn is an experiment. `readings` sums up the frames that follow it, `costs` learns from the difference,
//! and `forecast` plans the next one. `descent` decides what to turn down when frames are late, and `ascent` what
//! to turn up when there is time to spare. Each of those two takes back a turn of its own that went wrong.
//!
//! Invariant: while frames are late, a knob goes up only to undo the last turn.

mod ascent;
mod costs;
mod descent;
mod forecast;
mod readings;
mod unevenness;

use std::time::Duration;

use ascent::{Ascent, Climb};
use costs::{Costs, Sample};
use descent::{Cut, Descent};
use forecast::Forecast;
use readings::{OWN, PerStage, Reading, Readings, TIGHT};
use unevenness::Unevenness;

use super::{Knob, Load, Policy};

/// A turn is judged by this many frames, or by fewer if they are late.
const FRAMES_TO_JUDGE: usize = 12;
/// A raise that has been followed by a late frame is judged by this many, to tell a spike from a burst.
const FRAMES_TO_JUDGE_IN_DOUBT: usize = 32;
/// On an uneven machine, a cut waits until the usual cost of this many frames is [`LASTING`] or more.
const FRAMES_PAST_DRIFT: usize = 32;
const LASTING: f64 = 0.8;
/// A cost above this share of the budget is never put down to drift.
const WORST_DRIFT: f64 = 1.5;

/// Learns what each knob costs in each stage of a frame, and turns down what costs most for its importance.
///
/// It leaves a fifth of the budget free, ignores a lone spike of under a second, and takes back a turn that made
/// things worse. While frames are late it turns nothing up, except to undo its last turn.
#[derive(Clone, Debug, Default)]
pub struct Learning {
    knowledge: Knowledge,
    ascent: Ascent,
    descent: Descent,
    /// The last turn, until its effect has been judged.
    trial: Option<Trial>,
}

/// What both directions go by.
#[derive(Clone, Debug, Default)]
struct Knowledge {
    readings: Readings,
    costs: Costs,
    unevenness: Unevenness,
    /// The time that all frames so far have lasted. This is the policy's only clock.
    now: Duration,
    frames: u64,
    /// The knobs' present levels.
    levels: Vec<usize>,
    /// For each knob, the lowest level that is of use. It is above zero where turning down did harm.
    floor: Vec<usize>,
    /// See [`Forecast::allowance`].
    allowance: PerStage,
}

impl Knowledge {
    fn forecast<'a>(&'a self, knobs: &'a [Knob], reading: &'a Reading) -> Forecast<'a> {
        Forecast { knobs, costs: &self.costs, reading }
    }

    /// Whether an overload may be no more than the drift that this machine's screen always has. That passes before
    /// a cut could act, and what a cut would gain there is only a guess.
    fn may_be_drift(&self, overload: &Reading) -> bool {
        let is_only_the_screen = overload.stages[OWN] < TIGHT;
        if !is_only_the_screen || !self.unevenness.is_marked() || overload.total() > WORST_DRIFT {
            return false;
        }
        let longer_look = self.readings.usual(self.readings.len().min(FRAMES_PAST_DRIFT));
        longer_look.is_some_and(|usual| usual.pressure(self.allowance) < LASTING)
    }

    /// The room in each stage, for a plan that aims at `goal`.
    fn room(&self, goal: f64) -> PerStage {
        self.allowance.map(|allowance| goal + allowance)
    }
}

#[derive(Clone, Debug)]
enum Purpose {
    Climb(Climb),
    Cut(Cut),
}

/// Levels to turn to, the reason, and the reading that led to them.
struct Plan<P> {
    levels: Vec<usize>,
    purpose: P,
    reading: Reading,
}

impl<P> Plan<P> {
    fn wrap(self, wrap: fn(P) -> Purpose) -> Plan<Purpose> {
        Plan { levels: self.levels, purpose: wrap(self.purpose), reading: self.reading }
    }
}

/// A turn that has been made.
#[derive(Clone, Debug)]
struct Trial {
    purpose: Purpose,
    /// The levels before the turn, and the reading at those levels.
    from: Vec<usize>,
    before: Reading,
}

/// What a turn did.
#[derive(Clone, Copy)]
struct Effect<'a> {
    before: Sample<'a>,
    after: Sample<'a>,
}

impl Effect<'_> {
    /// The knobs that the turn moved.
    fn turned(&self) -> Vec<usize> {
        let knobs = 0..self.before.levels.len();
        knobs.filter(|&knob| self.before.levels[knob] != self.after.levels[knob]).collect()
    }

    /// The plan that takes the turn back.
    fn undo<P>(&self, purpose: P) -> Plan<P> {
        Plan { levels: self.before.levels.to_vec(), purpose, reading: self.after.reading.clone() }
    }
}

impl Policy for Learning {
    fn steer(&mut self, load: &Load, budget: Duration, knobs: &mut [Knob]) {
        if knobs.is_empty() {
            return;
        }
        self.observe(load, budget, knobs);
        let Some(plan) = self.decide(knobs) else { return };
        if plan.levels == self.knowledge.levels {
            return;
        }
        for (knob, &level) in knobs.iter_mut().zip(&plan.levels) {
            knob.set_level(level);
        }
        for (floor, &level) in self.knowledge.floor.iter_mut().zip(&plan.levels) {
            *floor = level.min(*floor);
        }
        let from = std::mem::replace(&mut self.knowledge.levels, plan.levels);
        self.trial = Some(Trial { purpose: plan.purpose, from, before: plan.reading });
        self.knowledge.readings.restart();
    }
}

impl Learning {
    fn observe(&mut self, load: &Load, budget: Duration, knobs: &[Knob]) {
        let levels: Vec<_> = knobs.iter().map(Knob::level).collect();
        // This is the first frame, or someone else has added or turned a knob.
        if levels != self.knowledge.levels {
            self.ascent = Ascent::new(knobs);
            self.descent = Descent::new(&levels);
            let floor = vec![0; knobs.len()];
            self.knowledge = Knowledge { costs: Costs::new(knobs), levels, floor, ..Knowledge::default() };
            self.trial = None;
        }

        let knowledge = &mut self.knowledge;
        knowledge.now += load.duration(budget);
        knowledge.frames += 1;
        knowledge.readings.push(load, budget, knobs);
        knowledge.unevenness.observe(&knowledge.readings);
        if let Some(usual) = knowledge.readings.fresh_usual(knowledge.readings.len().min(32)) {
            knowledge.allowance = knowledge.forecast(knobs, &usual).allowance(&knowledge.floor);
        }
    }

    fn decide(&mut self, knobs: &[Knob]) -> Option<Plan<Purpose>> {
        if let Some(trial) = self.trial.take() {
            let Some(after) = self.reading_to_judge(&trial) else {
                self.trial = Some(trial);
                return None;
            };
            if let Some(plan) = self.judge(trial, &after, knobs) {
                return Some(plan);
            }
        }

        let knowledge = &mut self.knowledge;
        self.ascent.watch_for_faster_machine(knowledge, knobs);
        match knowledge.readings.overload(knowledge.allowance) {
            Some(overload) if knowledge.may_be_drift(&overload) => None,
            Some(overload) => {
                let plan = self.descent.plan(knowledge, knobs, overload)?;
                self.ascent.note_cut(knowledge);
                Some(plan.wrap(Purpose::Cut))
            }
            None => {
                if !self.descent.has_ended(knowledge) {
                    return None;
                }
                Some(self.ascent.plan(knowledge, knobs)?.wrap(Purpose::Climb))
            }
        }
    }

    /// The reading by which to judge a turn, once there are enough frames for one.
    fn reading_to_judge(&self, trial: &Trial) -> Option<Reading> {
        let readings = &self.knowledge.readings;
        let overload = readings.overload(self.knowledge.allowance);
        match &trial.purpose {
            Purpose::Cut(cut) if cut.needs_long_look() && !readings.is_on_time() => {
                readings.usual_over(descent::LONG_LOOK)
            }
            Purpose::Climb(Climb::Raise { .. }) if readings.over_budget_among(readings.len()) > 0 => {
                overload.or_else(|| readings.usual(FRAMES_TO_JUDGE_IN_DOUBT))
            }
            _ => overload.or_else(|| readings.usual(FRAMES_TO_JUDGE)),
        }
    }

    /// Learns from the last turn. Returns a plan if that turn has to be taken back.
    fn judge(&mut self, trial: Trial, after: &Reading, knobs: &[Knob]) -> Option<Plan<Purpose>> {
        let levels = self.knowledge.levels.clone();
        let effect = Effect {
            before: Sample { levels: &trial.from, reading: &trial.before },
            after: Sample { levels: &levels, reading: after },
        };
        self.knowledge.costs.learn_shares(effect.before, effect.after);
        match trial.purpose {
            Purpose::Climb(climb) => {
                Some(self.ascent.judge(climb, effect, &mut self.knowledge, knobs)?.wrap(Purpose::Climb))
            }
            Purpose::Cut(cut) => {
                Some(self.descent.judge(cut, effect, &mut self.knowledge)?.wrap(Purpose::Cut))
            }
        }
    }
}

/// The part of a plan that turns only one knob: the one whose work would change most.
fn one_knob_of(plan: &[usize], knobs: &[Knob]) -> Vec<usize> {
    let mut levels: Vec<_> = knobs.iter().map(Knob::level).collect();
    let change = |knob: usize| (knobs[knob].work(plan[knob]) / knobs[knob].work(levels[knob])).ln().abs();
    if let Some(knob) = (0..knobs.len()).max_by(|&a, &b| change(a).total_cmp(&change(b))) {
        levels[knob] = plan[knob];
    }
    levels
}
