//! Look-ahead in a game: guards think at times of their own, read a map that seldom changes, and act after a
//! reaction time. The game advances a frame at a time, and its player is an ordinary sampled object.

use std::time::Duration;

use desk_core::{Context, Exponential, Id, Ids, Kind, Object, Rate, Time, WindowCut, World, WorldBuilder};
use serde::{Deserialize, Serialize};

use crate::support::puppet::ms;

const REACTION: Duration = Duration::from_millis(150);
const CORRIDOR: i32 = 200;
const FRAMES: u64 = 120;

/// A corridor with one shut door.
#[derive(Clone, Serialize, Deserialize)]
struct Map {
    door: i32,
    guards: Ids,
}

#[derive(Clone, Serialize, Deserialize)]
struct MoveDoor(i32);

impl Object for Map {
    fn define(kind: &mut Kind<Self>) {
        kind.on("move door", |map, MoveDoor(door), _| map.door = door);
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Player {
    place: i32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Shot;

impl Object for Player {
    fn define(kind: &mut Kind<Self>) {
        kind.rate(Rate::hz(60)).on_sample(|player, _, _| player.place += 1);
        kind.on("shot", |_, Shot, cx| cx.emit(cx.sender()));
    }
}

/// `AHEAD` says whether the kind declares its look-ahead.
#[derive(Clone, Serialize, Deserialize)]
struct Guard<const AHEAD: bool> {
    place: i32,
    goal: i32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Think;
#[derive(Clone, Serialize, Deserialize)]
struct Sighting(i32);

impl<const AHEAD: bool> Object for Guard<AHEAD> {
    fn define(kind: &mut Kind<Self>) {
        kind.named("Guard").parallel().reads::<Map>().reads::<Player>();
        if AHEAD {
            kind.lookahead(REACTION);
        }
        kind.on("think", Self::think);
        kind.on("sighting", |guard, Sighting(place), _| guard.goal = place);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(cx.random(Exponential(ms(100))), Think);
    }
}

impl<const AHEAD: bool> Guard<AHEAD> {
    fn think(&mut self, _: Think, cx: &mut Context<Self>) {
        cx.after(cx.random(Exponential(ms(100))), Think);
        let map = cx.single::<Map>().unwrap();
        let step = self.place + (self.goal - self.place).signum();
        if step != map.door {
            self.place = step;
        }
        let (player_id, player) = cx.all::<Player>().next().unwrap();
        if player.place == self.place && cx.random(0..4) == 0 {
            cx.send_after(player_id, REACTION, Shot);
        }
        if player.place.abs_diff(self.place) < 10 {
            cx.send_after(cx.random(map.guards), REACTION + cx.random(ms(0)..ms(50)), Sighting(player.place));
        }
    }
}

fn kinds<const AHEAD: bool>(threads: usize) -> WorldBuilder {
    let builder = World::builder().threads(threads).parallel_threshold(Duration::ZERO);
    builder.kind::<Map>().kind::<Player>().kind::<Guard<AHEAD>>()
}

fn level<const AHEAD: bool>(threads: usize) -> World {
    let mut world = kinds::<AHEAD>(threads).build().unwrap();
    let guard = |number: i32| Guard::<AHEAD> { place: number % CORRIDOR, goal: number * 7 % CORRIDOR };
    let guards = world.spawn_all((0..1000).map(guard)).unwrap();
    world.spawn(Map { door: 50, guards }).unwrap();
    world.spawn(Player { place: 0 }).unwrap();
    world
}

fn frame_time(frame: u64) -> Time {
    Rate::hz(60).tick(frame)
}

/// Moves the door in the middle of every fortieth frame.
fn send_input(world: &World, frame: u64) {
    if frame.is_multiple_of(40) {
        let map = world.only::<Map>().unwrap();
        world.door().send(map, frame_time(frame - 1) + ms(5), MoveDoor(frame as i32));
    }
}

/// Plays frame by frame. Returns who shot the player, and when.
fn play(world: &mut World) -> Vec<(Time, Id)> {
    let mut shots = Vec::new();
    for frame in 1..=FRAMES {
        send_input(world, frame);
        world.advance_to(frame_time(frame)).unwrap();
        shots.extend(world.take_effects().map(|effect| (effect.time, *effect.get::<Id>().unwrap())));
    }
    shots
}

#[test]
fn guards_think_in_parallel_between_frames_and_the_game_is_unchanged() {
    let mut undeclared = level::<false>(1);
    let expected = play(&mut undeclared);
    assert!(expected.len() > 10);
    for threads in [1, 2, 7, 32] {
        let mut world = level::<true>(threads);
        assert_eq!(play(&mut world), expected, "{threads} threads");
        assert_eq!(world.digest(), undeclared.digest());

        let stats = world.stats();
        let windows = &stats.windows;
        assert!(windows.calls > stats.events * 99 / 100, "{windows:?} of {} events", stats.events);
        assert!((FRAMES..2 * FRAMES).contains(&windows.count), "about one window a frame: {windows:?}");
        assert_eq!(windows.parallel, if threads > 1 { windows.count } else { 0 });
        assert_eq!(windows.cuts[0].0, WindowCut::NoLookahead("Player"));
    }
}

#[test]
fn a_journal_a_save_and_a_seek_do_not_depend_on_the_declaration() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let mut world = level::<true>(2);
    world.keep_history(1 << 24);
    let start = world.save().unwrap();
    world.record(&start, &path).unwrap();
    play(&mut world);
    world.stop_recording().unwrap();
    let final_digest = world.digest();

    // This time is in the middle of a window of the first run.
    let halfway = frame_time(FRAMES / 2) + ms(7);
    let mut replayed = kinds::<false>(1).replay(&desk_core::Journal::read(&path).unwrap()).unwrap();
    replayed.advance_to(halfway).unwrap();
    world.seek(halfway).unwrap();
    assert_eq!(world.digest(), replayed.digest());
    assert_eq!(world.rounds(), replayed.rounds());

    let mut loaded = kinds::<true>(7).load(&replayed.save().unwrap()).unwrap();
    // A save does not hold the rest of the journal that was being replayed.
    for frame in FRAMES / 2 + 1..=FRAMES {
        send_input(&loaded, frame);
    }
    for world in [&mut loaded, &mut replayed] {
        world.advance_to(frame_time(FRAMES)).unwrap();
        assert_eq!(world.digest(), final_digest);
    }
}
