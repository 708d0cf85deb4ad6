//! Watching, and chains of parents.

use desk_core::{Fault, Gone, Id, Kind, Object, Random, Time, World};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Node;

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Command {
    Watch(Id),
    Unwatch(Id),
    Despawn,
    SetParent(Id),
}

impl Object for Node {
    fn define(kind: &mut Kind<Self>) {
        kind.on("gone", |_, Gone, cx| cx.emit(cx.sender()));
        kind.on("command", |_, command, cx| match command {
            Command::Watch(target) => cx.watch(target),
            Command::Unwatch(target) => cx.unwatch(target),
            Command::Despawn => cx.despawn(),
            Command::SetParent(parent) => cx.set_parent(cx.id(), Some(parent)),
        });
    }
}

fn nodes(count: usize) -> (World, Vec<Id>) {
    let mut world = World::builder().kind::<Node>().build().unwrap();
    let ids = world.spawn_all(vec![Node; count]).unwrap();
    (world, ids.iter().collect())
}

fn command(world: &World, millis: u64, target: Id, command: Command) {
    world.door().send(target, Time::from_millis(millis), command);
}

#[test]
fn no_gone_comes_after_unwatch() {
    let (mut world, ids) = nodes(5);
    let [watcher, kept, dropped, dropped_late, gone_early] = ids[..] else { unreachable!() };
    for target in [kept, dropped, dropped_late] {
        command(&world, 1, watcher, Command::Watch(target));
        command(&world, 3, target, Command::Despawn);
    }
    command(&world, 1, gone_early, Command::Despawn);
    command(&world, 2, watcher, Command::Unwatch(dropped));
    command(&world, 2, watcher, Command::Watch(gone_early));
    command(&world, 2, watcher, Command::Unwatch(gone_early));
    command(&world, 3, watcher, Command::Unwatch(dropped_late));

    world.advance_to(Time::from_millis(2)).unwrap();
    let loaded = World::builder().kind::<Node>().load(&world.save().unwrap()).unwrap();
    for mut world in [world, loaded] {
        world.advance_to(Time::from_millis(9)).unwrap();
        let gone: Vec<_> = world.take_effects().map(|effect| *effect.get::<Id>().unwrap()).collect();
        assert_eq!(gone, [kept]);
    }
}

/// With a walk to the root for each link, either order would take minutes.
#[test]
fn a_long_chain_of_objects_with_children_is_built_from_either_end() {
    const LINKS: usize = 30_000;
    for is_top_down in [true, false] {
        let (mut world, ids) = nodes(2 * LINKS);
        let (links, children) = ids.split_at(LINKS);
        for (&link, &child) in links.iter().zip(children) {
            command(&world, 1, child, Command::SetParent(link));
        }
        for index in 1..LINKS {
            let turn = if is_top_down { index } else { LINKS - index };
            command(&world, 1 + turn as u64, links[index], Command::SetParent(links[index - 1]));
        }
        world.advance_to(Time::from_secs(100)).unwrap();
        let ancestors = std::iter::successors(Some(links[LINKS - 1]), |&id| world.parent(id));
        assert_eq!(ancestors.count(), LINKS);

        command(&world, 200_000, links[0], Command::SetParent(children[LINKS - 1]));
        let error = world.advance_to(Time::from_secs(200)).unwrap_err();
        assert!(matches!(error.fault(), Fault::ParentCycle { .. }), "{error}");
    }
}

#[test]
fn a_cycle_is_refused_exactly_when_the_new_parent_is_a_descendant() {
    for seed in 0..200 {
        let mut random = Random::new(seed);
        let (mut world, ids) = nodes(30);
        for millis in 1.. {
            let child = ids[random.draw(0..ids.len())];
            let parent = ids[random.draw(0..ids.len())];
            let is_cycle = std::iter::successors(Some(parent), |&id| world.parent(id)).any(|id| id == child);
            command(&world, millis, child, Command::SetParent(parent));
            assert_eq!(world.advance_to(Time::from_millis(millis)).is_err(), is_cycle, "seed {seed}");
            if is_cycle {
                break;
            }
        }
    }
}
