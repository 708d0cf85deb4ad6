//! Discs that are pushed about at random, against a checker that looks at every pair many times a millisecond.

use desk_all_examples::billiards::{gas_discs, pile_discs};
use desk_game::prelude::*;
use desk_game::space::Found;
use desk_game::{Digest, Random};

use super::oracle::{Segment, faces, nearest, on, worst_overlap, worst_overlap_until};
use crate::support::needs::seeds;
use crate::support::things::{Act, EARTH, Table};

/// Rounding to a nanosecond moves a contact by less than this.
const SLOP: f64 = 1e-6;

fn point(random: &mut Random, reach: f64) -> DVec2 {
    dvec2(random.draw(-reach..reach), random.draw(-reach..reach))
}

/// The least gap between a disc and anything else.
fn clearance(body: &Found, bodies: &[Found], faces: &[Segment]) -> f64 {
    let others = bodies.iter().filter(|other| other.id != body.id);
    let to_discs = others.map(|other| other.at.distance(body.at) - other.radius);
    let to_faces = faces.iter().map(|&face| nearest(body.at, face).distance(body.at));
    to_discs.chain(to_faces).fold(f64::INFINITY, f64::min) - body.radius
}

fn check_queries(world: &World, from: DVec2, to: DVec2) {
    let space = Space::of(world);
    let to_edge = |body: &Found| (body.at.distance(from) - body.radius).max(0.0);
    let mut sorted: Vec<_> = space.bodies().collect();
    sorted.sort_by(|a, b| to_edge(a).total_cmp(&to_edge(b)).then(a.id.cmp(&b.id)));

    let expected = sorted.iter().filter(|body| to_edge(body) <= 1.5).map(|body| body.id);
    assert!(space.within(from, 1.5).iter().map(|body| body.id).eq(expected));
    let expected = sorted.iter().find(|body| body.radius > 0.1).map(|body| body.id);
    assert_eq!(space.nearest(from, |body| body.radius > 0.1).map(|body| body.id), expected);

    sorted.retain(|body| to_edge(body) > 0.0);
    let straddles =
        |[a, b]: Segment, [c, d]: Segment| (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0;
    let is_blocked = |end: DVec2| {
        sorted.iter().any(|body| nearest(body.at, [from, end]).distance(body.at) < body.radius)
            || faces(world).iter().any(|&face| straddles(face, [from, end]) && straddles([from, end], face))
    };
    let step = (to - from).normalize() * SLOP;
    match space.ray(from, to) {
        Some(hit) => assert!(
            !is_blocked(hit.point - step) && is_blocked(hit.point + step) && hit.normal.dot(step) < 0.0
        ),
        None => assert!(!is_blocked(to)),
    }
}

/// A box with three loose walls, a zone and some discs.
struct Scene {
    seed: u64,
    random: Random,
    table: Table,
    origin: DVec2,
    /// The loose walls and the discs.
    things: Vec<Id>,
    zone: Id,
    zone_centre: DVec2,
}

impl Scene {
    fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let is_far_and_late = seed.is_multiple_of(3);
        let origin = DVec2::splat(if is_far_and_late { 1e6 } else { 0.0 });
        let start = Time::from_secs(if is_far_and_late { 400 * 86_400 } else { 0 });
        let is_exact = seed % 4 == 1;
        let gravity = if seed.is_multiple_of(5) { DVec2::ZERO } else { EARTH };
        let space = Space::new().gravity(gravity).wall(Wall::rect(origin - 3.0, origin + 3.0));
        let mut table =
            Table::built(if is_exact { space.exact(1000) } else { space }, World::builder().start(start));

        let lines: Vec<_> = (0..3).map(|_| [(); 2].map(|()| origin + point(&mut random, 2.9))).collect();
        let mut things: Vec<_> = lines.iter().map(|ends| table.add(Wall::chain(*ends))).collect();
        let zone_centre = origin + point(&mut random, 2.0);
        let zone = table.add(Zone::new(zone_centre, 1.0));
        let mut placed: Vec<(DVec2, f64)> = Vec::new();
        for _ in 0..18 {
            let radius = math::pow(10.0, random.draw(-1.6..-0.2));
            let at = origin + point(&mut random, 2.3);
            let fits = placed.iter().all(|(other, its_radius)| other.distance(at) > its_radius + radius)
                && lines.iter().all(|line| nearest(at, *line).distance(at) > radius);
            if !fits {
                continue;
            }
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
        Self { seed, random, table, origin, things, zone, zone_centre }
    }

    /// Goes to the next event, but never so far that a disc could cross anything unseen.
    fn advance(&mut self) {
        let world = &mut self.table.world;
        let radii_a_second =
            Space::of(world).bodies().map(|body| body.velocity.length() / body.radius).fold(1000.0, f64::max);
        let look = world.now() + Duration::from_secs_f64(0.5 / radii_a_second);
        let next = world.next_deadline().map_or(look, |next| next.min(look));
        world.advance_to(next).unwrap();
    }

    /// Checks the world, and the contacts that were told after the time `before`, when there had been `samples`.
    /// Gives how many of those were told at a gap of more than 1% of a radius.
    fn check(&self, before: Time, samples: u64) -> u64 {
        let Self { seed, table, .. } = self;
        let now = table.world.now();
        let is_sample = table.space().island_samples() > samples;
        let bodies = table.bodies();
        let faces = faces(&table.world);
        let mut early = 0;
        for body in &bodies {
            let gap = clearance(body, &bodies, &faces);
            assert!(gap > -SLOP, "seed {seed}: {body:?} overlaps by {gap} at {now}");
            assert!(
                (body.at - self.origin).abs().max_element() < 3.0,
                "seed {seed}: {body:?} is out at {now}"
            );
            let thing = table.thing(body.id);
            for (_, contact) in thing.contacts.iter().rev().take_while(|(time, _)| *time > before) {
                let gap = contact.point.distance(body.at) - body.radius;
                assert!(gap > -SLOP, "seed {seed}: {contact:?} is late");
                // A sample also tells of pairs that nearly touch, or were parting, if it makes them push on each other.
                assert!(gap < SLOP || is_sample, "seed {seed}: {contact:?} is no contact");
                assert!(contact.speed() > -1e-4 || is_sample, "seed {seed}: {contact:?} is a repeat");
                early += u64::from(gap > 0.01 * body.radius);
            }
            let depth = 1.0 + body.radius - body.at.distance(self.zone_centre);
            let is_inside = thing.crossings.last().is_some_and(|&(_, _, came_in)| came_in);
            assert!(
                depth.abs() < SLOP || is_inside == (depth > 0.0),
                "seed {seed}: {body:?} and the zone at {now}"
            );
        }
        early
    }

    fn disturb(&mut self) {
        let Self { random, table, origin, things, .. } = self;
        check_queries(&table.world, *origin + point(random, 4.0), *origin + point(random, 4.0));
        let target = things[random.draw(0..things.len())];
        let free = *origin + point(random, 2.3);
        let fits = table.bodies().iter().all(|other| other.at.distance(free) > 1.3)
            && faces(&table.world).iter().all(|&face| nearest(free, face).distance(free) > 0.7);
        let act = match random.draw(0..4) {
            0 => Act::Push(point(random, 9.0)),
            1 => Act::Accelerate(point(random, 15.0)),
            2 if fits => Act::Place(free),
            2 => return,
            _ => Act::Despawn,
        };
        table.act(target, act);
    }

    /// Runs and checks it for three seconds. Gives how many contacts were told early.
    fn play(&mut self) -> u64 {
        let mut early = 0;
        let end = self.table.world.now() + Duration::from_secs(3);
        while self.table.world.now() < end {
            let before = self.table.world.now();
            let samples = self.table.space().island_samples();
            self.advance();
            early += self.check(before, samples);
            if self.random.draw(Chance(0.002)) {
                self.disturb();
            }
        }
        self.check_that_both_sides_were_told();
        early
    }

    fn check_that_both_sides_were_told(&self) {
        let Self { seed, table, things, .. } = self;
        let remains = |id: &Id| things.contains(id) && table.world.exists(*id);
        for &id in things.iter().filter(|id| remains(id) && table.thing(**id).body.is_some()) {
            let thing = table.thing(id);
            let zones_side = table.thing(self.zone).crossings.iter().filter(|&&(_, body, _)| body == id);
            assert!(zones_side.eq(&thing.crossings), "seed {seed}");
            for (time, contact) in thing.contacts.iter().filter(|(_, contact)| remains(&contact.other)) {
                let theirs = &table.thing(contact.other).contacts;
                let first = theirs.partition_point(|(its_time, _)| its_time < time);
                let mut same_time = theirs[first..].iter().take_while(|(its_time, _)| its_time == time);
                assert!(
                    same_time.any(|(_, other)| other.other == id && other.normal == -contact.normal),
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn nothing_tunnels_overlaps_or_is_told_wrongly_near_or_far_early_or_late() {
    let mut contacts = 0;
    let mut early = 0;
    for seed in 0..seeds(60) {
        let mut scene = Scene::new(seed);
        early += scene.play();
        contacts += scene.table.space().contacts();
    }
    assert!(contacts > 100 * seeds(60));
    // Only an island that rattles is solved ahead of time.
    assert!(early <= contacts / 500, "{early} of {contacts} contacts were told early");
}

#[test]
fn a_weightless_disc_that_squeezes_a_small_one_against_a_wall_comes_to_rest_with_little_work() {
    let mut scene = Scene::new(210);
    scene.play();
    let space = scene.table.space();
    assert_eq!(space.pins(), 0);
    assert!(space.island_samples() < 400, "{} samples", space.island_samples());
}

#[test]
fn things_that_are_truly_parting_are_told_nothing_between_two_samples() {
    for seed in [738, 1908, 1991, 2026] {
        Scene::new(seed).play();
    }
}

/// Gives the digest of a crowd that has been pushed about, and has never overlapped by the share `most_overlap`.
fn steer_crowd(space: Space, material: Material, threads: usize, most_overlap: f64) -> Digest {
    let (side, discs) = gas_discs(900, 0.4, 5.0, 1);
    let space = space.wall(Wall::rect(DVec2::ZERO, DVec2::splat(side)));
    let mut table = Table::built(space, World::builder().threads(threads));
    for (at, velocity) in discs {
        table.add(Disc::new(at, 0.5).velocity(velocity).material(material));
    }
    for turn in 1..40 {
        table.world.door().broadcast(table.world.now(), Act::Push(3.0 * DVec2::from_angle(turn.into())));
        let overlap = worst_overlap(&table.until(0.05 * f64::from(turn)).world);
        assert!(overlap < most_overlap, "an overlap of {overlap} in turn {turn}");
    }
    assert!(table.space().contacts() > 5000);
    table.world.digest()
}

#[test]
fn a_crowd_that_steers_at_once_is_planned_alike_on_any_threads_and_hardly_overlaps() {
    let [one, seven] =
        [1, 7].map(|threads| steer_crowd(Space::new(), Material::new(0.4, 0.4), threads, 0.01));
    assert_eq!(one, seven);
}

#[test]
fn a_crowd_that_only_bounces_never_overlaps() {
    for space in [Space::new(), Space::new().exact(1000)] {
        steer_crowd(space, Material::ELASTIC, 2, SLOP);
    }
}

/// Runs a pile to the time `end`, by which it must have moved, and have come to rest with nothing floating.
fn settle(table: &mut Table, end: f64) {
    let contacts = table.space().contacts();
    let overlap = worst_overlap_until(table, end, 0.107);
    assert!(overlap < 0.01, "an overlap of {overlap} before {end} s");
    assert!(table.world.next_deadline().is_none() && table.space().contacts() > contacts + 50, "at {end} s");
    for body in table.bodies() {
        let near = Space::of(&table.world).within(body.at, 1.05 * body.radius);
        let is_held_up = body.at.y < 1.05 * body.radius || near.iter().any(|other| other.at.y < body.at.y);
        assert!(body.is_resting && is_held_up, "{body:?} at {end} s");
    }
}

#[test]
fn piles_fall_asleep_with_nothing_floating_and_settle_again_when_struck_or_dug_out() {
    for discs in [200, 1000] {
        let (width, places) = pile_discs(discs, discs.into());
        let mut table = on(Wall::rect(DVec2::ZERO, dvec2(width, 40.0)));
        let ids: Vec<_> = places.into_iter().map(|at| table.add(Disc::new(at, 0.1))).collect();
        settle(&mut table, 8.0);
        table.add(Disc::new(dvec2(width / 2.0, 20.0), 0.3).velocity(dvec2(1.0, -20.0)));
        settle(&mut table, 16.0);
        for &id in &ids[..discs as usize / 5] {
            table.act(id, Act::Despawn);
        }
        settle(&mut table, 24.0);
    }
}
