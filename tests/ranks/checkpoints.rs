//! Checkpoints, between any two numbers of ranks.

use std::fs;
use std::path::Path;

use desk_all_examples::network::model::{self, Layout};
use desk_core::{Error, Kind, Object, Save, Time, World, WorldBuilder};
use desk_tests::random_game::{self, Scene};
use serde::{Deserialize, Serialize};

use crate::colony::{self, Ant, Nest, Quirk, Sight};
use crate::equality::{plain, scattered, sharded};
use crate::launch::{meet, on_ranks};

/// The times at which the colony gets new ants, and is then checkpointed.
const STOPS: [u64; 6] = [0, 35, 60, 85, 120, 170];

/// The colony in one process that never stopped, at one of the stops.
pub fn colony_at(millis: u64) -> World {
    let mut world = colony::build(plain(), Quirk::None).unwrap();
    for stop in STOPS.into_iter().take_while(|&stop| stop <= millis) {
        colony::take_effects(&mut world);
        colony::live_until(&mut world, stop).unwrap();
    }
    world
}

#[test]
fn a_run_goes_on_from_job_to_job_on_other_numbers_of_ranks_and_with_no_ranks() {
    on_ranks(&[3, 2, 5, 1, 4, 2], |ranks, folder| {
        let path = folder.join("colony.desk");
        let builder = sharded(ranks, 2);
        let builder = if ranks.count() % 2 == 1 { builder.place::<Ant>(scattered) } else { builder };
        let (mut world, stop) = if ranks.gather(&path.exists()).unwrap()[0] {
            let world = colony::kinds(builder).load_checkpoint(&path).unwrap();
            let stop = STOPS.into_iter().find(|&stop| Time::from_millis(stop) > world.now()).unwrap();
            (world, stop)
        } else {
            (colony::build(builder, Quirk::None).unwrap(), 0)
        };
        colony::live_until(&mut world, stop).unwrap();
        let mut expected = Sight::of(&mut colony_at(stop));
        assert_eq!(Sight::of(&mut world), expected, "at {stop} ms on {ranks:?}");

        world.checkpoint(&path).unwrap();
        expected.effects.clear();
        let without_ranks = [
            colony::kinds(plain()).load_checkpoint(&path),
            colony::kinds(plain()).load(&Save::read(&path).unwrap()),
            colony::kinds(plain()).load(&Save::from_bytes(&fs::read(&path).unwrap()).unwrap()),
        ];
        for loaded in without_ranks {
            assert_eq!(Sight::of(&mut loaded.unwrap()), expected, "at {stop} ms from {ranks:?}");
        }
    });
}

#[test]
fn the_saves_and_checkpoints_of_one_process_load_on_ranks() {
    on_ranks(&[3], |ranks, folder| {
        let mut whole = colony_at(85);
        let save = whole.save().unwrap();
        let [save_path, checkpoint_path] =
            ["save", "checkpoint"].map(|name| folder.join(format!("{name}-{}", ranks.rank())));
        save.write(&save_path).unwrap();
        whole.checkpoint(&checkpoint_path).unwrap();
        let builder = || colony::kinds(sharded(ranks, 1));
        let loads = [
            builder().load(&save),
            builder().load_checkpoint(save_path),
            builder().load_checkpoint(checkpoint_path),
        ];
        let expected = Sight::of(&mut colony_at(120));
        for mut world in loads.map(Result::unwrap) {
            assert!(world.all::<Ant>().count() < world.population::<Ant>() / 2);
            colony::live_until(&mut world, 120).unwrap();
            assert_eq!(Sight::of(&mut world), expected);
        }
    });
}

#[test]
fn random_games_that_are_reloaded_in_the_middle_of_instants_match_the_plain_kernel() {
    on_ranks(&[3], |ranks, folder| {
        let path = folder.join("game.desk");
        let step_reload_and_advance = |world: &mut World, time| {
            if world.next_deadline().is_some_and(|next| next <= time) {
                world.step()?;
            }
            world.checkpoint(&path)?;
            let mut loaded = random_game::with_shardable_actors(sharded(ranks, 1)).load_checkpoint(&path)?;
            // Effects are no part of a checkpoint, so the old world goes on to give them all.
            loaded.advance_to(time)?;
            world.advance_to(time)?;
            assert_eq!((loaded.digest(), loaded.rounds()), (world.digest(), world.rounds()));
            Ok(())
        };
        for seed in 0..10 {
            let scene = Scene::shardable(seed);
            let (outcome, _) =
                random_game::play_shardable(&scene, sharded(ranks, 1), step_reload_and_advance).unwrap();
            assert_eq!(outcome, scene.expected(), "seed {seed}");
        }
    });
}

/// Changes one byte near the end of a file.
fn damage(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    let place = bytes.len() - 20;
    bytes[place] ^= 1;
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_rank_reads_only_the_parts_that_it_needs_of_a_world_with_many() {
    on_ranks(&[2], |ranks, folder| {
        let path = folder.join("network.desk");
        let layout = Layout { routers: 9000, is_skewed: false };
        let mut world = model::build(sharded(ranks, 1), layout, true).unwrap();
        world.advance_to(Time::from_millis(15)).unwrap();
        world.checkpoint(&path).unwrap();
        let digest = world.digest();
        assert_eq!(model::kinds(plain(), false).load_checkpoint(&path).unwrap().digest(), digest);

        // The last part is of rank 1. Rank 0 gets a copy in which that part is damaged.
        let own_copy = folder.join(format!("copy-{}", ranks.rank()));
        fs::copy(&path, &own_copy).unwrap();
        if ranks.is_first() {
            damage(&own_copy);
            assert!(Save::read(&own_copy).is_err());
        }
        assert_eq!(
            model::kinds(sharded(ranks, 1), true).load_checkpoint(&own_copy).unwrap().digest(),
            digest
        );
    });
}

#[derive(Clone, Serialize, Deserialize)]
struct Stranger;

impl Object for Stranger {
    fn define(_: &mut Kind<Self>) {}
}

#[test]
fn a_bad_checkpoint_is_the_same_error_on_every_rank() {
    on_ranks(&[3], |ranks, folder| {
        let path = folder.join("colony.desk");
        let mut world = colony::build(sharded(ranks, 1), Quirk::None).unwrap();
        world.checkpoint(&path).unwrap();
        let whole = fs::read(&path).unwrap();
        let refusal = |builder: WorldBuilder, path: &Path| {
            let text = builder.load_checkpoint(path).unwrap_err().to_string();
            assert!(ranks.gather(&text).unwrap().iter().all(|theirs| *theirs == text));
            text
        };
        let builder = || colony::kinds(sharded(ranks, 1));
        let change_file = |change: &dyn Fn()| {
            meet(ranks);
            ranks.is_first().then(change);
            meet(ranks);
        };

        assert!(
            refusal(sharded(ranks, 1).kind::<Nest>().kind::<Stranger>(), &path).contains("does not have")
        );
        assert!(refusal(builder().max_objects(10), &path).contains("raise `max_objects`"));
        let only_on_rank_0 = if ranks.is_first() { path.clone() } else { folder.join("absent.desk") };
        assert!(refusal(builder(), &only_on_rank_0).contains("absent.desk"));

        let later = folder.join("later.desk");
        world.advance_to(Time::from_millis(5)).unwrap();
        world.checkpoint(&later).unwrap();
        assert!(
            refusal(builder(), if ranks.rank() == 2 { &later } else { &path }).contains("different saves")
        );

        change_file(&|| damage(&path));
        assert!(refusal(builder(), &path).contains("a checksum is wrong"));
        change_file(&|| fs::write(&path, &whole[..whole.len() - 1]).unwrap());
        assert!(refusal(builder(), &path).contains("cut short"));
        assert!(Save::read(&path).unwrap_err().to_string().contains("cut short"));
        change_file(&|| fs::write(&path, [&whole[..], &[0]].concat()).unwrap());
        assert!(refusal(builder(), &path).contains("more after its end"));
    });
}

/// It can be saved only while `is_spoilt` is false.
#[derive(Clone, Serialize, Deserialize)]
struct Fruit {
    #[serde(default, skip_deserializing, skip_serializing_if = "std::ops::Not::not")]
    is_spoilt: bool,
}

impl Object for Fruit {
    fn define(kind: &mut Kind<Self>) {
        kind.lookahead(colony::LINK).on("spoil", |fruit, (), _| fruit.is_spoilt = true);
    }
}

#[test]
fn a_checkpoint_that_fails_leaves_the_last_one_whole_and_the_world_able_to_go_on() {
    on_ranks(&[3], |ranks, folder| {
        let path = folder.join("fruit.desk");
        let mut world = sharded(ranks, 1).kind::<Fruit>().build().unwrap();
        let fruit = world.spawn_all(vec![Fruit { is_spoilt: false }; 9]).unwrap();
        world.checkpoint(&path).unwrap();
        let first = fs::read(&path).unwrap();

        let text_of = |outcome: Result<(), Error>| outcome.unwrap_err().to_string();
        assert!(text_of(world.checkpoint(folder.join("no/such/folder"))).contains("no/such/folder"));
        world.door().send(fruit.get(8).unwrap(), Time::ZERO, ());
        world.advance_to(Time::from_secs(1)).unwrap();
        assert!(text_of(world.checkpoint(&path)).contains("Fruit#8 cannot be saved"));
        assert_eq!(fs::read(&path).unwrap(), first);
        world.advance_to(Time::from_secs(2)).unwrap();
    });
}
