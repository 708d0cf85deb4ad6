//! Particles against the laws of motion.

use std::time::Duration;

use desk_game::draw::{Colour, Particle, Particles};
use desk_game::{DVec2, dvec2};

use super::{GREEN, RED, drawn, inked};

fn at(particles: &Particles, millis: u64, seed: u64) -> Vec<Particle> {
    particles.at(Duration::from_millis(millis), seed).collect()
}

#[test]
fn a_particle_is_where_small_steps_would_take_it() {
    let gravity = dvec2(1.0, -9.0);
    for drag in [0.0, 1e-7, 0.3, 8.0] {
        let one = Particles::burst(1)
            .life(Duration::from_secs(2), Duration::from_secs(2))
            .speed(5.0, 5.0)
            .toward(1.0, 0.0)
            .gravity(gravity)
            .drag(drag);
        let mut place = DVec2::ZERO;
        let mut velocity = DVec2::from_angle(1.0) * 5.0;
        for _ in 0..100_000 {
            place += velocity * 1e-5;
            velocity += (gravity - velocity * drag) * 1e-5;
        }
        let found = at(&one.size(1.0, 3.0).colours(RED, GREEN), 1000, 0)[0];
        assert!(found.offset.abs_diff_eq(place, 1e-3), "drag {drag}: {} is not {place}", found.offset);
        assert_eq!((found.size, found.colour), (2.0, RED.mix(GREEN, 0.5)));
    }
}

#[test]
fn a_burst_keeps_to_its_ranges_and_its_seed() {
    let fan = Particles::burst(2000)
        .life(Duration::from_secs(1), Duration::from_secs(3))
        .speed(2.0, 4.0)
        .toward(0.5, 0.4);
    let all = at(&fan, 500, 7);
    assert_eq!(all.len(), 2000);
    assert!(all.iter().all(
        |one| (1.0..=2.0).contains(&one.offset.length()) && (0.3..=0.7).contains(&one.offset.to_angle())
    ));
    assert!((900..1100).contains(&at(&fan, 2000, 7).len()));
    assert!(at(&fan, 3000, 7).is_empty());
    assert_eq!(at(&fan, 500, 7), all);
    assert!(at(&fan, 500, 8).iter().all(|one| !all[..50].contains(one)));

    let sheet = Particles::burst(3000).speed(0.0, 0.0).area(dvec2(40.0, 10.0)).size(2.0, 2.0).squares();
    let image = drawn(100, 100, |canvas| canvas.particles(&sheet, dvec2(50.0, 50.0), Duration::ZERO, 1));
    assert_eq!((inked(&image), image.pixel(50, 50)), ([29, 44, 70, 55], Some(Colour::WHITE)));
}

#[test]
fn a_stream_is_steady_at_any_age_and_its_particles_stay_themselves() {
    let stream = Particles::stream(100.0).life(Duration::from_millis(500), Duration::from_millis(500));
    assert_eq!([5, 205, 10_005, 86_400_000_005].map(|millis| at(&stream, millis, 0).len()), [1, 21, 50, 50]);
    let varieties = |millis| at(&stream, millis, 0).iter().map(|one| one.variety).collect::<Vec<_>>();
    assert_eq!(varieties(10_005)[10..], varieties(10_105)[..40]);

    let brief = stream.until(Duration::from_secs(1));
    assert_eq!([995, 1205, 1500].map(|millis| at(&brief, millis, 0).len()), [50, 29, 0]);
}

#[test]
fn senseless_settings_give_a_bounded_count() {
    for bad in [f64::NAN, -1.0, f64::INFINITY] {
        assert!(at(&Particles::stream(bad), 1000, 0).is_empty());
    }
    assert!(at(&Particles::burst(5).life(Duration::ZERO, Duration::ZERO), 0, 0).is_empty());
    assert_eq!(Particles::burst(u32::MAX).at(Duration::ZERO, 0).count(), Particles::MAX_SHOWN as usize);
}
