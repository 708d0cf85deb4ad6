//! When a world's rounds are planned by the genetic scheduler, and that they follow the plan.

use std::time::Duration;

use desk_core::tasks::{Order, Profile};
use desk_core::{Kind, Object, Rate, World};
use serde::{Deserialize, Serialize};

const ROUND: Duration = Duration::from_secs(1);

/// A kind that cannot be split. It sleeps, so its cost hardly depends on how busy the machine is.
#[derive(Clone, Serialize, Deserialize)]
struct Sleepy<const KIND: usize>;

impl<const KIND: usize> Object for Sleepy<KIND> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(["long 1", "long 2", "short 1", "short 2", "short 3"][KIND]);
        kind.parallel().reads::<Self>().rate(Rate::every(ROUND));
        kind.on_sample(|_, _, _| std::thread::sleep(Duration::from_millis(if KIND < 2 { 45 } else { 30 })));
    }
}

fn uneven_world(order: Order) -> World {
    let mut world = World::builder()
        .threads(2)
        .order(order)
        .kind::<Sleepy<0>>()
        .kind::<Sleepy<1>>()
        .kind::<Sleepy<2>>()
        .kind::<Sleepy<3>>()
        .kind::<Sleepy<4>>()
        .build()
        .unwrap();
    world.spawn(Sleepy::<0>).unwrap();
    world.spawn(Sleepy::<1>).unwrap();
    world.spawn(Sleepy::<2>).unwrap();
    world.spawn(Sleepy::<3>).unwrap();
    world.spawn(Sleepy::<4>).unwrap();
    world.pool().keep_profiles(1);
    world
}

/// The names of each thread's tasks in order of their start, from each task's thread and start.
fn lists(profile: &Profile, places: impl Iterator<Item = Option<(usize, Duration)>>) -> Vec<Vec<&str>> {
    let mut placed: Vec<_> =
        places.zip(&profile.tasks).filter_map(|(place, task)| Some((place?, task))).collect();
    placed.sort_by_key(|(place, _)| *place);
    let mut lists = vec![Vec::new(); 2];
    for ((thread, _), task) in placed {
        lists[thread].push(task.name.as_str());
    }
    lists.sort();
    lists
}

/// Both longest-first and first-come start the two long kinds on different threads. Only a round that
/// follows the genetic scheduler's plan gives them to one thread, and the three short kinds to the other.
#[test]
fn a_worlds_round_follows_its_plan() {
    let mut world = uneven_world(Order::Planned);
    let mut rounds_on_plan = 0;
    // A thread that the system holds up has its tasks stolen, so not every round keeps to the plan.
    for _ in 0..200 {
        world.advance_by(ROUND).unwrap();
        let Some(profile) = world.pool().profiles().pop() else { continue };
        let planned = profile.tasks.iter().map(|task| task.planned.map(|(list, start, _)| (list, start)));
        let planned = lists(&profile, planned);
        let ran = lists(&profile, profile.tasks.iter().map(|task| task.ran));
        let is_best = ran[0].len() == 2 && ran[0].iter().all(|name| name.starts_with("long"));
        rounds_on_plan += usize::from(is_best && ran == planned);
        if rounds_on_plan == 3 {
            assert!(world.stats().schedule_searches > 0);
            return;
        }
    }
    panic!("only {rounds_on_plan} rounds followed the best plan");
}

#[test]
fn a_world_with_another_order_never_searches() {
    let mut world = uneven_world(Order::Fifo);
    world.advance_by(5 * ROUND).unwrap();
    assert!(world.stats().parallel_rounds >= 3);
    assert_eq!(world.stats().schedule_searches, 0);
}

/// A kind that can be split, and whose cost leaps from round to round.
#[derive(Clone, Serialize, Deserialize)]
struct Moody<const KIND: usize> {
    thought: u64,
}

impl<const KIND: usize> Object for Moody<KIND> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(["a", "b", "c"][KIND]).parallel().rate(Rate::every(ROUND));
        kind.on_sample(|moody, _, cx| {
            let is_busy = (cx.now().as_secs_f64() as u64).is_multiple_of(5);
            moody.thought = desk_tests::workloads::churn(moody.thought, if is_busy { 2000 } else { 10 });
        });
    }
}

#[test]
fn kinds_that_can_be_split_start_no_search_however_their_costs_move() {
    for has_three_kinds in [false, true] {
        let builder = World::builder().threads(2).parallel_threshold(Duration::ZERO);
        let mut world = builder.kind::<Moody<0>>().kind::<Moody<1>>().kind::<Moody<2>>().build().unwrap();
        world.spawn_all((1..50).map(|thought| Moody::<0> { thought })).unwrap();
        if has_three_kinds {
            world.spawn_all((1..50).map(|thought| Moody::<1> { thought })).unwrap();
            world.spawn_all((1..50).map(|thought| Moody::<2> { thought })).unwrap();
        }
        world.advance_by(200 * ROUND).unwrap();
        assert!(world.stats().parallel_rounds >= 199);
        assert_eq!(world.stats().schedule_searches, 0);
    }
}
