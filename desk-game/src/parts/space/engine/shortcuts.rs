//! The switch for the shortcuts in `crowd`, `giants` and `island/large`, and the tests that compare each with the
//! plain search for which it stands.

/// None of this is saved, and only tests turn the shortcuts off.
#[derive(Clone, Copy, Default)]
pub struct Shortcuts {
    pub are_off: bool,
    /// How often each has been taken.
    pub crowds: u64,
    pub giants: u64,
    pub large_islands: u64,
}

#[cfg(test)]
pub(super) mod tests {
    use std::time::Duration;

    use desk_core::{Context, Kind, Object, Random, Rate, Time, World, WorldBuilder};
    use glam::{DVec2, dvec2};
    use serde::{Deserialize, Serialize};

    use super::Shortcuts;
    use crate::parts::space::engine::Engine;
    use crate::parts::space::{Body, Disc, Material, Shape, Space, Wall, Zone};

    /// Twenty times a second it may be pushed about, or go.
    #[derive(Clone, Serialize, Deserialize)]
    pub struct Piece {
        body: Body,
        zone: Option<Zone>,
        /// The greatest change of speed in one push.
        unrest: f64,
    }

    impl Piece {
        pub fn new(disc: Disc, unrest: f64) -> Self {
            Self { body: Body::new(disc), zone: None, unrest }
        }

        fn stir(&mut self, _: Duration, cx: &mut Context<Self>) {
            if self.unrest == 0.0 {
                return;
            }
            let change = self.unrest * dvec2(cx.random(-1.0..1.0), cx.random(-1.0..1.0));
            self.body.push(change * self.body.mass(), cx);
            if cx.random(0..500) == 0 {
                cx.despawn();
            }
        }
    }

    impl Object for Piece {
        fn define(kind: &mut Kind<Self>) {
            kind.rate(Rate::hz(20)).on_sample(Self::stir);
        }

        fn spawned(&mut self, cx: &mut Context<Self>) {
            self.body.enter(cx);
            if let Some(zone) = self.zone {
                zone.enter(cx);
            }
        }
    }

    pub struct Scene {
        pub space: Space,
        pub pieces: Vec<Piece>,
    }

    fn kinds(threads: usize) -> WorldBuilder {
        World::builder().threads(threads).kind::<Space>().kind::<Piece>()
    }

    pub fn engine(world: &World) -> &Engine {
        &world.single::<Space>().unwrap().engine
    }

    impl Scene {
        pub fn start(&self, has_shortcuts: bool) -> World {
            let mut space = self.space.clone();
            space.engine.shortcuts.are_off = !has_shortcuts;
            let mut world = kinds(1).build().unwrap();
            world.spawn(space).unwrap();
            world.spawn_all(self.pieces.clone()).unwrap();
            world
        }

        /// Checks that a run with shortcuts has the same digest as `twin` every so often, and so has one that is saved and
        /// loaded each time. A digest covers every lease and plan. Gives the shortcuts that the first run took.
        pub fn goes_as(&self, mut twin: World, milliseconds: u64, seed: u64) -> Shortcuts {
            let mut random = Random::new(seed);
            let mut whole = self.start(true);
            let mut cut = self.start(true);
            while twin.now() < Time::from_millis(milliseconds) {
                // Half of the stops are at a push, and a few steps then lead into the middle of that instant.
                let stop = Time::from_millis(25 * (twin.now().as_nanos() / 25_000_000 + random.draw(2..8)));
                let steps = random.draw(0..5);
                for world in [&mut twin, &mut whole, &mut cut] {
                    world.advance_to(Time::from_nanos(stop.as_nanos() - 1)).unwrap();
                    for _ in 0..steps {
                        world.step().unwrap();
                    }
                }
                assert_eq!(whole.digest(), twin.digest(), "seed {seed}, at {stop}");
                assert_eq!(cut.digest(), twin.digest(), "seed {seed}, at {stop}, after a load");
                cut = kinds(random.draw(1..4)).load(&cut.save().unwrap()).unwrap();
            }
            engine(&whole).shortcuts
        }
    }

    pub fn any_shape(number: u32, radius: f64) -> Shape {
        match number % 7 {
            0 => Shape::rect(1.6 * radius, 1.2 * radius),
            1 => Shape::capsule(DVec2::splat(0.5 * radius), 0.6 * radius),
            _ => Shape::disc(radius),
        }
    }

    /// Most steer. Some coast or stand, some pass through each other, and a few are very fast or carry a zone.
    fn crowd(seed: u64) -> Scene {
        let mut random = Random::new(seed);
        let space = Space::new().wall(Wall::rect(DVec2::ZERO, DVec2::splat(42.0)));
        let legs = [dvec2(0.0, 0.2), DVec2::ZERO].map(|offset| (offset, Duration::from_millis(170)));
        let space = space.wall(Wall::segment(dvec2(6.0, 21.0), dvec2(30.0, 21.0)).patrol(legs));
        let piece = |number: u32| {
            let at = 1.5 * dvec2(f64::from(number % 28), f64::from(number / 28)) + 0.75;
            let speed = match number % 50 {
                7 => 60.0,
                10 | 20 => 0.0,
                _ => 4.0,
            };
            let velocity = speed * dvec2(random.draw(-1.0..1.0), random.draw(-1.0..1.0));
            let disc = any_shape(number, random.draw(0.3..0.5)).at(at).velocity(velocity);
            let disc = if number.is_multiple_of(11) { disc.layers(2, !2) } else { disc };
            let unrest = if number.is_multiple_of(10) { 0.0 } else { 1.0 };
            let zone = number.is_multiple_of(200).then(|| Zone::new(at, 3.0));
            Piece { zone, ..Piece::new(disc.material(Material::ELASTIC), unrest) }
        };
        let pieces = (0..28 * 28).map(piece).collect();
        Scene { space: if seed.is_multiple_of(2) { space.exact(1000) } else { space }, pieces }
    }

    #[test]
    fn a_swept_crowd_gets_the_very_plans_of_a_search_for_each_body() {
        for seed in 0..2 {
            let scene = crowd(seed);
            let taken = scene.goes_as(scene.start(false), 800, seed);
            assert!(taken.crowds >= 10, "seed {seed}: {} sweeps", taken.crowds);
        }
    }

    /// Small bodies fall on a giant from all sides. A few of them steer, and one is heavy enough to knock it off its path.
    fn bombardment(seed: u64) -> Scene {
        let mut random = Random::new(seed);
        let giant = if seed % 3 == 2 { Shape::capsule(dvec2(0.2, 0.1), 30.0) } else { Shape::disc(30.0) };
        let drift = if seed.is_multiple_of(2) { DVec2::ZERO } else { dvec2(0.3, -0.2) };
        let giant = giant.at(DVec2::ZERO).mass(1e7).velocity(drift).material(Material::ELASTIC);
        let mut pieces = vec![Piece::new(giant, 0.0)];
        for number in 0..450 {
            let outward = DVec2::from_angle(std::f64::consts::TAU * f64::from(number) / 450.0);
            let disc = any_shape(number, 0.1).at(outward * random.draw(30.3..32.0));
            let disc = disc.velocity(drift - 3.0 * outward).acceleration(-9.0 * outward);
            let disc = disc.mass(if number == 77 { 1e5 } else { 1.0 }).material(Material::ELASTIC);
            pieces.push(Piece::new(disc, if number.is_multiple_of(5) { 1.0 } else { 0.0 }));
        }
        let near_miss = Wall::segment(dvec2(30.5, -0.1), dvec2(30.5, 0.1));
        Scene { space: Space::new().exact(1000).wall(near_miss), pieces }
    }

    #[test]
    fn a_giant_gets_the_very_plans_of_the_whole_search() {
        for seed in 0..4 {
            let scene = bombardment(seed);
            let taken = scene.goes_as(scene.start(false), 1200, seed);
            assert!(taken.giants >= 300, "seed {seed}: {} plans", taken.giants);
        }
    }
}
