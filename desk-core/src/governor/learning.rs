//! The default policy.
//!
//! It judges only by frames since its last turn. The further those are from the goal, the fewer it
//! needs, so it sheds a doubled load in three frames and yet does not chase noise.

use std::collections::VecDeque;
use std::time::Duration;

use super::forecast::Forecast;
use super::{FREEZE, GROSS, Knob, Load, Policy};

/// The share of the budget to plan for. With 10% noise, one frame in 400 is then late.
const GOAL: f64 = 0.78;
/// The same when shedding, which has to go by fewer frames.
const SAFE: f64 = 0.76;
/// It sheds when the usual frame among the last so many takes more than this share.
const TOO_MUCH: [(usize, f64); 5] = [(3, 1.0), (5, 0.95), (12, 0.89), (32, 0.85), (WINDOW, 0.815)];
/// It looks for more quality when the usual frame takes less than this share.
const TOO_LITTLE: [(usize, f64); 3] = [(12, 0.6), (32, 0.71), (WINDOW, 0.815)];
/// Above this share a finer level is not worth a turn, so noise moves nothing.
const FULL: f64 = 0.73;
const WINDOW: usize = 96;
/// Frames that still show the old levels, or the cost of the turn itself.
const SETTLING: u32 = 2;
/// The gain in quality for which one knob is lowered to raise another.
const WORTH_A_SWAP: f64 = 0.03;
/// The share of a lesson that is kept after each frame, in case something else caused it.
const MEMORY: f64 = 0.9997;

/// Learns what each knob costs, turns down what costs most for its importance, and tries no level
/// that it expects not to fit. It leaves a fifth of the budget free, and ignores a lone spike of under a second.
#[derive(Clone, Debug, Default)]
pub struct Learning {
    frames: VecDeque<Frame>,
    settling: u32,
    lessons: Vec<Lesson>,
    /// The levels and the usual frame before the last turn, until its effect has been seen.
    before: Option<(Vec<usize>, Frame)>,
}

/// Shares of the budget.
#[derive(Clone, Debug)]
struct Frame {
    total: f64,
    /// By knob; zero for one that names no parts.
    named: Vec<f64>,
}

impl Frame {
    fn rest(&self) -> f64 {
        (self.total - self.named.iter().sum::<f64>()).max(1e-6)
    }
}

#[derive(Clone, Debug)]
struct Lesson {
    /// For each level, the logarithm of how much more the step up to it costs than was guessed.
    surprise: Vec<f64>,
    /// For a knob that names no parts, its share of what no knob names.
    share: f64,
}

impl Lesson {
    /// The cost of each level, where that of level `unit` is 1.
    fn curve(&self, knob: &Knob, unit: usize) -> Vec<f64> {
        let mut sum = 0.0;
        let costs = self.surprise.iter().enumerate().map(|(level, surprise)| {
            sum += surprise;
            knob.work(level) * sum.exp()
        });
        let costs: Vec<_> = costs.collect();
        costs.iter().map(|cost| cost / costs[unit]).collect()
    }
}

impl Policy for Learning {
    fn steer(&mut self, load: &Load, budget: Duration, knobs: &mut [Knob]) {
        self.observe(load, budget, knobs);
        let levels: Vec<_> = knobs.iter().map(Knob::level).collect();
        let overload =
            TOO_MUCH.iter().find_map(|&(n, most)| self.usual(n).filter(|frame| frame.total > most));
        // A long window that a new load has only just entered understates that load.
        let overload = overload
            .or_else(|| self.bursts())
            .map(|frame| self.usual(3).filter(|latest| latest.total > 1.2 * frame.total).unwrap_or(frame));
        let is_frozen = load.span() >= FREEZE;
        let overload =
            overload.or_else(|| self.frames.back().filter(|frame| is_frozen && frame.total > GROSS).cloned());
        let slack =
            TOO_LITTLE.iter().find_map(|&(n, least)| self.usual(n).filter(|frame| frame.total < least));
        if let Some(after) = overload.clone().or_else(|| self.usual(8)) {
            self.learn(knobs, &after);
        }
        let (planned, frame) = match (overload, slack) {
            (Some(frame), _) => {
                // A coarse knob may free more than was needed; unless it is urgent, others get that.
                let forecast = self.forecast(knobs, &frame);
                let ceiling = if frame.total < 0.95 { forecast.reach() } else { levels.clone() };
                (forecast.fill(forecast.shed(&levels, SAFE), &ceiling, SAFE), frame)
            }
            (None, Some(frame)) => (self.improve(knobs, &levels, &frame), frame),
            (None, None) => return,
        };
        if planned != levels {
            knobs.iter_mut().zip(planned).for_each(|(knob, level)| knob.set_level(level));
            self.frames.clear();
            (self.settling, self.before) = (SETTLING, Some((levels, frame)));
        }
    }
}

impl Learning {
    fn observe(&mut self, load: &Load, budget: Duration, knobs: &[Knob]) {
        let unnamed = knobs.iter().filter(|knob| knob.parts.is_empty()).count();
        if self.lessons.len() != knobs.len() {
            let blank = |knob: &Knob| Lesson {
                surprise: vec![0.0; knob.values().len()],
                share: if knob.parts.is_empty() { 1.0 / unnamed as f64 } else { 0.0 },
            };
            *self = Self { lessons: knobs.iter().map(blank).collect(), ..Self::default() };
        }
        self.lessons.iter_mut().flat_map(|lesson| &mut lesson.surprise).for_each(|value| *value *= MEMORY);
        if self.settling > 0 {
            return self.settling -= 1;
        }
        // Where no knob can shorten the overlapping stage, finishing before it would gain nothing.
        let (span, budget) =
            if unnamed == 0 { (load.own, budget.max(load.beside)) } else { (load.span(), budget) };
        let share = |cost: Duration| cost.div_duration_f64(budget);
        let parts = share(load.parts.iter().map(|part| part.1).sum::<Duration>().min(span));
        let named = knobs.iter().map(|knob| share(load.cost_of(knob).unwrap_or_default()) / load.covered);
        if self.frames.len() == WINDOW {
            self.frames.pop_front();
        }
        self.frames
            .push_back(Frame { total: share(span) - parts + parts / load.covered, named: named.collect() });
    }

    /// The last `n` frames from the cheapest to the dearest, if there are so many.
    fn ranked(&self, n: usize) -> Option<Vec<&Frame>> {
        let mut frames: Vec<_> = self.frames.range(self.frames.len().checked_sub(n)?..).collect();
        frames.sort_by(|a, b| a.total.total_cmp(&b.total));
        Some(frames)
    }

    /// The mean of the last `n` frames, without the dearest and the cheapest twelfth.
    fn usual(&self, n: usize) -> Option<Frame> {
        self.ranked(n).map(|frames| mean(&frames[n.div_ceil(12)..n - n.div_ceil(12)]))
    }

    /// The dearest frames, if they are often late although the usual one is not.
    fn bursts(&self) -> Option<Frame> {
        let frames = self.ranked(32).filter(|frames| frames[27].total > 1.0)?;
        Some(mean(&frames[27..31]))
    }

    fn forecast<'a>(&self, knobs: &'a [Knob], frame: &Frame) -> Forecast<'a> {
        let costs = knobs.iter().zip(&self.lessons).zip(&frame.named).map(|((knob, lesson), named)| {
            let now = named + lesson.share * frame.rest();
            lesson.curve(knob, knob.level()).iter().map(|factor| factor * now).collect()
        });
        let explained: f64 = self.lessons.iter().map(|lesson| lesson.share).sum();
        Forecast { knobs, costs: costs.collect(), fixed: frame.rest() * (1.0 - explained) }
    }

    fn improve(&self, knobs: &[Knob], levels: &[usize], frame: &Frame) -> Vec<usize> {
        let forecast = self.forecast(knobs, frame);
        // A load that comes in bursts needs more headroom than noise does.
        let peak = self.ranked(12).map_or(0.0, |frames| frames[9].total);
        let room = GOAL.min(frame.total / peak);
        let reach = forecast.reach();
        let (filled, fresh) = (forecast.fill(levels.to_vec(), &reach, room), forecast.shed(&reach, room));
        if forecast.quality(&fresh) > forecast.quality(&filled) + WORTH_A_SWAP {
            fresh
        } else if frame.total < FULL
            || forecast.quality(&filled) > forecast.quality(levels) + 3.0 * WORTH_A_SWAP
        {
            filled
        } else {
            levels.to_vec()
        }
    }

    /// Compares what the last turn did with what it was expected to do.
    fn learn(&mut self, knobs: &[Knob], after: &Frame) {
        let Some((levels, before)) = self.before.take() else { return };
        let guess = |knob: usize| self.lessons[knob].curve(&knobs[knob], levels[knob])[knobs[knob].level()];
        let guesses: Vec<_> = (0..knobs.len()).map(guess).collect();
        let change = after.rest() / before.rest();
        let expected: f64 =
            self.lessons.iter().zip(&guesses).map(|(lesson, guess)| lesson.share * (guess - 1.0)).sum();
        let error = if expected.abs() > 0.1 { ((change - 1.0) / expected).clamp(0.1, 3.0) } else { 1.0 };
        for (index, lesson) in self.lessons.iter_mut().enumerate() {
            let (from, to, guess) = (levels[index], knobs[index].level(), guesses[index]);
            if lesson.share > 0.0 {
                lesson.share =
                    (lesson.share * if from == to { 1.0 } else { error } * guess / change).max(0.01);
            }
            // A turn down follows a change of load, so only a turn up measures the knob itself.
            let surprise = (after.named[index] / before.named[index] / guess).ln();
            if to > from && before.named[index] > 0.01 && surprise.abs() > 0.15 && surprise.is_finite() {
                let each = surprise.clamp(-0.5 * guess.ln().max(0.0), 2.0) / (to - from) as f64;
                lesson.surprise[from + 1..=to].iter_mut().for_each(|step| *step += each);
            }
        }
        let sum = self.lessons.iter().map(|lesson| lesson.share).sum::<f64>().max(1.0);
        self.lessons.iter_mut().for_each(|lesson| lesson.share /= sum);
    }
}

fn mean(frames: &[&Frame]) -> Frame {
    let of = |value: &dyn Fn(&Frame) -> f64| {
        frames.iter().map(|frame| value(frame)).sum::<f64>() / frames.len() as f64
    };
    let named = (0..frames[0].named.len()).map(|knob| of(&|frame| frame.named[knob]));
    Frame { total: of(&|frame| frame.total), named: named.collect() }
}
