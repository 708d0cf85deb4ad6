//! What to turn down when frames are late or have too little headroom.
//!
//! The forecast is followed while it explains the cost. Where it does not, every knob is cut blindly, and as a last
//! resort all go to their lowest levels, which fit if any setting does. If even that gains nothing, the knobs are not
//! the cause, and the player gets the quality back.

use std::time::Duration;

use super::forecast::SAFE;
use super::readings::Reading;
use super::{Effect, Knowledge, Plan, one_knob_of};
use crate::governor::Knob;

/// Once frames have been late for this long and for this many frames, the next cut is the last resort.
const DEADLINE: Duration = Duration::from_millis(900);
const DEADLINE_FRAMES: u64 = 10;
/// The forecast is given up after this many cuts that gained nothing. The first may have met a load that was still
/// growing.
const MOST_FAILURES: u32 = 2;
/// Lateness that the forecast cannot explain has to last this long, so that a hiccup costs no quality.
const SHORT_LOOK: Duration = Duration::from_millis(200);
/// The last resort and its undoing are compared over this long, because they may differ by little.
pub(super) const LONG_LOOK: Duration = Duration::from_millis(500);
/// Above this delay, a blind cut is not worth trying before the last resort.
const BADLY_LATE: f64 = 1.5;
/// The last resort is taken back unless the delay was at least this many times as long without it.
const NOTICEABLE: f64 = 1.05;
/// A cut has clearly helped if the delay or the cost was this many times as great without it.
const WORTHWHILE: f64 = 1.1;
/// A cut that multiplies the cost by this much has done harm.
const HARMFUL: f64 = 1.25;
/// For a number of frames, the change in their delay which shows that the load is no longer the same.
const NEW_LOAD: [(usize, f64); 2] = [(7, 1.6), (32, 1.25)];

/// The reason for a turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cut {
    /// The forecast says that these levels fit.
    Planned,
    /// Every knob gives up the same share of its work.
    Blind,
    /// Every knob goes to its lowest level.
    LastResort,
    /// A cut made frames slower.
    UndoHarm,
    /// The last resort gained nothing.
    UndoWaste,
    /// The cut was right after all: a change of load had hidden its gain.
    Redo,
}

impl Cut {
    pub fn needs_long_look(self) -> bool {
        matches!(self, Self::LastResort | Self::UndoWaste)
    }
}

/// One stretch of late frames.
#[derive(Clone, Debug, Default)]
struct Spell {
    began: Duration,
    first_frame: u64,
    /// How many cuts have gained nothing.
    failures: u32,
    /// Whether a cut has been taken back in error, so that no other should be.
    has_redone: bool,
    /// Whether the lowest levels have been tried.
    has_tried_lowest: bool,
    /// Whether frames have been only a little late. It then takes many frames to be sure that they no longer are.
    is_mild: bool,
    /// The delay at which nothing more could be done. The knobs stay as they are until it changes.
    resting_at: Option<f64>,
}

impl Spell {
    fn starting(knowledge: &Knowledge) -> Self {
        Self { began: knowledge.now, first_frame: knowledge.frames, ..Self::default() }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Descent {
    /// The levels that the game would have without a governor.
    start: Vec<usize>,
    /// Whether knobs are cut one at a time, to find which of them did harm.
    is_careful: bool,
    spell: Option<Spell>,
}

impl Descent {
    pub fn new(levels: &[usize]) -> Self {
        Self { start: levels.to_vec(), is_careful: false, spell: None }
    }

    /// Whether the last spell of late frames is over. It ends once frames have been on time for a while.
    pub fn has_ended(&mut self, knowledge: &Knowledge) -> bool {
        let Some(spell) = &self.spell else { return true };
        let readings = &knowledge.readings;
        let frames_needed = if spell.is_mild { 32 } else { 12 };
        if readings.len() >= frames_needed && readings.late_among(frames_needed) == 0 {
            self.spell = None;
        }
        self.spell.is_none()
    }

    pub fn plan(
        &mut self,
        knowledge: &mut Knowledge,
        knobs: &[Knob],
        overload: Reading,
    ) -> Option<Plan<Cut>> {
        if let Some(delay) = self.spell.as_ref().and_then(|spell| spell.resting_at) {
            if has_load_changed(knowledge, delay) {
                // Only the last resort is tried again, because that can be undone exactly.
                self.spell = Some(Spell { failures: MOST_FAILURES, ..Spell::starting(knowledge) });
                knowledge.floor.fill(0);
                knowledge.readings.restart();
            }
            return None;
        }

        let mut plan = if overload.is_over_budget() {
            self.plan_for_late_frames(knowledge, knobs, overload)?
        } else {
            follow_forecast(knowledge, knobs, overload)
        };
        if self.is_careful {
            plan.levels = one_knob_of(&plan.levels, knobs);
        }
        (plan.levels != knowledge.levels).then_some(plan)
    }

    fn plan_for_late_frames(
        &mut self,
        knowledge: &Knowledge,
        knobs: &[Knob],
        late: Reading,
    ) -> Option<Plan<Cut>> {
        let spell = self.spell.get_or_insert_with(|| Spell::starting(knowledge));
        let is_out_of_time = knowledge.now - spell.began >= DEADLINE
            && knowledge.frames - spell.first_frame >= DEADLINE_FRAMES;
        let failures = spell.failures;
        let has_tried_lowest = spell.has_tried_lowest;
        let is_explained = knowledge.forecast(knobs, &late).total(&knowledge.floor) < 1.0;
        if is_explained && failures < MOST_FAILURES && !is_out_of_time {
            return Some(follow_forecast(knowledge, knobs, late));
        }

        let reading = knowledge.readings.usual_over(SHORT_LOOK)?;
        if !reading.is_over_budget() && !knowledge.readings.has_bursts() {
            return None;
        }
        spell.is_mild = reading.delay < BADLY_LATE;
        if spell.is_mild && failures == 0 && !is_out_of_time {
            let levels = cut_blindly(knobs, &knowledge.floor, SAFE / reading.delay.max(1.0));
            return Some(Plan { levels, purpose: Cut::Blind, reading });
        }
        // Stopping at the starting levels on the way leaves a turn that can be undone to exactly there.
        let no_higher_than_start = self.within_start(knowledge);
        if no_higher_than_start != knowledge.levels
            && no_higher_than_start != knowledge.floor
            && !is_out_of_time
        {
            return Some(Plan { levels: no_higher_than_start, purpose: Cut::Blind, reading });
        }
        // A floor may have come from a change of load, so it is passed once.
        let levels = if has_tried_lowest { knowledge.floor.clone() } else { vec![0; knobs.len()] };
        Some(Plan { levels, purpose: Cut::LastResort, reading })
    }

    /// The present levels, with any that are above the start lowered to it.
    fn within_start(&self, knowledge: &Knowledge) -> Vec<usize> {
        let lowered = |knob: usize| knowledge.levels[knob].min(self.start[knob].max(knowledge.floor[knob]));
        (0..self.start.len()).map(lowered).collect()
    }

    /// Returns a plan if the turn has to be taken back.
    pub fn judge(&mut self, cut: Cut, effect: Effect, knowledge: &mut Knowledge) -> Option<Plan<Cut>> {
        match cut {
            Cut::Planned | Cut::Blind | Cut::LastResort => self.judge_cut(cut, effect, knowledge),
            Cut::UndoHarm | Cut::UndoWaste => self.judge_undoing(cut, effect, knowledge),
            Cut::Redo => None,
        }
    }

    fn judge_cut(&mut self, cut: Cut, effect: Effect, knowledge: &Knowledge) -> Option<Plan<Cut>> {
        let before = effect.before.reading;
        let after = effect.after.reading;
        if let (Cut::LastResort, Some(spell)) = (cut, &mut self.spell) {
            spell.has_tried_lowest = true;
        }
        let may_undo = self.spell.as_ref().is_none_or(|spell| !spell.has_redone);
        if may_undo && after.total() > HARMFUL * before.total() && after.delay > before.delay {
            return Some(effect.undo(Cut::UndoHarm));
        }

        let spell = self.spell.as_mut()?;
        let is_still_late = after.is_over_budget() || !knowledge.readings.is_on_time() && after.total() > 0.9;
        if !is_still_late {
            return None;
        }
        let has_gained =
            before.delay > WORTHWHILE * after.delay || before.total() > WORTHWHILE * after.total();
        spell.failures += u32::from(!has_gained);
        if cut != Cut::LastResort || before.delay > NOTICEABLE * after.delay || !may_undo {
            return None;
        }
        // A level above the start might make frames a little later than they would be without a governor.
        let mut plan = effect.undo(Cut::UndoWaste);
        for (knob, level) in plan.levels.iter_mut().enumerate() {
            if *level > self.start[knob] {
                *level = effect.after.levels[knob];
            }
        }
        Some(plan)
    }

    /// Measuring the old levels a second time tells the effect of a cut from a change of load.
    fn judge_undoing(&mut self, cut: Cut, effect: Effect, knowledge: &mut Knowledge) -> Option<Plan<Cut>> {
        let with_cut = effect.before.reading;
        let without_cut = effect.after.reading;
        let was_right = match cut {
            Cut::UndoHarm => with_cut.total() > HARMFUL * without_cut.total(),
            _ => without_cut.delay <= WORTHWHILE * with_cut.delay,
        };
        if !was_right {
            if let Some(spell) = &mut self.spell {
                spell.has_redone = true;
            }
            return Some(effect.undo(Cut::Redo));
        }

        match (cut, &effect.turned()[..], &mut self.spell) {
            (Cut::UndoHarm, &[knob], _) => {
                knowledge.floor[knob] = effect.after.levels[knob];
                self.is_careful = false;
            }
            (Cut::UndoHarm, ..) => self.is_careful = true,
            (_, _, Some(spell)) => spell.resting_at = Some(without_cut.delay),
            (_, _, None) => {}
        }
        None
    }
}

fn follow_forecast(knowledge: &Knowledge, knobs: &[Knob], reading: Reading) -> Plan<Cut> {
    let forecast = knowledge.forecast(knobs, &reading);
    let room = forecast.allowance(&knowledge.floor).map(|allowance| SAFE + allowance);
    let levels = forecast.cut(&knowledge.levels, &knowledge.floor, room);
    Plan { levels, purpose: Cut::Planned, reading }
}

/// The levels at which each knob does at most `share` of its present work.
fn cut_blindly(knobs: &[Knob], floor: &[usize], share: f64) -> Vec<usize> {
    let cut = |(knob, &floor): (&Knob, &usize)| {
        let allowed_work = share * knob.work(knob.level());
        (floor..knob.level()).rev().find(|&level| knob.work(level) <= allowed_work).unwrap_or(floor)
    };
    knobs.iter().zip(floor).map(cut).collect()
}

fn has_load_changed(knowledge: &Knowledge, old_delay: f64) -> bool {
    NEW_LOAD.iter().any(|&(count, change)| {
        let Some(usual) = knowledge.readings.fresh_usual(count) else { return false };
        (usual.delay / old_delay).ln().abs() > change.ln()
    })
}
