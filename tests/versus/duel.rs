//! Times two sides in turns, so that a noisy machine disturbs both alike.

use std::time::{Duration, Instant};

use desk_core::World;

use crate::Result;

const WARM_UP_TURNS: usize = 2;
const FEWEST_TURNS: usize = 7;
const MOST_TURNS: usize = 101;
/// Between those limits, a duel goes on for this long.
const TIME: Duration = Duration::from_secs(4);
/// The turns of a side that [is uneven](Contender::is_uneven).
const UNEVEN_TURNS: usize = 40;

/// What a cost is counted in.
#[derive(Clone, Copy)]
pub struct Unit {
    pub name: &'static str,
    /// How many of the unit's times make a second.
    pub per_second: f64,
}

pub const PER_EVENT: Unit = Unit { name: "ns/event", per_second: 1e9 };
pub const PER_SECOND: Unit = Unit { name: "ms/simulated s", per_second: 1e3 };

/// One side of a duel.
pub trait Contender {
    /// Does a slice of the work, and says how many units that was.
    fn turn(&mut self) -> Result<f64>;

    /// Gets ready for the next turn. This is not timed.
    fn prepare(&mut self) -> Result<()> {
        Ok(())
    }

    /// Whether some turns have extra work, which a median would leave out. If so, the mean is taken instead.
    fn is_uneven(&self) -> bool {
        false
    }

    /// Measures of the work done, on which the two sides must agree. This is not timed.
    fn work(&mut self) -> Result<Vec<Measure>>;

    /// Further figures to report. Only DESK's side is asked, once the peer has been dropped. `cost` is its
    /// cost in the pair's unit.
    fn figures(&mut self, _cost: f64) -> Result<Vec<Figure>> {
        Ok(Vec::new())
    }
}

pub type Side = Box<dyn Contender>;

pub struct Measure {
    pub name: &'static str,
    pub value: f64,
    /// The relative difference that chance or rounding can explain.
    pub tolerance: f64,
}

/// A world's digest, as two measures that must agree exactly.
pub fn digest_measures(world: &World) -> Result<Vec<Measure>> {
    measures_of_digest(&world.digest().to_string())
}

/// As [`digest_measures`], from a digest's text.
pub fn measures_of_digest(digest: &str) -> Result<Vec<Measure>> {
    let digest = u64::from_str_radix(digest, 16)?;
    let halves = [digest >> 32, digest & 0xffff_ffff];
    Ok(halves.map(|half| Measure { name: "digest", value: half as f64, tolerance: 0.0 }).into())
}

/// Something that is reported beside a pair's costs.
pub struct Figure {
    /// Its key in JSON.
    pub name: &'static str,
    pub value: f64,
}

pub struct Outcome {
    pub desk: f64,
    pub theirs: f64,
    pub figures: Vec<Figure>,
}

impl Outcome {
    pub fn speedup(&self) -> f64 {
        self.theirs / self.desk
    }
}

pub fn run([mut desk, mut peer]: [Side; 2], unit: Unit) -> Result<Outcome> {
    for _ in 0..WARM_UP_TURNS {
        time_turn(&mut desk, unit)?;
        time_turn(&mut peer, unit)?;
    }

    let is_uneven = desk.is_uneven();
    let started = Instant::now();
    let is_done = |turns: usize| {
        if is_uneven {
            turns == UNEVEN_TURNS
        } else {
            turns == MOST_TURNS || (turns >= FEWEST_TURNS && started.elapsed() >= TIME)
        }
    };
    let mut desk_costs = Vec::new();
    let mut peer_costs = Vec::new();
    while !is_done(desk_costs.len()) {
        // The side that goes second may find the processor's caches and predictors ready for the same work,
        // so the sides take that place in turn.
        if desk_costs.len().is_multiple_of(2) {
            desk_costs.push(time_turn(&mut desk, unit)?);
            peer_costs.push(time_turn(&mut peer, unit)?);
        } else {
            peer_costs.push(time_turn(&mut peer, unit)?);
            desk_costs.push(time_turn(&mut desk, unit)?);
        }
    }
    check_same_work(&desk.work()?, &peer.work()?)?;
    drop(peer);

    let typical = if is_uneven { mean } else { median };
    let cost = typical(&mut desk_costs);
    Ok(Outcome { desk: cost, theirs: typical(&mut peer_costs), figures: desk.figures(cost)? })
}

/// The cost of one unit of work in one turn.
fn time_turn(side: &mut Side, unit: Unit) -> Result<f64> {
    side.prepare()?;
    let started = Instant::now();
    let units = side.turn()?;
    Ok(started.elapsed().as_secs_f64() * unit.per_second / units)
}

fn check_same_work(ours: &[Measure], theirs: &[Measure]) -> Result<()> {
    if ours.is_empty() || ours.len() != theirs.len() {
        return Err("the sides do not measure their work in the same way".into());
    }
    for (Measure { name, value, tolerance }, theirs) in ours.iter().zip(theirs) {
        let difference = (value - theirs.value).abs();
        if !difference.is_finite() || difference > tolerance * value.abs() {
            return Err(
                format!("the sides did different work: {name} {value} against {}", theirs.value).into()
            );
        }
    }
    Ok(())
}

fn mean(costs: &mut [f64]) -> f64 {
    costs.iter().sum::<f64>() / costs.len() as f64
}

fn median(costs: &mut [f64]) -> f64 {
    costs.sort_by(f64::total_cmp);
    costs[costs.len() / 2]
}
