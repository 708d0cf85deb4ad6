//! Zones, areas and sensors.

use desk_game::Random;
use desk_game::prelude::*;
use desk_game::space::{Area, Shape};

use super::oracle::{Solid, floor, near, on};
use crate::support::needs::seeds;
use crate::support::things::{Act, EARTH, Table, Thing};

/// Checks the seconds at which a body came in and went out, in turn.
#[track_caller]
fn crosses_at(table: &Table, zone: Id, expected: &[f64]) {
    let crossings = &table.thing(zone).crossings;
    assert_eq!(crossings.len(), expected.len(), "{crossings:?}");
    for (number, (&(time, _, came_in), &seconds)) in crossings.iter().zip(expected).enumerate() {
        near(time.as_secs_f64(), seconds);
        assert_eq!(came_in, number % 2 == 0);
    }
}

#[test]
fn a_zone_tells_of_each_crossing_at_its_exact_time_and_of_a_body_that_goes() {
    let mut table = Table::new(Space::new());
    let zone = table.add(Zone::new(dvec2(10.0, 0.0), 2.0).mask(1));
    let fast = table.add(Disc::new(DVec2::ZERO, 0.5).velocity(1000.0 * DVec2::X));
    let still = table.add(Disc::new(dvec2(10.0, 2.0), 0.5));
    table.add(Disc::new(dvec2(10.0, -2.0), 0.5).layers(2, 0));
    let crossings = table.until(1.0).act(still, Act::Despawn).until(2.0).thing(zone).crossings.clone();
    let rounded: Vec<_> =
        crossings.iter().map(|(time, id, came)| (time.as_nanos() / 10, *id, *came)).collect();
    assert_eq!(
        rounded,
        [(0, still, true), (750_000, fast, true), (1_250_000, fast, false), (100_000_000, still, false)]
    );
    assert_eq!(table.thing(fast).crossings, crossings[1..3]);
}

#[test]
fn a_body_that_changes_inside_a_zone_enters_it_once() {
    let mut table = Table::new(Space::new());
    let zone = table.add(Zone::new(DVec2::ZERO, 2.0).mask(1));
    let body = table.add(Disc::new(dvec2(2.4, 0.0), 0.5));
    table.until(1.0).act(body, Act::Replace(Disc::new(dvec2(2.4, 0.0), 0.7)));
    table.until(2.0).act(body, Act::Reshape(Shape::rect(1.0, 1.0)));
    table.until(3.0).act(body, Act::Reshape(Shape::disc(0.1)));
    table.until(4.0).act(body, Act::Reshape(Shape::disc(1.0)));
    table.until(5.0).act(body, Act::SetLayers(2, 2)).until(6.0);
    crosses_at(&table, zone, &[0.0, 3.0, 4.0, 5.0]);
}

#[test]
fn a_rectangle_and_a_concave_polygon_are_crossed_on_time() {
    let mut table = Table::new(Space::new());
    let rect = table.add(Area::rect(dvec2(2.0, -1.0), dvec2(5.0, 1.0)));
    let cup = [(2, 1), (2, -3), (12, -3), (12, 1), (9, 1), (9, -2), (5, -2), (5, 1)];
    let cup = table.add(Area::polygon(cup.map(|(x, y)| ivec2(x, y).as_dvec2())));
    table.add(Shape::rect(1.0, 0.2).at(DVec2::ZERO).velocity(DVec2::X));
    crosses_at(table.until(20.0), rect, &[1.5, 5.5]);
    crosses_at(&table, cup, &[1.5, 5.5, 8.5, 12.5]);
}

#[test]
fn a_zone_rides_on_its_owners_body_and_is_empty_without_it() {
    let mut table = on(floor());
    let slider = Disc::new(dvec2(0.0, 0.1), 0.1).velocity(DVec2::X).material(Material::new(0.0, 0.0));
    let carrier = table.add(Thing { zone: Some(Zone::new(dvec2(0.0, 3.0), 1.0).riding()), ..slider.into() });
    table.add(Disc::new(dvec2(10.0, 3.1), 0.5).weightless());
    table.until(9.0).act(carrier, Act::Leave).until(10.0).act(carrier, Act::Enter).until(20.0);
    crosses_at(&table, carrier, &[8.5, 9.0, 10.0, 12.5]);
}

#[test]
fn a_sensor_reports_bodies_and_stops_nothing() {
    let mut table = Table::new(Space::new());
    let sensor = table.add(Shape::rect(2.0, 2.0).at(dvec2(10.0, 0.0)).velocity(-DVec2::X).sensor());
    let ball = table.add(Disc::new(DVec2::ZERO, 1.0).velocity(DVec2::X));
    assert_eq!(Space::of(&table.until(1.0).world).ray(dvec2(20.0, 0.0), DVec2::ZERO).unwrap().id, ball);
    crosses_at(table.until(9.0), sensor, &[4.0, 6.0]);
    assert_eq!((table.thing(ball).crossings.len(), table.space().contacts()), (2, 0));
}

#[test]
fn a_body_that_creeps_over_an_outline_far_away_does_not_hang_the_game() {
    let mut table = Table::new(Space::new());
    let zone = table.add(Zone::new(dvec2(1e6, 0.0), 1.0));
    table.add(Disc::new(dvec2(1e6 + 1.5, 0.0), 0.5).velocity(1e-10 * DVec2::X));
    assert_eq!(table.until(1000.0).thing(zone).crossings.len(), 2);
    assert!(table.work() < 1000, "{}", table.work());
}

#[test]
fn every_shape_is_in_a_fixed_or_riding_area_exactly_while_it_overlaps_it() {
    let mut crossings = 0;
    for seed in 0..seeds(20) {
        let mut random = Random::new(seed);
        let mut table =
            Table::new(Space::new().gravity(EARTH).wall(Wall::rect(DVec2::splat(-3.0), DVec2::splat(3.0))));
        let shapes = [Shape::disc(0.3), Shape::rect(0.5, 0.3), Shape::capsule(dvec2(0.3, 0.4), 0.2)];
        let mut piece = |number: usize| {
            let velocity = dvec2(random.draw(-6.0..6.0), random.draw(-6.0..6.0));
            shapes[number % 3]
                .at(dvec2(number as f64 - 2.0, 1.0))
                .velocity(velocity)
                .material(Material::new(0.8, 0.1))
        };
        let bodies = [0, 1, 2, 3].map(|number| table.add(piece(number)));
        let corners = [dvec2(-1.0, -0.5), dvec2(1.0, -0.5), dvec2(1.0, 0.5), dvec2(-1.0, 0.5)];
        let area = if seed % 2 == 0 { Area::polygon(corners) } else { Area::rect(corners[0], corners[2]) };
        let fixed = table.add(area.clone());
        let carrier = table.add(Thing { zone: Some(area.riding()), ..piece(4).into() });
        for look in 1..400 {
            table.until(0.01 * f64::from(look));
            for (zone, centre) in [(fixed, DVec2::ZERO), (carrier, table.at(carrier))] {
                for body in bodies {
                    let gap = Solid::new(table.body(body).shape(), table.at(body))
                        .gap(&Solid::new(Shape::rect(2.0, 1.0), centre));
                    let mut told = table.thing(zone).crossings.iter().filter(|&&(_, id, _)| id == body);
                    let is_inside = told.next_back().is_some_and(|&(_, _, came_in)| came_in);
                    assert!(
                        gap.abs() < 1e-6 || is_inside == (gap < 0.0),
                        "seed {seed}: a gap of {gap} at look {look}"
                    );
                }
            }
        }
        crossings += table.thing(fixed).crossings.len() + table.thing(carrier).crossings.len();
    }
    assert!(crossings > 300, "only {crossings} crossings");
}
