//! The default policy on a machine whose speed wanders, as it does when threads compete for few cores.
//!
//! The model follows frames that were logged in a window on two cores: costs drift by a quarter over several frames,
//! the screen has spikes of its own, and now and then everything stalls for a fraction of a second.

use std::time::Duration;

use desk_core::governor::{Governor, Knob, Load};
use desk_core::{Chance, Random, math};

const BUDGET: Duration = Duration::from_nanos(16_666_667);
const FRAMES_A_SECOND: usize = 60;
/// At the machine's usual speed, this many agents take the whole budget.
const CAPACITY: f64 = 480.0;

struct Machine {
    governor: Governor,
    random: Random,
    /// The logarithm of how much slower than usual the machine is.
    drift: f64,
    /// The chance that a stall begins in a frame, and how many more frames the present one lasts.
    stalls: Chance,
    stalled_for: u32,
    /// Whether the screen shares the cores, so that it drifts too, and slows down with the world.
    shares_cores: bool,
}

/// What the player got over some frames.
#[derive(Debug, Default)]
struct Stretch {
    raises: f64,
    cuts: f64,
    late_share: f64,
    mean_agents: f64,
}

impl Machine {
    fn new(seed: u64, stalls: Chance, shares_cores: bool) -> Self {
        let mut governor = Governor::new(BUDGET);
        governor.add(Knob::range("agents", 1.0, 100_000.0).scales("agents").starting_at(64.0));
        Self { governor, random: Random::new(seed), drift: 0.0, stalls, stalled_for: 0, shares_cores }
    }

    fn agents(&self) -> f64 {
        self.governor.knobs()[0].value()
    }

    fn next_load(&mut self) -> Load {
        self.drift = 0.85 * self.drift + self.random.draw(-0.2..0.2);
        self.stalled_for = self.stalled_for.saturating_sub(1);
        if self.random.draw(self.stalls) {
            self.stalled_for = self.random.draw(5..15);
        }
        let slowness = math::exp(self.drift) * if self.stalled_for > 0 { 2.5 } else { 1.0 };

        let world = BUDGET.mul_f64(slowness * self.agents() / CAPACITY);
        let screen = if self.shares_cores {
            slowness * (0.55 + 0.3 * self.agents() / CAPACITY)
        } else if self.random.draw(Chance(0.01)) {
            1.1
        } else {
            self.random.draw(0.3..0.7)
        };
        Load::new(world).part("agents", world).beside(BUDGET.mul_f64(screen))
    }

    fn run(&mut self, seconds: usize) -> Stretch {
        let frames = seconds * FRAMES_A_SECOND;
        let mut stretch = Stretch::default();
        for _ in 0..frames {
            let load = self.next_load();
            if load.span() > BUDGET {
                stretch.late_share += 1.0 / frames as f64;
            }
            stretch.mean_agents += self.agents() / frames as f64;
            for turn in self.governor.frame(&load) {
                if turn.to > turn.from {
                    stretch.raises += 1.0;
                } else {
                    stretch.cuts += 1.0;
                }
            }
        }
        stretch
    }
}

/// The mean over several machines of the minute that follows the first ten seconds.
fn settled_minute(stalls: Chance, shares_cores: bool) -> Stretch {
    const MACHINES: u32 = 12;
    let mut mean = Stretch::default();
    for seed in 0..MACHINES {
        let mut machine = Machine::new(seed.into(), stalls, shares_cores);
        machine.run(10);
        let minute = machine.run(60);
        mean.raises += minute.raises / f64::from(MACHINES);
        mean.cuts += minute.cuts / f64::from(MACHINES);
        mean.late_share += minute.late_share / f64::from(MACHINES);
        mean.mean_agents += minute.mean_agents / f64::from(MACHINES);
    }
    mean
}

#[test]
fn drifting_costs_do_not_make_the_governor_hunt() {
    let minute = settled_minute(Chance(0.0), false);
    assert!(minute.raises <= 5.0, "{minute:?}");
    // The screen's own spikes make one frame in a hundred late.
    assert!(minute.late_share < 0.015, "{minute:?}");
    assert!(minute.mean_agents > 0.45 * CAPACITY, "{minute:?}");
}

#[test]
fn short_stalls_cost_less_than_one_raise_each() {
    // That is 18 stalls a minute.
    let minute = settled_minute(Chance(0.005), false);
    assert!(minute.raises <= 15.0, "{minute:?}");
    assert!(minute.late_share < 0.025, "{minute:?}");
    assert!(minute.mean_agents > 0.33 * CAPACITY, "{minute:?}");
}

#[test]
fn a_screen_that_drifts_with_the_world_does_not_make_the_governor_hunt() {
    let minute = settled_minute(Chance(0.0), true);
    // A governor that trusts a dozen frames turns about 40 times.
    assert!(minute.raises + minute.cuts <= 15.0, "{minute:?}");
    assert!(minute.late_share < 0.025, "{minute:?}");
    assert!(minute.mean_agents > 0.2 * CAPACITY, "{minute:?}");
}
