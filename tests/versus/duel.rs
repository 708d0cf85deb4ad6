//! Times two sides in turns, so that a noisy machine disturbs both alike.

use std::time::{Duration, Instant};

use crate::Result;

const WARM_UP_TURNS: usize = 2;
const FEWEST_TURNS: usize = 7;
const MOST_TURNS: usize = 101;
const TIME: Duration = Duration::from_secs(4);

/// What a cost is counted in.
#[derive(Clone, Copy)]
pub struct Unit {
    pub name: &'static str,
    /// How many of it make a second.
    pub per_second: f64,
}

pub const PER_EVENT: Unit = Unit { name: "ns/event", per_second: 1e9 };
pub const PER_SECOND: Unit = Unit { name: "ms/simulated s", per_second: 1e3 };

/// One side of a duel.
pub trait Contender {
    /// Does a slice of the work, and says how many units that was.
    fn turn(&mut self) -> Result<f64>;

    /// Gets ready for the next turn. It is not timed.
    fn prepare(&mut self) -> Result<()> {
        Ok(())
    }

    /// Whether some turns have extra work, which a median would leave out. The mean of many is taken instead.
    fn is_uneven(&self) -> bool {
        false
    }

    /// Measures of the work done, on which the two sides must agree. It is not timed.
    fn work(&mut self) -> Result<Vec<Measure>>;
}

pub type Side = Box<dyn Contender>;

pub struct Measure {
    pub name: &'static str,
    pub value: f64,
    /// The relative difference that chance or rounding can explain.
    pub tolerance: f64,
}

pub struct Outcome {
    pub desk: f64,
    pub theirs: f64,
}

pub fn run(mut sides: [Side; 2], unit: Unit) -> Result<Outcome> {
    for _ in 0..WARM_UP_TURNS {
        sides.iter_mut().try_for_each(|side| side.prepare().and_then(|()| side.turn().map(drop)))?;
    }
    let (mut costs, started) = ([Vec::new(), Vec::new()], Instant::now());
    let is_uneven = sides[0].is_uneven();
    let fewest = if is_uneven { MOST_TURNS } else { FEWEST_TURNS };
    while costs[0].len() < fewest || (costs[0].len() < MOST_TURNS && started.elapsed() < TIME) {
        for (side, costs) in sides.iter_mut().zip(&mut costs) {
            side.prepare()?;
            let started = Instant::now();
            let units = side.turn()?;
            costs.push(started.elapsed().as_secs_f64() * unit.per_second / units);
        }
    }
    for (ours, theirs) in sides[0].work()?.into_iter().zip(sides[1].work()?) {
        let Measure { name, value, tolerance } = ours;
        if (value - theirs.value).abs() > tolerance * value.abs() || !(value + theirs.value).is_finite() {
            return Err(
                format!("the sides did different work: {name} {value} against {}", theirs.value).into()
            );
        }
    }
    let [desk, theirs] = costs.map(|mut costs| {
        costs.sort_by(f64::total_cmp);
        if is_uneven { costs.iter().sum::<f64>() / costs.len() as f64 } else { costs[costs.len() / 2] }
    });
    Ok(Outcome { desk, theirs })
}
