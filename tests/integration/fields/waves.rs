//! The wave against theory and against a plain loop.

use std::f64::consts::PI;
use std::time::Duration;

use desk_game::wave::{Pulse, Region, Wave};
use desk_game::{Backend, IVec2, Random, Time, ivec2};

use super::signals::{
    around, backends, largest_difference, listen, peak, relative_error, start, traces, wall,
};
use crate::support::needs;

/// The five columns of the analytic answer, from the first substep on.
fn theory() -> Option<[Vec<f32>; 5]> {
    let text = std::fs::read_to_string(needs::data("waves/ricker_2d_analytic.csv")?).unwrap();
    let mut columns: [Vec<f32>; 5] = Default::default();
    // The header and the row for time zero are skipped, and so are the columns for the step and the time.
    for row in text.lines().filter(|line| !line.starts_with('#')).skip(2) {
        for (column, value) in columns.iter_mut().zip(row.split(',').skip(2)) {
            column.push(value.parse().unwrap());
        }
    }
    Some(columns)
}

#[test]
fn both_back_ends_match_the_analytic_wave_in_the_open_and_beside_a_wall() {
    let Some(theory) = theory() else { return };
    let steps = theory[0].len() as u64;
    let probes = [ivec2(30, 0), ivec2(60, 0), ivec2(100, 0), ivec2(42, 42)];
    for builder in backends(Wave::builder(around(256))) {
        let mut ours = listen(builder.clone(), 10.0, &probes, steps);
        let walled = builder.walls(wall(Region::new(ivec2(41, -300), 300, 600)));
        ours.extend(listen(walled, 10.0, &[ivec2(10, 20)], steps));
        for (index, limit) in [0.010, 0.020, 0.033, 0.010, 0.012].into_iter().enumerate() {
            let error = relative_error(&ours[index], &theory[index]);
            assert!(error <= limit, "column {index} is off by {error}");
        }
    }
}

#[test]
fn halving_the_cell_and_the_step_quarters_the_error() {
    let Some([_, at_60_metres, ..]) = theory() else { return };
    let error_at = |scale: u32| {
        let builder = Wave::builder(around(200 * scale))
            .cell(1.0 / f64::from(scale))
            .step(Duration::from_micros(3300) / scale);
        let steps = at_60_metres.len() as u64 * u64::from(scale);
        let trace = listen(builder, 10.0, &[ivec2(60 * scale as i32, 0)], steps).remove(0);
        let at_theorys_times: Vec<_> =
            trace.into_iter().skip(scale as usize - 1).step_by(scale as usize).collect();
        relative_error(&at_theorys_times, &at_60_metres)
    };
    let ratio = error_at(1) / error_at(2);
    assert!((3.7..4.3).contains(&ratio), "{ratio}");
}

/// The same scheme as a plain loop in double precision, with a pulse of 40 Hz at cell (0, 0). It has no absorbing
/// layer, so it holds only until the wave reaches the edge.
struct PlainWave {
    domain: Region,
    now: Vec<f64>,
    before: Vec<f64>,
    is_solid: Vec<bool>,
}

impl PlainWave {
    const SUBSTEP: f64 = 0.00165;
    const FREQUENCY: f64 = 40.0;

    fn new(domain: Region) -> Self {
        let len = domain.cells().count();
        Self { domain, now: vec![0.0; len], before: vec![0.0; len], is_solid: vec![false; len] }
    }

    fn index(&self, cell: IVec2) -> Option<usize> {
        let local = cell - self.domain.corner();
        self.domain.contains(cell).then(|| (local.y * self.domain.width() as i32 + local.x) as usize)
    }

    fn set_walls(&mut self, region: Region, solid: bool) {
        for cell in region.cells() {
            let index = self.index(cell).unwrap();
            self.is_solid[index] = solid;
        }
    }

    fn take_substep(&mut self, number: u32) {
        let courant_squared = (343.0 * Self::SUBSTEP).powi(2);
        let mut next = vec![0.0; self.now.len()];
        for (here, cell) in self.domain.cells().enumerate() {
            let mut flow = 0.0;
            for side in [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y] {
                if let Some(there) = self.index(cell + side).filter(|&there| !self.is_solid[there]) {
                    flow += self.now[there] - self.now[here];
                }
            }
            if !self.is_solid[here] {
                next[here] = 2.0 * self.now[here] - self.before[here] + courant_squared * flow;
            }
        }
        let phase = (PI * (Self::FREQUENCY * f64::from(number) * Self::SUBSTEP - 1.5)).powi(2);
        next[self.index(IVec2::ZERO).unwrap()] += courant_squared * (1.0 - 2.0 * phase) * (-phase).exp();
        self.before = std::mem::replace(&mut self.now, next);
    }
}

#[test]
fn among_walls_that_come_and_go_the_wave_matches_a_plain_loop() {
    let domain = Region::new(ivec2(-70, -61), 141, 133);
    let mut random = Random::new(3);
    let mut blocks = Vec::new();
    while blocks.len() < 30 {
        let corner = ivec2(random.draw(-30..30), random.draw(-30..30));
        let block = Region::new(corner, random.draw(1..9), random.draw(1..9));
        if !block.contains(IVec2::ZERO) {
            blocks.push(block);
        }
    }
    // The substep before which some blocks change, and whether they become solid.
    let changes = [(0, &blocks[..20], true), (50, &blocks[10..20], false), (50, &blocks[20..], true)];

    for builder in backends(Wave::builder(domain)) {
        let mut wave = start(builder, PlainWave::FREQUENCY, &[]);
        let mut plain = PlainWave::new(domain);
        for step in 0..84 {
            for &(_, blocks, solid) in changes.iter().filter(|(due, ..)| *due == step) {
                for &block in blocks {
                    wave.set_walls(block, solid);
                    plain.set_walls(block, solid);
                }
            }
            wave.advance(1);
            plain.take_substep(step);
        }
        let expected: Vec<_> = plain.now.iter().map(|&value| value as f32).collect();
        assert!(relative_error(&wave.values(), &expected) < 1e-4, "{wave:?}");
    }
}

#[test]
fn the_edge_echoes_less_than_a_thousandth() {
    let probes = [ivec2(60, 0), ivec2(-60, 60), ivec2(30, -62), ivec2(0, 20)];
    let small = listen(Wave::builder(around(128)), 10.0, &probes, 900);
    let boundless = listen(Wave::builder(around(640)), 10.0, &probes, 900);
    for (small, boundless) in small.iter().zip(&boundless) {
        let echo = largest_difference(small, boundless) / peak(boundless);
        assert!(echo < 0.001, "{echo}");
    }
}

#[test]
fn a_closed_room_stays_bounded_and_open_air_falls_silent() {
    let trace_among =
        |walls| listen(Wave::builder(around(64)).walls(walls), 10.0, &[ivec2(7, 11)], 100_000).remove(0);
    let mut room = wall(around(60));
    room.set(around(50), false);
    let in_room = trace_among(room);
    let early = peak(&in_room[..10_000]);
    let late = peak(&in_room[90_000..]);
    assert!((0.5 * early..1.5 * early).contains(&late), "{early} became {late}");

    let in_open = trace_among(wall(Region::new(ivec2(9, -99), 5, 120)));
    assert!(peak(&in_open[90_000..]) < 1e-5 * peak(&in_open));
}

/// The wave's values in a part of its domain.
fn values_in(wave: &mut Wave, part: Region) -> Vec<f32> {
    let cells = wave.domain().cells().zip(wave.values());
    cells.filter(|(cell, _)| part.contains(*cell)).map(|(_, value)| value).collect()
}

#[test]
fn growing_shrinking_and_moving_the_domain_keep_the_wave_in_flight() {
    let probes = [ivec2(0, 30), ivec2(45, 0), ivec2(-30, -30)];
    let boundless = listen(Wave::builder(around(640)), 10.0, &probes, 600);
    let moved = Region::new(ivec2(-40, -100), 200, 160);
    for (first, second, steps_before) in
        [(around(128), around(256), 190), (around(256), around(128), 190), (around(256), moved, 160)]
    {
        for builder in backends(Wave::builder(first)) {
            let mut wave = start(builder, 10.0, &probes);
            wave.advance(steps_before);
            let shared = first.overlap(second);
            let before = values_in(&mut wave, shared);
            wave.set_domain(second).unwrap();
            assert_eq!(values_in(&mut wave, shared), before);

            wave.advance(600 - steps_before);
            for (ours, boundless) in traces(&mut wave).iter().zip(&boundless) {
                let ringing = largest_difference(ours, boundless) / peak(boundless);
                assert!(ringing < 0.05, "{ringing} from {first} to {second}");
            }
        }
    }
}

#[test]
fn a_probe_is_silent_while_it_is_outside_the_domain() {
    let mut wave = start(Wave::builder(around(256)), 10.0, &[ivec2(100, 0)]);
    for (side, probes) in [(256, 1), (128, 0), (256, 1)] {
        wave.set_domain(around(side)).unwrap();
        wave.advance(10);
        assert_eq!(traces(&mut wave).len(), probes);
    }
}

#[test]
fn a_step_past_the_stability_limit_is_split() {
    for (step, substep) in [(2000, 2000), (3300, 1650), (6000, 2000)] {
        let wave = Wave::builder(around(128)).step(Duration::from_micros(step)).build().unwrap();
        assert_eq!(wave.substep(), Duration::from_micros(substep));
    }
}

#[test]
fn bad_settings_and_places_are_refused_by_name() {
    let builder = || Wave::builder(around(128)).walls(wall(Region::new(ivec2(5, 5), 2, 2)));
    let mut wave = builder().build().unwrap();
    let pulse = |x, frequency| Pulse::ricker(ivec2(x, 5), Time::ZERO, frequency);
    for (error, words) in [
        (Wave::builder(around(4097)).build().unwrap_err(), "4096"),
        (Wave::builder(around(0)).build().unwrap_err(), "from 1"),
        (builder().cell(f64::NAN).build().unwrap_err(), "cell size is NaN"),
        (builder().speed(-1.0).build().unwrap_err(), "speed is -1"),
        (builder().step(Duration::ZERO).build().unwrap_err(), "step"),
        (builder().backend(Backend::Gpu).build().unwrap_err(), "no usable GPU"),
        (wave.add_pulse(pulse(5, 10.0)).unwrap_err(), "source at 5,5 is inside a wall"),
        (wave.add_pulse(pulse(0, f64::NAN)).unwrap_err(), "frequency is NaN"),
        (wave.add_pulse(pulse(0, 10.0).strength(f64::INFINITY)).unwrap_err(), "strength"),
        (wave.add_probe(ivec2(i32::MAX, 0)).unwrap_err(), "outside the largest domain"),
        (wave.set_domain(Region::new(ivec2(2000, 0), 128, 128)).unwrap_err(), "extent"),
    ] {
        assert!(error.to_string().contains(words), "{error}");
    }
}
