//! What holds in any scene, on random ones: every shape, masses from 1 to a million, tiles, corners and moving walls.

use desk_game::Random;
use desk_game::prelude::*;
use desk_game::space::Shape;

use super::oracle::{Segment, Solid, inner_radius, momentum, worst_overlap};
use crate::support::needs::seeds;
use crate::support::things::{EARTH, Table};

#[derive(Clone, Copy)]
struct Piece {
    shape: Shape,
    at: DVec2,
    velocity: DVec2,
    mass: f64,
    material: Material,
}

/// How a scene is laid out. None of this may change what happens in it.
#[derive(Clone, Copy, Debug, Default)]
struct View {
    shift: DVec2,
    is_mirrored: bool,
    carried: DVec2,
    is_tiled: bool,
}

impl View {
    fn turn(&self, vector: DVec2) -> DVec2 {
        if self.is_mirrored { vector.with_x(-vector.x) } else { vector }
    }
}

struct Scene {
    gravity: DVec2,
    /// The floor is first, and level.
    faces: Vec<Segment>,
    pieces: Vec<Piece>,
}

const HALF: f64 = 2.0;

impl Scene {
    /// A closed room with a ramp in one corner.
    fn room(random: &mut Random, pieces: usize) -> Self {
        let ramp = dvec2(random.draw(0.3..1.5), random.draw(0.2..1.5));
        let corners = [
            dvec2(-HALF, 0.0),
            dvec2(HALF - ramp.x, 0.0),
            dvec2(HALF, ramp.y),
            dvec2(HALF, 5.0),
            dvec2(-HALF, 5.0),
        ];
        let faces = (0..5).map(|number| [corners[number], corners[(number + 1) % 5]]).collect();
        let mut scene = Self { gravity: EARTH, faces, pieces: Vec::new() };
        scene.fill(random, pieces);
        scene
    }

    fn fill(&mut self, random: &mut Random, pieces: usize) {
        let is_mixed = random.draw(Chance(0.7));
        let largest = if pieces > 20 { 0.22 } else { 0.4 };
        let width = if pieces <= 5 { 0.8 } else { HALF };
        while self.pieces.len() < pieces {
            let radius = random.draw(0.1..largest);
            let shape = match random.draw(0..4) {
                0 => Shape::rect(2.0 * radius, 2.0 * random.draw(0.1..largest)),
                1 => Shape::capsule(DVec2::from_angle(random.draw(0.0..3.0)) * radius, radius),
                _ => Shape::disc(radius),
            };
            let at = dvec2(random.draw(-width..width), random.draw(0.0..4.9));
            let solid = Solid::new(shape, at);
            let [foot, top] = self.faces.get(1).copied().unwrap_or([DVec2::ZERO; 2]);
            let is_clear = (top - foot).perp_dot(at - foot) >= 0.0
                && self.faces.iter().all(|&face| solid.gap(&Solid::face(face)) > 0.01)
                && self.pieces.iter().all(|other| solid.gap(&Solid::new(other.shape, other.at)) > 0.01);
            if is_clear {
                self.pieces.push(Piece {
                    shape,
                    at,
                    velocity: dvec2(random.draw(-2.0..2.0), random.draw(-2.0..2.0)),
                    mass: if is_mixed { math::pow(10.0, random.draw(0.0..6.0)) } else { shape.area() },
                    material: Material::new(random.draw(-0.3..0.7_f64).max(0.0), random.draw(0.05..0.8)),
                });
            }
        }
    }

    /// `legs` move all the walls.
    fn lay_out(&self, view: View, legs: &[(DVec2, Duration)]) -> (Table, Vec<Id>) {
        let place = |point: DVec2| view.turn(point) + view.shift;
        let mut space = Space::new().gravity(self.gravity);
        for (number, &[start, end]) in self.faces.iter().enumerate() {
            let tiles = if view.is_tiled && number == 0 { 23 } else { 1 };
            for tile in 0..tiles {
                let [a, b] =
                    [tile, tile + 1].map(|joint| place(start.lerp(end, f64::from(joint) / f64::from(tiles))));
                space = space.wall(Wall::segment(a, b).patrol(legs.to_vec()));
            }
        }
        let mut table = Table::new(space);
        let mut ids = Vec::new();
        for piece in &self.pieces {
            let shape = match piece.shape.axis() {
                DVec2::ZERO => piece.shape,
                axis => Shape::capsule(view.turn(axis), piece.shape.rounding()),
            };
            let disc = shape.at(place(piece.at)).velocity(view.turn(piece.velocity) + view.carried);
            ids.push(table.add(disc.mass(piece.mass).material(piece.material)));
        }
        (table, ids)
    }

    fn energy(&self, table: &Table) -> f64 {
        let of_body =
            |body: &desk_game::space::Found| 0.5 * body.velocity.length_squared() - self.gravity.dot(body.at);
        table.bodies().iter().map(|body| table.body(body.id).mass() * of_body(body)).sum()
    }

    fn mass(&self) -> f64 {
        self.pieces.iter().map(|piece| piece.mass).sum()
    }
}

/// Most scenes are small, and every eighth is large enough to be covered.
fn size(seed: u64, random: &mut Random) -> usize {
    if seed % 8 == 7 { 45 } else { random.draw(2..13) }
}

#[test]
fn momentum_is_conserved_where_no_wall_acts() {
    let mut samples = 0;
    for seed in 0..seeds(40) {
        let mut random = Random::new(seed);
        let pieces = size(seed, &mut random);
        let gravity = if seed % 2 == 0 { EARTH } else { DVec2::ZERO };
        let mut scene = Scene { gravity, faces: Vec::new(), pieces: Vec::new() };
        scene.fill(&mut random, pieces);
        for piece in &mut scene.pieces {
            piece.velocity = 0.1 * piece.velocity + 2.0 * (dvec2(0.0, 2.5) - piece.at);
        }
        let (mut table, _) = scene.lay_out(View::default(), &[]);
        let start = momentum(table.until(0.0));
        for look in 1..=100 {
            let seconds = 0.013 * f64::from(look);
            let error = (momentum(table.until(seconds)) - start) / scene.mass() - gravity * seconds;
            assert!(error.length() < 1e-8, "seed {seed}: {error} at {seconds} s");
            assert!(worst_overlap(&table.world) < 0.01, "seed {seed}: overlap at {seconds} s");
        }
        samples += table.space().island_samples();
    }
    assert!(samples > 100, "only {samples} samples");
}

#[test]
fn in_a_still_room_energy_never_grows_nothing_overlaps_work_is_bounded_and_rest_is_free() {
    // In this one, a light disc bounces between a covered island and a heavy body that is not in it.
    let squeeze = 278;
    // In these, a body waits on top of a covered island while its true velocity is downward.
    let held_up = [199, 204, 215];
    for seed in (0..seeds(40)).chain([squeeze]).chain(held_up) {
        let mut random = Random::new(seed);
        let pieces = size(seed, &mut random);
        let scene = Scene::room(&mut random, pieces);
        let (mut table, _) = scene.lay_out(View { is_tiled: seed % 2 == 0, ..View::default() }, &[]);
        // The least speed of parting, for the largest piece, can add this much.
        let allowance = 0.5 * scene.mass() * 0.1 * 0.1;
        let mut least = scene.energy(table.until(0.0));
        for look in 1..=300 {
            let seconds = 0.011 * f64::from(look);
            let energy = scene.energy(table.until(seconds));
            assert!(energy < least + allowance, "seed {seed}: {least} grew to {energy} at {seconds} s");
            least = least.min(energy);
            let overlap = worst_overlap(&table.world);
            assert!(overlap < 0.01, "seed {seed}: an overlap of {overlap} at {seconds} s");
        }
        table.until(30.0);
        assert!(
            table.bodies().iter().all(|body| body.is_resting && body.at.x.abs() < HALF && body.at.y > 0.0),
            "seed {seed}"
        );
        assert_eq!((table.world.next_deadline(), table.space().pins()), (None, 0), "seed {seed}");
        assert!(table.work() < 2000 * pieces as u64, "seed {seed}: {} for {pieces}", table.work());
    }
}

#[test]
fn a_shaken_room_loses_nothing_and_crushes_nothing() {
    for seed in 0..seeds(24) {
        let mut random = Random::new(seed);
        let pieces = size(seed, &mut random);
        let scene = Scene::room(&mut random, pieces);
        let mut leg = |_| {
            (
                dvec2(random.draw(-1.0..1.0), random.draw(-1.0..1.0)),
                Duration::from_millis(random.draw(300..900)),
            )
        };
        let (mut table, _) =
            scene.lay_out(View { is_tiled: seed % 2 == 0, ..View::default() }, &[0, 1, 2].map(&mut leg));
        for look in 1..=300 {
            let overlap = worst_overlap(&table.until(0.011 * f64::from(look)).world);
            assert!(overlap < 0.01, "seed {seed}: an overlap of {overlap} at look {look}");
        }
        let offset = Space::of(&table.world).walls().next().unwrap().offset;
        let is_inside = |at: DVec2| at.x.abs() < HALF && (0.0..5.0).contains(&at.y);
        assert!(table.bodies().iter().all(|body| is_inside(body.at - offset)), "seed {seed}");
        assert_eq!(table.space().pins(), 0, "seed {seed}");
    }
}

#[test]
fn a_small_scene_is_the_same_shifted_mirrored_carried_or_tiled() {
    let views = [
        View { shift: dvec2(1234.5, -678.9), ..View::default() },
        View { is_mirrored: true, ..View::default() },
        View { carried: dvec2(3.0, -2.0), ..View::default() },
        View { is_tiled: true, ..View::default() },
    ];
    let mut samples = 0;
    let mut faults = Vec::new();
    // In each of these, rounding or an order could tip one of the solver's decisions.
    let delicate: [&[u64]; _] = [
        // Friction is about to jam, or allows several answers.
        &[110, 782, 1535, 1647, 1656, 1818, 1863, 2132, 2322, 2385, 2483, 2524, 8579, 10545],
        // A contact bears no load.
        &[354, 785, 1723],
        // One box comes down exactly on another's corner.
        &[989],
        // A member of a covered island leaves its box in one view only.
        &[1116],
        // A struck body touches several things.
        &[628, 1264, 2765],
    ];
    for seed in (0..seeds(100)).chain(delicate.concat()) {
        let mut random = Random::new(seed);
        let pieces = random.draw(2..=5);
        let scene = Scene::room(&mut random, pieces);
        let (mut plain, ids) = scene.lay_out(View::default(), &[]);
        samples += plain.until(2.0).space().island_samples();
        for view in views {
            let legs = [(view.carried * 8.0, Duration::from_secs(8))];
            let (mut other, _) = scene.lay_out(view, &legs);
            other.until(2.0);
            for (&id, piece) in ids.iter().zip(&scene.pieces) {
                let error = view.turn(other.at(id) - view.shift - 2.0 * view.carried).distance(plain.at(id));
                if error >= 0.01 * inner_radius(piece.shape) {
                    faults.push(format!("seed {seed}: off by {error} in {view:?}"));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(samples > 1000, "only {samples} samples");
}
