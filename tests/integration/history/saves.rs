//! Saves and snapshots: at any cut, and across changes to the game.

use desk_game::prelude::*;
use desk_game::{Random, Save, WorldBuilder, WorldError};
use desk_tests::random_game::{Scene, play, with_actors};

use super::farm::{
    Bystander, eggs, first_version, new_field, patched, renamed_field, renamed_handler, renamed_kind,
};
use crate::support::needs::seeds;

fn reloaded(world: &mut World, builder: WorldBuilder) -> Result<World, WorldError> {
    builder.load(&Save::from_bytes(&world.save()?.to_bytes()?)?)
}

fn one_thread() -> WorldBuilder {
    World::builder().threads(1)
}

/// Goes to `end` a round at a time, so that reloads and rollbacks also fall within an instant.
fn advance_with_detours(world: &mut World, end: Time, random: &mut Random) -> Result<(), WorldError> {
    loop {
        match random.draw(0..40) {
            0 | 1 => *world = reloaded(world, with_actors(one_thread()))?,
            2 => {
                let snapshot = world.snapshot();
                let mut fork = world.fork();
                assert_eq!(fork.digest(), world.digest());
                fork.advance_to(end)?;
                world.restore(&snapshot)?;
            }
            _ if world.next_deadline().is_some_and(|next| next <= end) => _ = world.step()?,
            _ => return world.advance_to(end),
        }
    }
}

#[test]
fn rule_10_saving_loading_and_going_on_equals_never_having_stopped() {
    for seed in 0..150 {
        let scene = Scene::random(seed);
        let mut random = Random::new(seed);
        let (expected, whole) = play(&scene, one_thread(), World::advance_to).unwrap();
        let (cut, world) =
            play(&scene, one_thread(), |world, end| advance_with_detours(world, end, &mut random)).unwrap();
        assert_eq!((world.digest(), cut.counts), (whole.digest(), expected.counts), "seed {seed}");
    }
}

#[test]
fn rolling_back_from_other_futures_equals_never_having_left() {
    for seed in 0..seeds(200) {
        let mut random = Random::new(seed);
        let (_, played) = play(&Scene::random(seed), one_thread(), World::advance_to).unwrap();
        // The fork leaves out the inputs that have yet to land.
        let mut world = played.fork();
        let mut kept = Vec::new();
        for _ in 0..25 {
            // A load is the plain twin of a restore, since it keeps nothing of the world before.
            let loaded = reloaded(&mut world, with_actors(one_thread())).unwrap();
            kept.push((world.snapshot(), loaded));
            let (snapshot, loaded) = &kept[random.draw(0..kept.len()).max(random.draw(0..kept.len()))];
            world.restore(snapshot).unwrap();
            let mut twin = loaded.fork();
            let word = random.bits();
            for world in [&mut world, &mut twin] {
                world.door().broadcast(world.now(), word);
                for _ in 0..word % 40 {
                    world.step().unwrap();
                }
                world.advance_by(Duration::from_nanos(1)).unwrap();
            }
            assert_eq!(world.digest(), twin.digest(), "seed {seed}");
            assert_eq!(world.next_deadline(), twin.next_deadline(), "seed {seed}");
            if random.draw(Chance(0.7)) {
                kept.remove(random.draw(0..kept.len()));
            }
        }
    }
}

#[test]
fn a_save_outlives_new_removed_reordered_and_renamed_definitions() {
    let builder = World::builder().kind::<patched::Hen>().kind::<Bystander<1>>();
    let mut world = reloaded(&mut first_version(None), builder.clone()).unwrap();
    let world = reloaded(&mut world, builder).unwrap();
    assert_eq!(world.all::<patched::Hen>().map(|(_, hen)| (hen.years, &*hen.name)).next(), Some((3, "")));
    assert_eq!(eggs(world), eggs(first_version(None)));
}

#[test]
fn what_cannot_be_mapped_is_named_with_its_fix() {
    let builder = World::builder;
    for (builder, words) in [
        (builder().kind::<renamed_field::Hen>(), "hen#0 cannot be loaded: it has a field `age`"),
        (builder().kind::<new_field::Hen>(), "missing field `name`; if it is new, add `#[serde(default)]`"),
        (builder().kind::<renamed_kind::Hen>(), "kind `hen`, which this game does not have"),
        (builder().kind::<renamed_handler::Hen>(), "`lay`, which kind `hen` does not handle"),
    ] {
        let error = reloaded(&mut first_version(None), builder).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
