//! A rapier world as an object.

mod yard;

use std::path::Path;

use desk_game::prelude::*;
use desk_game::rigid::rapier2d::prelude::{
    ColliderBuilder, IVector, PhysicsWorld, Pose, RevoluteJointBuilder, RigidBodyBuilder, SharedShape, Vector,
};
use desk_game::rigid::{Order, Rigid};
use desk_game::{Journal, Random, Save};
use yard::{Command, Crate, builder, floor, places, stack_and_hinge};

use crate::needs;

fn at(millis: u64) -> Time {
    Time::from_millis(millis)
}

/// Each touch that a crate has heard of: with whom, and whether it began.
fn touches(world: &World, id: Id) -> Vec<(Id, bool)> {
    world.get::<Crate>(id).unwrap().touches.iter().map(|touch| (touch.other, touch.began)).collect()
}

fn reloaded(world: &mut World) -> World {
    let bytes = world.save().unwrap().to_bytes().unwrap();
    builder().load(&Save::from_bytes(&bytes).unwrap()).unwrap()
}

fn assert_near(found: &[[f32; 2]], expected: &[[f32; 2]], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (found_at, expected_at) in found.iter().zip(expected) {
        let distance = Vector::from(*found_at).distance(Vector::from(*expected_at));
        assert!(distance <= tolerance, "{found:?} is not {expected:?}");
    }
}

#[test]
fn a_stack_settles_stops_being_sampled_and_wakes_when_a_crate_goes() {
    for going in [Command::Despawn, Command::Leave] {
        let mut world = builder().strict(true).build().unwrap();
        let rigid = world.spawn(Rigid::new(floor(), Rate::hz(60))).unwrap();
        let [low, high] = [1.0, 2.5].map(|height| world.spawn(Crate::at(0.0, height)).unwrap());
        world.door().send(low, at(10_001), going);
        for (millis, height) in [(10_000, 1.5), (20_000, 0.5)] {
            world.advance_to(at(millis)).unwrap();
            let body = world.single::<Rigid>().unwrap().body(high).unwrap();
            assert!((body.translation().y - height).abs() < 0.02, "{body:?}");
            assert!(world.next_deadline().is_none_or(|next| next == at(10_001)));
        }

        assert_eq!(touches(&world, high), [(low, true), (low, false), (rigid, true)]);
        assert_eq!(world.stats().undeliverable, 0);
        if world.exists(low) {
            let ended = touches(&world, low).into_iter().filter(|&(_, began)| !began);
            assert_eq!(ended.count(), 2, "a crate that leaves hears that its own touches end");
        }
    }
}

#[test]
fn a_world_that_is_reloaded_between_a_joints_order_and_the_next_step_keeps_its_digest() {
    let (mut plain, _) = stack_and_hinge(floor());
    let (mut world, _) = stack_and_hinge(floor());
    for tenths in 0..=60 {
        plain.advance_to(at(100 * tenths)).unwrap();
        world.advance_to(at(100 * tenths)).unwrap();
        world = reloaded(&mut world);
        assert_eq!(world.digest(), plain.digest(), "after {tenths} tenths");
    }
}

/// A floor, with a pendulum on an impulse joint and, if asked, one on a multibody joint.
fn floor_with_pendulums(has_multibody: bool) -> PhysicsWorld {
    let mut physics = floor();
    let hinge = RevoluteJointBuilder::new().local_anchor2(Vector::NEG_X);
    let hang = |physics: &mut PhysicsWorld, x: f32| {
        let pivot = physics.insert_body(RigidBodyBuilder::dynamic().translation(Vector::new(x, 0.2)));
        physics.insert_collider(ColliderBuilder::ball(0.2), Some(pivot));
        let bob = RigidBodyBuilder::dynamic().translation(Vector::new(x + 1.0, 0.2));
        let (bob, _) = physics.insert(bob, ColliderBuilder::cuboid(0.2, 0.1));
        (pivot, bob)
    };
    let (pivot, bob) = hang(&mut physics, -5.0);
    physics.insert_impulse_joint(pivot, bob, hinge);
    if has_multibody {
        let (pivot, bob) = hang(&mut physics, -9.0);
        physics.insert_multibody_joint(pivot, bob, hinge);
    }
    physics
}

#[test]
fn random_orders_give_one_run_through_loads_forks_and_restores() {
    for seed in 0..needs::seeds(6) {
        let mut random = Random::new(seed);
        let (mut plain, crates) = stack_and_hinge(floor_with_pendulums(seed % 2 == 1));
        let mut world = reloaded(&mut plain);
        for step in 1..=40 {
            let [target, other] = [(); 2].map(|()| crates[random.draw(0..4)]);
            let command = match random.draw(0..8) {
                0 => Command::Leave,
                1 | 2 => Command::Enter,
                3 | 4 if other != target => Command::Hinge(other),
                _ => Command::Push([random.draw(-2.0..2.0) as f32, 2.0]),
            };
            // The order arrives between two samples, and then the world is saved at once.
            let time = at(100 * step + 5);
            for run in [&mut plain, &mut world] {
                run.door().send(target, time, command);
                run.advance_to(time).unwrap();
            }
            world = reloaded(&mut world);
            if step % 3 == 0 {
                let snapshot = world.snapshot();
                let mut fork = world.fork();
                fork.advance_by(Duration::from_millis(50)).unwrap();
                world.restore(&snapshot).unwrap();
            }
            assert_eq!(world.digest(), plain.digest(), "seed {seed}, step {step}");
        }
        for run in [&mut plain, &mut world] {
            run.advance_to(at(9000)).unwrap();
        }
        assert_eq!(world.digest(), plain.digest(), "seed {seed}");
    }
}

/// Where the first release had the crates, when it wrote the fixtures at 1 s and when it had gone on to 3 s.
const AT_ONE_SECOND: [[f32; 2]; 4] =
    [[0.00015358733, 0.49982783], [0.10889356, 1.4992474], [4.0, 0.4996666], [5.2, 0.49966657]];
const AT_THREE_SECONDS: [[f32; 2]; 4] =
    [[0.00015348935, 0.49982777], [0.10889865, 1.4992325], [5.21536, 0.49991378], [6.41536, 0.49991375]];

fn count_touches(world: &World) -> Vec<usize> {
    world.all::<Crate>().map(|(_, each)| each.touches.len()).collect()
}

#[test]
fn the_files_of_format_1_and_format_2_go_on_as_they_did_in_the_first_release() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let mut loaded = builder().load(&Save::read(fixtures.join("rigid-1.save")).unwrap()).unwrap();
    let saved_again = reloaded(&mut loaded);
    let replayed = builder().replay(&Journal::read(fixtures.join("rigid-1.journal")).unwrap()).unwrap();
    let second_format = builder().load(&Save::read(fixtures.join("rigid-2.save")).unwrap()).unwrap();
    for mut world in [loaded, saved_again, replayed, second_format] {
        assert_eq!(places(&world), AT_ONE_SECOND);
        assert_eq!(world.single::<Rigid>().unwrap().physics().impulse_joints.len(), 1);
        world.advance_to(at(3000)).unwrap();
        assert_eq!(places(&world), AT_THREE_SECONDS);
        assert_eq!(count_touches(&world), [2, 1, 3, 5]);
    }
}

/// `Rigid` as a release with another rapier has it: the same scene, and tuning that this one does not know.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
struct OtherRigid(Rigid);

impl Object for OtherRigid {
    fn define(kind: &mut Kind<Self>) {
        kind.named("rigid").version(2).tuning(999, |_| "other internals".to_owned(), |_, _| Ok(()));
        kind.on_sample(|_, _, _| {})
            .on("order", |_, _: Order, _| {})
            .on("gone", |_, _: desk_game::Gone, _| {});
    }
}

fn by_way_of_another_rapier(world: &mut World) -> World {
    let mut other =
        World::builder().kind::<OtherRigid>().kind::<Crate>().load(&world.save().unwrap()).unwrap();
    builder().load(&other.save().unwrap()).unwrap()
}

#[test]
fn a_save_with_unknown_internals_is_rebuilt_from_its_scene() {
    for millis in [100, 400, 1000, 1300, 8000] {
        let (mut plain, [low, ..]) = stack_and_hinge(floor_with_pendulums(false));
        plain.advance_to(at(millis)).unwrap();
        let mut rebuilt = by_way_of_another_rapier(&mut plain);
        assert_eq!(places(&rebuilt), places(&plain));
        rebuilt = reloaded(&mut rebuilt);

        for world in [&mut plain, &mut rebuilt] {
            world.advance_to(at(9000)).unwrap();
        }
        assert_near(&places(&rebuilt), &places(&plain), 0.05);
        assert_eq!(rebuilt.single::<Rigid>().unwrap().physics().impulse_joints.len(), 2);
        assert_eq!(touches(&rebuilt, low), touches(&plain, low), "no touch begins twice, from {millis}");
        rebuilt.advance_to(at(20_000)).unwrap();
        assert_eq!(rebuilt.next_deadline(), None);
    }
}

#[test]
fn every_shape_of_a_scene_is_rebuilt_with_its_size_and_its_mass() {
    let corners = vec![Vector::ZERO, Vector::new(2.0, 0.0), Vector::new(2.0, 1.0), Vector::new(0.0, 3.0)];
    let shapes = [
        SharedShape::ball(0.7),
        SharedShape::round_cuboid(1.0, 2.0, 0.1),
        SharedShape::capsule_x(1.0, 0.3),
        SharedShape::segment(Vector::X, Vector::Y),
        SharedShape::triangle(Vector::ZERO, Vector::X, Vector::Y),
        SharedShape::round_triangle(Vector::ZERO, Vector::X, Vector::Y, 0.2),
        SharedShape::convex_hull(&corners).unwrap(),
        SharedShape::round_convex_hull(&corners, 0.1).unwrap(),
        SharedShape::halfspace(Vector::Y),
        SharedShape::polyline(corners.clone(), None),
        SharedShape::trimesh(corners, vec![[0, 1, 2], [0, 2, 3]]).unwrap(),
        SharedShape::heightfield(vec![0.0, 1.0, 0.5], Vector::new(4.0, 2.0)),
        SharedShape::compound(vec![(Pose::new(Vector::X, 0.5), SharedShape::cuboid(1.0, 0.5))]),
    ];
    let mut physics = PhysicsWorld::new();
    for (number, shape) in (0_u8..).zip(shapes) {
        let body = RigidBodyBuilder::fixed().pose(Pose::new(Vector::X * f32::from(number), 0.3));
        physics.insert(body, ColliderBuilder::new(shape).density(3.0).friction(0.9).translation(Vector::Y));
    }
    let mut world = builder().build().unwrap();
    world.spawn(Rigid::new(physics, Rate::hz(60))).unwrap();
    let rebuilt = by_way_of_another_rapier(&mut world);

    let [old, new] = [&world, &rebuilt].map(|world| &world.single::<Rigid>().unwrap().physics().colliders);
    assert_eq!(new.len(), 13);
    for ((_, old), (_, new)) in old.iter().zip(new.iter()) {
        assert_eq!(new.shape().shape_type(), old.shape().shape_type());
        assert_eq!(new.compute_aabb(), old.compute_aabb());
        assert_eq!(new.friction(), old.friction());
        assert!((new.mass() - old.mass()).abs() < 1e-4, "{old:?}");
    }
}

#[test]
fn what_a_scene_cannot_hold_loads_exactly_and_is_never_dropped_in_silence() {
    let mut voxels = floor();
    let shape = SharedShape::voxels(Vector::ONE, &[IVector::new(9, 9)]);
    voxels.insert_collider(ColliderBuilder::new(shape), None);
    for scenery in [voxels, floor_with_pendulums(true)] {
        let (mut world, _) = stack_and_hinge(scenery);
        world.advance_to(at(200)).unwrap();
        reloaded(&mut world).advance_to(at(300)).unwrap();
        let error = by_way_of_another_rapier(&mut world).advance_to(at(300)).unwrap_err().to_string();
        assert!(error.contains("cannot be rebuilt"), "{error}");
    }
}
