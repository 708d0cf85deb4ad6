//! What to turn up when frames have time to spare.
//!
//! No forecast can see a sudden step in a cost, so a raise may fail. A raise that fails is taken back, and a ceiling
//! keeps it from being tried again until the machine gets faster. A raise that holds at first and is cut soon
//! afterwards, as under a load that comes in waves, doubles the wait before the next one.

use std::time::Duration;

use super::forecast::GOAL;
use super::readings::{OWN, PerStage, Reading, STAGES, TIGHT, WINDOW};
use super::{Effect, Knowledge, Plan, one_knob_of};
use crate::governor::Knob;

/// Under this cost, the knobs have much room to grow.
const MUCH_ROOM: f64 = 0.6;
/// For a number of frames, the usual cost under which it is worth looking for more quality.
const TOO_LITTLE: [(usize, f64); 3] = [(12, MUCH_ROOM), (32, 0.71), (WINDOW, TIGHT)];
/// Above this cost, a slightly finer level is not worth a turn, so noise moves nothing.
const FULL: f64 = 0.73;
/// The costlier frames of a noisy load should take no more than this.
const PEAK_GOAL: f64 = 0.95;
/// The gain in quality for which one knob is lowered to raise another.
const WORTH_A_SWAP: f64 = 0.03;
/// A raise has failed if it leaves too little headroom, and costs this many times its forecast.
const SURPRISE: f64 = 1.15;
/// The machine has got faster when the same levels cost this share of what they did.
const FASTER: f64 = 0.75;
/// A change of cost that is this small means nothing, however cheap the stage.
const NEGLIGIBLE: f64 = 0.04;
/// For each unit of [excess](super::unevenness::Unevenness::excess) drift, the logarithm by which a raise must grow
/// some knob's work.
const DEAD_BAND: f64 = 4.0;
/// A raise by this factor is worth a turn however much costs drift.
const WIDEST_DEAD_BAND: f64 = 1.8;
/// After this many failed raises, every knob stays where it is until the ceilings are lifted.
const MOST_FAILURES: u32 = 4;
/// Ceilings are lifted after this long even if the machine seems no faster. The time doubles whenever they are.
const FIRST_CEILING_LIFE: Duration = Duration::from_secs(60);
/// Levels that have held for this long were right for their load.
const PROVEN: Duration = Duration::from_secs(3);
/// The shortest and the longest wait that follows a raise which did not hold.
const SHORTEST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(32);

/// The reason for a turn.
#[derive(Clone, Copy, Debug)]
pub(super) enum Climb {
    /// The slower stage is expected to cost this much after the turn.
    Raise { expected: f64 },
    /// The raise failed.
    Undo,
}

/// What failed raises have shown about the present load.
#[derive(Clone, Debug, Default)]
struct Ceilings {
    /// For each knob, the highest level that may be tried.
    levels: Vec<usize>,
    /// For each knob, whether a raise of that knob alone has failed.
    has_failed: Vec<bool>,
    failures: u32,
    last_failure: Duration,
}

impl Ceilings {
    fn lifted(knobs: &[Knob]) -> Self {
        let levels = knobs.iter().map(|knob| knob.values().len() - 1).collect();
        Self { levels, has_failed: vec![false; knobs.len()], ..Self::default() }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Ascent {
    ceilings: Ceilings,
    ceiling_life: Duration,
    /// Each stage's highest usual cost since the knobs were last turned down. A fall means that a load has gone.
    highest_costs: PerStage,
    /// Levels that had held for a long time before a load came.
    proven: Option<Vec<usize>>,
    /// Whether a load has gone since then.
    may_return: bool,
    last_raise: Option<Duration>,
    last_cut: Duration,
    /// How long after a cut the next raise has to wait.
    wait: Duration,
}

impl Ascent {
    pub fn new(knobs: &[Knob]) -> Self {
        Self { ceilings: Ceilings::lifted(knobs), ceiling_life: FIRST_CEILING_LIFE, ..Self::default() }
    }

    /// Notes that the present levels are about to be turned down.
    pub fn note_cut(&mut self, knowledge: &Knowledge) {
        let last_raise = self.last_raise.take();
        let last_turn = last_raise.unwrap_or(self.last_cut);
        if knowledge.now - last_turn >= PROVEN {
            self.proven.get_or_insert_with(|| knowledge.levels.clone());
            self.wait /= 4;
        } else if last_raise.is_some() {
            self.wait = (2 * self.wait).clamp(SHORTEST_WAIT, LONGEST_WAIT);
        }
        self.last_cut = knowledge.now;
        self.highest_costs = [0.0; 2];
        self.may_return = false;
    }

    pub fn plan(&mut self, knowledge: &mut Knowledge, knobs: &[Knob]) -> Option<Plan<Climb>> {
        let (frames, reading) = spare_time(knowledge)?;
        if !knowledge.readings.is_on_time() || knowledge.now < self.last_cut + self.wait {
            return None;
        }
        let mut levels = self.best_levels(knowledge, knobs, &reading, frames);
        if is_lost_in_drift(knowledge, knobs, &levels) {
            levels.clone_from(&knowledge.levels);
        }
        // After a failure, only one knob is raised at a time, so that it is clear which one is to blame.
        if self.ceilings.failures > 0 {
            levels = one_knob_of(&levels, knobs);
        }
        let mut expected = knowledge.forecast(knobs, &reading).total(&levels);
        if levels == knowledge.levels {
            // A lesson that holds quality back may have come from a passing load.
            let has_much_room = reading.pressure(knowledge.allowance) < MUCH_ROOM;
            if has_much_room {
                knowledge.costs.fade();
            }
            let proven = self.take_proven_levels(knowledge);
            levels =
                proven.or_else(|| self.untested_levels(knowledge, &reading).filter(|_| has_much_room))?;
            expected = reading.total();
        }
        self.last_raise = Some(knowledge.now);
        Some(Plan { levels, purpose: Climb::Raise { expected }, reading })
    }

    /// Lifts the ceilings when they may no longer be true.
    pub fn watch_for_faster_machine(&mut self, knowledge: &Knowledge, knobs: &[Knob]) {
        if self.ceilings.failures > 0 && knowledge.now - self.ceilings.last_failure > self.ceiling_life {
            self.ceilings = Ceilings::lifted(knobs);
            self.ceiling_life = self.ceiling_life.saturating_mul(2);
        }
        let Some(usual) = knowledge.readings.fresh_usual(shortest_look(knowledge)) else { return };
        let has_fallen = |stage: usize| usual.stages[stage] < FASTER * self.highest_costs[stage] - NEGLIGIBLE;
        if STAGES.into_iter().any(has_fallen) {
            self.ceilings = Ceilings::lifted(knobs);
            self.may_return = true;
            self.highest_costs = usual.stages;
        }
        self.highest_costs = STAGES.map(|stage| self.highest_costs[stage].max(usual.stages[stage]));
    }

    /// The best levels that the forecast expects to fit. `reading` is the usual one of the last `frames`.
    fn best_levels(
        &self,
        knowledge: &Knowledge,
        knobs: &[Knob],
        reading: &Reading,
        frames: usize,
    ) -> Vec<usize> {
        let present = &knowledge.levels;
        // A load that comes in bursts needs more headroom than a steady one.
        let peak = knowledge.readings.peak(frames).unwrap_or_default();
        let room = knowledge.room(GOAL.min(PEAK_GOAL * reading.total() / peak));
        let forecast = knowledge.forecast(knobs, reading);
        let reach = forecast.reach(&self.ceilings.levels);

        let filled = forecast.fill(present.clone(), &reach, room);
        // A swap is a gamble on two forecasts at once, so it waits for a long look unless there is much room.
        let may_swap = frames == WINDOW || reading.pressure(knowledge.allowance) < MUCH_ROOM;
        if may_swap && self.ceilings.failures == 0 {
            let rebalanced = forecast.shed(&reach, &knowledge.floor, room);
            if forecast.quality(&rebalanced) > forecast.quality(&filled) + WORTH_A_SWAP {
                return rebalanced;
            }
        }
        let is_large_gain = forecast.quality(&filled) > forecast.quality(present) + 3.0 * WORTH_A_SWAP;
        if is_large_gain || reading.pressure(knowledge.allowance) < FULL { filled } else { present.clone() }
    }

    /// The levels from before a load that has now gone, if the forecast has stopped well short of them. They are
    /// offered once. This gets past a knob whose cost is flatter than the forecast believes.
    fn take_proven_levels(&mut self, knowledge: &Knowledge) -> Option<Vec<usize>> {
        if !std::mem::take(&mut self.may_return) {
            return None;
        }
        let proven = self.proven.take()?;
        let proven: Vec<_> =
            proven.iter().zip(&knowledge.floor).map(|(&level, &floor)| level.max(floor)).collect();
        let usual = knowledge.readings.usual(12)?;
        let is_full = usual.pressure(knowledge.allowance) > TOO_LITTLE[1].1;
        let is_higher = proven.iter().zip(&knowledge.levels).any(|(proven, present)| proven > present);
        (is_higher && !is_full).then_some(proven)
    }

    /// The present levels with one knob a level higher, if only an untested guess says that this would not fit.
    fn untested_levels(&self, knowledge: &Knowledge, reading: &Reading) -> Option<Vec<usize>> {
        let mut levels = knowledge.levels.clone();
        let is_worth_a_try = |&knob: &usize| {
            let level = levels[knob];
            if level >= self.ceilings.levels[knob] || knowledge.costs.is_tested(knob) {
                return false;
            }
            let growth = knowledge.costs.predict_named(knob, level, level + 1, reading) - reading.named[knob];
            reading.stages[OWN] + growth <= knowledge.room(GOAL)[OWN]
        };
        let knob = (0..levels.len()).find(is_worth_a_try)?;
        levels[knob] += 1;
        Some(levels)
    }

    /// Returns a plan if the turn has to be taken back.
    pub fn judge(
        &mut self,
        climb: Climb,
        effect: Effect,
        knowledge: &mut Knowledge,
        knobs: &[Knob],
    ) -> Option<Plan<Climb>> {
        let after = effect.after.reading;
        let is_tight = after.pressure(knowledge.allowance) > TIGHT;
        match climb {
            Climb::Raise { expected } => {
                // Two slow frames say nothing against a raise that has left much room.
                let too_many = if after.total() < MUCH_ROOM { 4 } else { 2 };
                let is_late =
                    after.is_over_budget() || knowledge.readings.over_budget_among(WINDOW) >= too_many;
                if is_late || is_tight && after.total() > SURPRISE * expected {
                    self.last_raise = None;
                    return Some(effect.undo(Climb::Undo));
                }
                knowledge.costs.learn_curves(effect.before, effect.after);
            }
            // If the old levels are no good either, a load has come, and the raise was not to blame.
            Climb::Undo if after.is_over_budget() => {}
            Climb::Undo => {
                knowledge.costs.learn_curves(effect.after, effect.before);
                self.lower_ceiling(effect, knobs, knowledge.now);
                self.highest_costs = after.stages;
            }
        }
        None
    }

    /// `undoing` went from the levels that failed to the levels that fit.
    fn lower_ceiling(&mut self, undoing: Effect, knobs: &[Knob], now: Duration) {
        let ceilings = &mut self.ceilings;
        let failed = undoing.before;
        let good = undoing.after;
        ceilings.failures += 1;
        ceilings.last_failure = now;
        if ceilings.failures >= MOST_FAILURES {
            ceilings.levels = good.levels.to_vec();
            return;
        }
        let [index] = undoing.turned()[..] else { return };

        // The first time, go as far as would fit if the cost rose evenly between the two levels.
        let rise = failed.reading.total().max(TIGHT) - good.reading.total();
        let share_that_fits = ((GOAL - good.reading.total()) / rise).clamp(0.0, 1.0);
        let is_second_failure = std::mem::replace(&mut ceilings.has_failed[index], true);
        let share = if is_second_failure { 0.0 } else { share_that_fits };

        let knob = &knobs[index];
        let good_level = good.levels[index];
        let failed_level = failed.levels[index];
        let allowed_work = knob.work(good_level) + share * (knob.work(failed_level) - knob.work(good_level));
        let allowed = (good_level..failed_level).rev().find(|&level| knob.work(level) <= allowed_work);
        ceilings.levels[index] = allowed.unwrap_or(good_level);
    }
}

/// Whether a raise to `levels` is so small that a drift of the costs alone could have suggested it.
fn is_lost_in_drift(knowledge: &Knowledge, knobs: &[Knob], levels: &[usize]) -> bool {
    let least_growth = (DEAD_BAND * knowledge.unevenness.excess()).exp().min(WIDEST_DEAD_BAND);
    knobs.iter().zip(levels).all(|(knob, &level)| knob.work(level) < least_growth * knob.work(knob.level()))
}

/// The fewest frames that can show spare time. Where costs drift, a dozen cheap frames are only luck.
fn shortest_look(knowledge: &Knowledge) -> usize {
    if knowledge.unevenness.is_marked() { WINDOW } else { 12 }
}

/// The usual frame, and the number of frames that it is taken from, if those frames have time to spare.
fn spare_time(knowledge: &Knowledge) -> Option<(usize, Reading)> {
    let mut looks = TOO_LITTLE.iter().filter(|&&(frames, _)| frames >= shortest_look(knowledge));
    looks.find_map(|&(frames, least)| {
        let usual = knowledge.readings.fresh_usual(frames)?;
        // While a load is still going, the frames mix two machines, and would teach a wrong lesson.
        let is_steady = knowledge.readings.usual(3)?.total() >= 0.8 * usual.total();
        (is_steady && usual.pressure(knowledge.allowance) < least).then_some((frames, usual))
    })
}
