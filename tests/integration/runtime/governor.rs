//! Both policies, on modelled costs.

use std::time::Duration;

use desk_core::governor::{FixedBand, Governor, Knob, Load};
use desk_core::{Random, math};

const BUDGET: Duration = Duration::from_nanos(16_666_667);
const SIDES: [f64; 6] = [128.0, 256.0, 512.0, 1024.0, 2048.0, 4096.0];
const MILLIS: [f64; 6] = [0.876, 1.243, 3.181, 12.509, 46.983, 199.847];

fn wave(start: f64) -> Knob {
    Knob::new("wave", SIDES).power(2.0).scales("wave").starting_at(start)
}

struct Frame {
    side: f64,
    is_late: bool,
}

/// Runs the wave alone, where each side costs so many `millis`.
fn run_wave(governor: &mut Governor, millis: [f64; 6], frames: usize) -> Vec<Frame> {
    let frame = |_| {
        let knob = &governor.knobs()[0];
        let side = knob.value();
        let cost = Duration::from_secs_f64(millis[knob.level()] / 1e3);
        governor.frame(&Load::new(cost).part("wave", cost));
        Frame { side, is_late: cost > BUDGET }
    };
    (0..frames).map(frame).collect()
}

fn with(mut governor: Governor, knob: Knob) -> Governor {
    governor.add(knob);
    governor
}

#[test]
fn both_policies_settle_on_1024_from_any_start_and_stay() {
    let late_frames = |make: fn() -> Governor| {
        SIDES.map(|start| {
            let frames = run_wave(&mut with(make().warm_up(0), wave(start)), MILLIS, 5000);
            assert!(frames[60..].iter().all(|frame| frame.side == 1024.0), "from {start}");
            frames.iter().filter(|frame| frame.is_late).count()
        })
    };
    assert_eq!(late_frames(|| Governor::new(BUDGET)), [0, 0, 0, 0, 3, 3]);
    assert_eq!(late_frames(|| Governor::new(BUDGET).policy(FixedBand::default())), [1, 1, 1, 1, 1, 2]);
}

#[test]
fn the_warm_up_is_ignored_unless_its_frames_are_late() {
    let first_turn = |start| {
        let frames = run_wave(&mut with(Governor::new(BUDGET), wave(start)), MILLIS, 200);
        frames.iter().position(|frame| frame.side != start).unwrap()
    };
    assert_eq!(first_turn(128.0), 112);
    assert_eq!(first_turn(2048.0), 8);
    assert_eq!(first_turn(4096.0), 5);
}

#[test]
fn one_frame_of_a_second_is_acted_on_at_once() {
    let mut governor = with(Governor::new(BUDGET), wave(4096.0));
    let cost = Duration::from_secs(3);
    assert_eq!(governor.frame(&Load::new(cost).part("wave", cost).covering(15.0))[0].to, 1024.0);
}

#[test]
fn a_level_that_costs_more_than_guessed_is_not_tried_again_and_again() {
    let cliff = [0.2, 0.7, 2.8, 30.0, 120.0, 480.0];
    let frames = run_wave(&mut with(Governor::new(BUDGET), wave(128.0)), cliff, 6000);
    assert_eq!(frames.iter().filter(|frame| frame.is_late).count(), 5);
    assert_eq!(frames[5999].side, 512.0);
}

#[test]
fn a_lone_spike_turns_nothing() {
    let mut governor = with(Governor::new(BUDGET).warm_up(0), wave(1024.0));
    for frame in 0..1000 {
        let cost = Duration::from_micros(if frame % 50 == 1 { 300_000 } else { 12_509 });
        assert_eq!(governor.frame(&Load::new(cost).part("wave", cost)), [], "frame {frame}");
    }
}

#[test]
fn it_says_when_nothing_is_left_to_turn_down() {
    let mut governor = with(Governor::new(BUDGET).warm_up(0), wave(1024.0));
    run_wave(&mut governor, MILLIS, 50);
    assert!(!governor.is_exhausted());
    run_wave(&mut governor, MILLIS.map(|millis| millis * 30.0), 50);
    assert!(governor.is_exhausted());
    run_wave(&mut governor, MILLIS, 1);
    assert!(!governor.is_exhausted());
}

#[test]
fn power_saving_caps_the_share_in_use() {
    let mut governor = with(Governor::new(BUDGET), wave(1024.0));
    governor.set_share(0.5);
    assert_eq!(run_wave(&mut governor, MILLIS, 300)[299].side, 512.0);
}

#[test]
fn a_frame_that_catches_up_is_not_blamed_for_the_frames_it_covers() {
    let mut governor = with(Governor::new(BUDGET).warm_up(0), wave(2048.0));
    let cost = Duration::from_micros(15 * 46_983);
    let turns: Vec<_> =
        (0..3).flat_map(|_| governor.frame(&Load::new(cost).part("wave", cost).covering(15.0))).collect();
    assert_eq!(turns[0].to_string(), "wave 2048 to 1024: frames took 4228% of the budget, and it took 4228%");
}

/// How the cost of one knob follows its value.
struct Law {
    /// Budgets at the knob's highest value.
    most: f64,
    power: f64,
}

/// Several knobs whose costs the governor is not told, with 10% normal noise on each frame.
struct Machine {
    governor: Governor,
    laws: Vec<Law>,
    fixed: f64,
    slowness: f64,
    random: Random,
}

const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

impl Machine {
    fn random(seed: u64, named: bool) -> Self {
        let mut random = Random::new(seed);
        let mut governor = Governor::new(BUDGET);
        let mut laws = Vec::new();
        for name in &NAMES[..random.draw(2..=5)] {
            let (knob, power) = match if laws.is_empty() { 0 } else { random.draw(0..3) } {
                0 => (Knob::range(name, 10.0, 5000.0), 1.0),
                1 => (Knob::new(name, (1..=16).map(|stride| 240.0 / f64::from(stride))), 1.0),
                _ => (Knob::new(name, SIDES).power(2.0), 2.0),
            };
            let start = knob.values()[random.draw(0..knob.values().len())];
            let knob = knob.importance(random.draw(0.5..2.0)).starting_at(start);
            governor.add(if named { knob.scales(name) } else { knob });
            let most = if laws.is_empty() { random.draw(1.0..3.0) } else { random.draw(0.05..1.0) };
            laws.push(Law { most, power: power * random.draw(0.9..1.1) });
        }
        Self { governor, laws, fixed: random.draw(0.02..0.15), slowness: 1.0, random }
    }

    fn costs(&self) -> Vec<f64> {
        let cost = |(knob, &Law { most, power }): (&Knob, &Law)| {
            self.slowness * most * math::pow(knob.value() / knob.values().last().unwrap(), power)
        };
        self.governor.knobs().iter().zip(&self.laws).map(cost).collect()
    }

    /// The share of the budget that a frame takes, noise aside.
    fn load(&self) -> f64 {
        self.slowness * self.fixed + self.costs().iter().sum::<f64>()
    }

    /// Runs frames, and gives the share of them that was late.
    fn run(&mut self, frames: usize) -> f64 {
        let is_late = |_: &usize| {
            let normal = (0..12).map(|_| self.random.draw(0.0..1.0)).sum::<f64>() - 6.0;
            let time = |share: f64| BUDGET.mul_f64(share * (1.0 + 0.1 * normal));
            let parts = NAMES.iter().zip(self.costs());
            let load =
                parts.fold(Load::new(time(self.load())), |load, (name, cost)| load.part(name, time(cost)));
            self.governor.frame(&load);
            load.span() > BUDGET
        };
        (0..frames).filter(is_late).count() as f64 / frames as f64
    }
}

#[test]
fn the_default_settles_with_headroom_sheds_at_once_and_gives_quality_back() {
    for seed in 0..64 {
        let mut machine = Machine::random(seed, true);
        machine.run(400);
        let late = machine.run(3000);
        assert!(late <= 0.01, "seed {seed}: {late} of the frames were late");
        assert!(machine.load() >= 0.7, "seed {seed}: only {} in use", machine.load());
        machine.slowness = 2.0;
        machine.run(10);
        assert!(machine.load() < 1.0, "seed {seed}: {} after ten frames", machine.load());
        machine.run(200);
        machine.slowness = 1.0;
        machine.run(120);
        assert!(machine.load() >= 0.7, "seed {seed}: only {} in use afterwards", machine.load());
    }
}

#[test]
fn knobs_that_name_no_parts_are_learnt_by_turning_them() {
    for seed in 0..50 {
        let mut machine = Machine::random(seed, false);
        machine.run(1500);
        let late = machine.run(3000);
        assert!(late <= 0.01 && machine.load() >= 0.7, "seed {seed}: {late} late, {} in use", machine.load());
    }
}

#[test]
fn cheap_knobs_are_left_alone_when_a_costly_one_is_to_blame() {
    for seed in 0..50 {
        let mut machine = Machine::random(seed, true);
        for law in &mut machine.laws[1..] {
            law.most = 0.02;
        }
        let highest = machine.governor.knobs().iter().map(|knob| knob.clone().starting_at(1e9));
        machine.governor = highest.fold(Governor::new(BUDGET), with);
        machine.run(600);
        machine.laws[0].most *= 3.0;
        for _ in 0..200 {
            machine.run(1);
            let is_highest = |knob: &Knob| knob.level() + 1 == knob.values().len();
            assert!(machine.governor.knobs()[1..].iter().all(is_highest), "seed {seed}");
        }
        assert!(machine.load() < 0.9, "seed {seed}");
    }
}
