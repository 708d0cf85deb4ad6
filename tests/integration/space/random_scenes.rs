//! The space on random scenes, against a checker that looks at every pair many times a millisecond.

use desk_examples::billiards::pile_discs;
use desk_game::Random;
use desk_game::prelude::*;
use desk_game::space::{Found, FoundWall};

use crate::support::things::{Act, EARTH, Table};

/// Rounding to a nanosecond moves a contact by less than this.
const SLOP: f64 = 1e-6;

fn faces(world: &World) -> Vec<(Id, [DVec2; 2])> {
    let walls = Space::of(world).walls();
    walls
        .flat_map(|FoundWall { id, wall, offset, .. }| {
            wall.points().windows(2).map(move |ends| (id, [ends[0] + offset, ends[1] + offset]))
        })
        .collect()
}

fn nearest(point: DVec2, [a, b]: [DVec2; 2]) -> DVec2 {
    a.lerp(b, ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0))
}

/// The least gap between a disc and anything else.
fn clearance(body: &Found, bodies: &[Found], faces: &[(Id, [DVec2; 2])]) -> f64 {
    let others = bodies
        .iter()
        .filter(|other| other.id != body.id)
        .map(|other| other.at.distance(body.at) - other.radius);
    others
        .chain(faces.iter().map(|(_, face)| nearest(body.at, *face).distance(body.at)))
        .fold(f64::INFINITY, f64::min)
        - body.radius
}

fn check_queries(world: &World, bodies: &[Found], faces: &[(Id, [DVec2; 2])], [from, to]: [DVec2; 2]) {
    let (space, edge) = (Space::of(world), |body: &Found| (body.at.distance(from) - body.radius).max(0.0));
    let mut sorted = bodies.to_vec();
    sorted.sort_by(|a, b| edge(a).total_cmp(&edge(b)));
    assert!(
        space
            .within(from, 1.5)
            .iter()
            .map(|body| body.id)
            .eq(sorted.iter().filter(|body| edge(body) <= 1.5).map(|body| body.id))
    );
    assert_eq!(
        space.nearest(from, |body| body.radius > 0.1).map(|body| body.id),
        sorted.iter().find(|body| body.radius > 0.1).map(|body| body.id)
    );
    sorted.retain(|body| edge(body) > 0.0);
    let crosses = |end: DVec2| {
        let straddles =
            |[a, b]: [DVec2; 2], [c, d]: [DVec2; 2]| (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0;
        sorted.iter().any(|body| nearest(body.at, [from, end]).distance(body.at) < body.radius)
            || faces.iter().any(|(_, face)| straddles(*face, [from, end]) && straddles([from, end], *face))
    };
    let (hit, way) = (space.ray(from, to), (to - from).normalize() * SLOP);
    assert!(hit.map_or(!crosses(to), |hit| !crosses(hit.point - way)
        && crosses(hit.point + way)
        && hit.normal.dot(way) < 0.0));
}

/// Returns the count of contacts.
fn check_scene(seed: u64) -> u64 {
    let mut random = Random::new(seed);
    let (origin, start) = if seed.is_multiple_of(3) {
        (DVec2::splat(1e6), Time::from_secs(400 * 86_400))
    } else {
        (DVec2::ZERO, Time::ZERO)
    };
    let (is_exact, gravity) = (seed % 4 == 1, if seed.is_multiple_of(5) { DVec2::ZERO } else { EARTH });
    let space = Space::new().gravity(gravity).wall(Wall::rect(origin - 3.0, origin + 3.0));
    let mut table = Table::starting(if is_exact { space.exact(1000) } else { space }, start);
    let point =
        |random: &mut Random, reach: f64| dvec2(random.draw(-reach..reach), random.draw(-reach..reach));
    let lines: Vec<_> = (0..3).map(|_| [(); 2].map(|()| origin + point(&mut random, 2.9))).collect();
    let mut things: Vec<_> = lines.iter().map(|ends| table.add(Wall::chain(*ends))).collect();
    let (centre, mut placed) = (origin + point(&mut random, 2.0), Vec::<(DVec2, f64)>::new());
    let zone = table.add(Zone::new(centre, 1.0));
    for _ in 0..18 {
        let (radius, at) = (math::pow(10.0, random.draw(-1.6..-0.2)), origin + point(&mut random, 2.3));
        if placed.iter().all(|other| other.0.distance(at) > other.1 + radius)
            && lines.iter().all(|line| nearest(at, *line).distance(at) > radius)
        {
            let material = if is_exact {
                Material::ELASTIC
            } else {
                Material::new(random.draw(0.0..1.0), random.draw(0.0..0.8))
            };
            let speed = math::pow(10.0, random.draw(-1.0..1.5));
            things.push(
                table.add(Disc::new(at, radius).velocity(point(&mut random, speed)).material(material)),
            );
            placed.push((at, radius));
        }
    }
    while table.0.now() < start + Duration::from_secs(3) {
        // No disc can cross anything between two looks.
        let quickest = Space::of(&table.0)
            .bodies()
            .map(|body| body.velocity.length() / body.radius)
            .fold(1000.0, f64::max);
        let (look, before) = (table.0.now() + Duration::from_secs_f64(0.5 / quickest), table.0.now());
        let next = table.0.next_deadline().map_or(look, |next| next.min(look));
        table.0.advance_to(next).unwrap();
        let (bodies, faces): (Vec<_>, _) = (Space::of(&table.0).bodies().collect(), faces(&table.0));
        for body in &bodies {
            let gap = clearance(body, &bodies, &faces);
            assert!(
                gap > -SLOP && (body.at - origin).abs().max_element() < 3.0,
                "seed {seed}: {body:?} overlaps by {gap} at {next}"
            );
            let thing = table.thing(body.id);
            for (_, contact) in thing.contacts.iter().rev().take_while(|(time, _)| *time > before) {
                assert!(
                    (contact.point.distance(body.at) - body.radius).abs() < SLOP,
                    "seed {seed}: {contact:?} is no contact"
                );
                assert!(contact.speed() > -1e-4, "seed {seed}: {contact:?} is a repeat");
            }
            let (depth, is_inside) = (
                1.0 + body.radius - body.at.distance(centre),
                thing.crossings.last().is_some_and(|last| last.2),
            );
            assert!(
                depth.abs() < SLOP || is_inside == (depth > 0.0),
                "seed {seed}: {body:?} and the zone at {next}"
            );
        }
        if random.draw(Chance(0.002)) {
            check_queries(&table.0, &bodies, &faces, [(); 2].map(|()| origin + point(&mut random, 4.0)));
            let (target, free) = (things[random.draw(0..things.len())], origin + point(&mut random, 2.3));
            let fits = bodies.iter().all(|other| other.at.distance(free) > 1.3)
                && faces.iter().all(|face| nearest(free, face.1).distance(free) > 0.7);
            let act = match random.draw(0..4) {
                0 => Act::Push(point(&mut random, 9.0)),
                1 => Act::Accelerate(point(&mut random, 15.0)),
                2 if fits => Act::Place(free),
                2 => continue,
                _ => Act::Despawn,
            };
            table.act(target, act);
        }
    }
    let told = things.iter().filter(|&&id| table.0.exists(id)).map(|&id| (id, table.thing(id)));
    for (id, thing) in told.filter(|(_, thing)| thing.body.is_some()) {
        assert!(
            table.thing(zone).crossings.iter().filter(|crossing| crossing.1 == id).eq(&thing.crossings),
            "seed {seed}"
        );
        for (time, contact) in thing
            .contacts
            .iter()
            .filter(|(_, contact)| things.contains(&contact.other) && table.0.exists(contact.other))
        {
            let theirs = &table.thing(contact.other).contacts;
            let same = theirs[theirs.partition_point(|other| other.0 < *time)..]
                .iter()
                .take_while(|other| other.0 == *time);
            assert!(
                same.into_iter().any(|(_, other)| other.other == id && other.normal == -contact.normal),
                "seed {seed}"
            );
        }
    }
    table.space().contacts()
}

#[test]
fn nothing_tunnels_overlaps_or_is_told_wrongly_near_or_far_early_or_late() {
    let seeds = crate::support::needs::seeds(60);
    assert!((0..seeds).map(check_scene).sum::<u64>() > 100 * seeds);
}

#[test]
fn a_crowd_that_steers_at_once_is_planned_alike_on_any_threads_and_never_overlaps() {
    let digests = [1, 7].map(|threads| {
        let mut table = Table(
            World::builder()
                .kind::<Space>()
                .kind::<crate::support::things::Thing>()
                .threads(threads)
                .build()
                .unwrap(),
        );
        let (side, discs) = desk_examples::billiards::gas_discs(900, 0.4, 5.0, 1);
        table.0.spawn(Space::new().wall(Wall::rect(DVec2::ZERO, DVec2::splat(side)))).unwrap();
        discs.into_iter().for_each(|(at, velocity)| _ = table.add(Disc::new(at, 0.5).velocity(velocity)));
        for turn in 1..40 {
            table.0.door().broadcast(table.0.now(), Act::Push(3.0 * DVec2::from_angle(turn.into())));
            table.until(0.05 * f64::from(turn));
            let (bodies, faces): (Vec<_>, _) = (Space::of(&table.0).bodies().collect(), faces(&table.0));
            assert!(bodies.iter().all(|body| clearance(body, &bodies, &faces) > -SLOP));
        }
        assert!(table.space().contacts() > 5000);
        table.0.digest()
    });
    assert_eq!(digests[0], digests[1]);
}

#[test]
fn piles_fall_asleep_with_nothing_floating_and_settle_again_when_struck_or_dug_out() {
    for discs in [200, 1000] {
        let (width, places) = pile_discs(discs, discs.into());
        let mut table =
            Table::new(Space::new().gravity(EARTH).wall(Wall::rect(DVec2::ZERO, dvec2(width, 40.0))));
        let ids: Vec<_> = places.into_iter().map(|at| table.add(Disc::new(at, 0.1))).collect();
        let settle = |table: &mut Table, seconds| {
            let before = table.space().contacts();
            assert!(
                table.until(seconds).0.next_deadline().is_none() && table.space().contacts() > before + 50,
                "{discs} at {seconds} s"
            );
            let (bodies, faces): (Vec<_>, _) = (Space::of(&table.0).bodies().collect(), faces(&table.0));
            for body in &bodies {
                let below: Vec<_> = bodies.iter().filter(|other| other.at.y < body.at.y).copied().collect();
                assert!(
                    body.is_resting
                        && clearance(body, &bodies, &faces) > -SLOP
                        && clearance(body, &below, &faces[..1]) < 0.01,
                    "{body:?}"
                );
            }
        };
        settle(&mut table, 8.0);
        table.add(Disc::new(dvec2(width / 2.0, 20.0), 0.3).velocity(dvec2(1.0, -20.0)));
        settle(&mut table, 16.0);
        ids.iter().take(discs as usize / 5).for_each(|&id| _ = table.act(id, Act::Despawn));
        settle(&mut table, 24.0);
    }
}
