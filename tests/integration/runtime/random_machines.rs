//! The governor's promises, on random machines where a load comes and goes.

use std::time::Duration;

use desk_game::Random;

use super::machine::{Frame, Hog, Machine, Run};
use crate::support::needs;

/// Each phase lasts this long, and for at least this many frames.
const PHASE: Duration = Duration::from_secs(8);
const PHASE_FRAMES: usize = 600;
/// A setting fits if it leaves room for the noise.
const FITS: f64 = 0.8;

/// The frames beside one hog.
struct Phase<'a> {
    machine: &'a Machine,
    hog: Hog,
    frames: Vec<Frame>,
}

type Verdict = Result<(), String>;

fn ensure(holds: bool, fault: String) -> Verdict {
    if holds { Ok(()) } else { Err(fault) }
}

impl Phase<'_> {
    fn cost(&self, frame: &Frame) -> f64 {
        self.machine.cost(&frame.levels, self.hog)
    }

    fn is_late(&self, frame: &Frame) -> bool {
        self.cost(frame) > self.machine.clearly_late()
    }

    /// The cost at the lowest levels, which is the least that any setting costs.
    fn least_cost(&self) -> f64 {
        self.machine.cost(&vec![0; self.machine.knobs.len()], self.hog)
    }

    /// The position of the first frame that comes after both 2 s and 20 frames.
    fn deadline(&self) -> usize {
        self.frames.partition_point(|frame| frame.time <= Duration::from_secs(2)).max(20)
    }

    fn last_levels(&self) -> &[usize] {
        &self.frames[self.frames.len() - 1].levels
    }

    /// `before_last_turn` holds the levels from before the last turn, and is kept up to date.
    fn turns_nothing_up_while_late(&self, before_last_turn: &mut Vec<usize>) -> Verdict {
        for (number, frame) in
            self.frames.iter().enumerate().filter(|(_, frame)| frame.levels != frame.next_levels)
        {
            // The screen's cost shows two frames after it changes.
            let is_late =
                number >= 3 && self.frames[number - 3..=number].iter().all(|frame| self.is_late(frame));
            let is_forbidden = |knob: usize| {
                frame.next_levels[knob] > frame.levels[knob]
                    && frame.next_levels[knob] != before_last_turn[knob]
            };
            if is_late && (0..frame.levels.len()).any(is_forbidden) {
                return Err(format!("turned up while late: at frame {number}"));
            }
            before_last_turn.clone_from(&frame.levels);
        }
        Ok(())
    }

    fn reaches_a_fit_in_time(&self) -> Verdict {
        let first_fit = self.frames.iter().position(|frame| !self.is_late(frame));
        let is_in_time = first_fit.is_some_and(|number| number < self.deadline());
        ensure(is_in_time, format!("slow to fit: frame {first_fit:?}, not before {}", self.deadline()))
    }

    /// Only by trying a level can the governor find a step in its cost, so a few raises may fail. They have to be
    /// taken back at once, and they have to stop.
    fn stays_without_hunting(&self) -> Verdict {
        let after_deadline = &self.frames[self.deadline()..];
        let stretches = after_deadline.chunk_by(|a, b| self.is_late(a) == self.is_late(b));
        let late_stretches: Vec<_> = stretches.filter(|stretch| self.is_late(&stretch[0])).collect();
        ensure(late_stretches.len() <= 4, format!("hunts: late {} times", late_stretches.len()))?;
        for stretch in late_stretches {
            let lasted = stretch[stretch.len() - 1].time - stretch[0].time;
            let is_brief = stretch.len() <= 8 || lasted <= Duration::from_secs(1);
            ensure(is_brief, format!("slow to take a turn back: {} frames", stretch.len()))?;
        }
        Ok(())
    }

    fn comes_to_rest(&self) -> Verdict {
        let last_third = self.frames[self.frames.len() * 2 / 3..].iter();
        let is_cut = |frame: &&Frame| frame.next_levels.iter().zip(&frame.levels).any(|(to, from)| to < from);
        let cuts = last_third.filter(is_cut).count();
        ensure(cuts <= 2, format!("restless: {cuts} cuts in the last third"))
    }

    fn is_no_worse_than_off(&self) -> Verdict {
        let off = self.machine.cost(&self.machine.start(), self.hog);
        let worst = self.frames[self.deadline()..].iter().map(|frame| self.cost(frame)).fold(0.0, f64::max);
        ensure(worst <= off, format!("worse than off: {worst:.2} against {off:.2}"))
    }

    /// By what factor the knobs' work could still grow, on average, with a third of the budget left free.
    fn unused_quality(&self) -> f64 {
        let machine = self.machine;
        let reached = self.last_levels();
        let mut best = reached.to_vec();
        loop {
            let before = best.clone();
            for knob in 0..best.len() {
                best[knob] += 1;
                if best[knob] == machine.knobs[knob].values().len() || machine.cost(&best, self.hog) > 0.67 {
                    best[knob] -= 1;
                }
            }
            if best == before {
                break;
            }
        }
        let growth = |knob: usize| machine.work(knob, best[knob]) / machine.work(knob, reached[knob]);
        (0..best.len()).map(growth).product::<f64>().powf(1.0 / best.len() as f64)
    }
}

/// What went wrong on some machines.
#[derive(Debug, Default)]
struct Findings {
    /// Broken promises.
    faults: Vec<String>,
    /// Phases in which frames were on time, but the search for quality was slow or stopped short.
    blemishes: Vec<String>,
}

/// Plays one machine alone, beside a hog, and alone again.
fn examine(seed: u64, findings: &mut Findings) {
    let mut random = Random::new(seed);
    let machine = Machine::random(&mut random);
    let mut run = Run::new(&machine, seed).unwrap();
    let mut before_last_turn = machine.start();
    for (number, hog) in [Hog::NONE, Hog::random(&mut random), Hog::NONE].into_iter().enumerate() {
        let phase = Phase { machine: &machine, hog, frames: run.play(hog, PHASE, PHASE_FRAMES).unwrap() };
        let mut promises = vec![phase.turns_nothing_up_while_late(&mut before_last_turn)];
        let mut hopes = Vec::new();
        if phase.least_cost() <= FITS {
            promises.push(phase.reaches_a_fit_in_time());
            promises.push(phase.stays_without_hunting());
            hopes.push(phase.comes_to_rest());
        } else if phase.least_cost() > machine.clearly_late() {
            promises.push(phase.is_no_worse_than_off());
        }
        let has_load_gone = number == 2;
        if has_load_gone {
            let unused = phase.unused_quality();
            let fault = format!("does not recover: {unused:.1} times the work would fit");
            // Four times the work is one level of a coarse knob.
            promises.push(ensure(unused <= 4.0, fault.clone()));
            hopes.push(ensure(unused <= 2.0, fault));
        }

        let describe = |verdict: Verdict| Some(format!("seed {seed}, phase {number}: {}", verdict.err()?));
        findings.faults.extend(promises.into_iter().filter_map(describe));
        findings.blemishes.extend(hopes.into_iter().filter_map(describe));
    }
}

#[test]
fn the_governor_keeps_its_promises_on_random_machines() {
    let machines = needs::seeds(32);
    let mut findings = Findings::default();
    for seed in 0..machines {
        examine(seed, &mut findings);
    }
    println!("{findings:#?}");
    assert_eq!(findings.faults.len(), 0, "promises were broken");
    assert!(findings.blemishes.len() as u64 <= machines.div_ceil(32), "too many blemishes");
}
