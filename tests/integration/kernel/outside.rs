//! A world as a host program meets it: broadcasts, timers, loads and the wall clock.

use desk_game::prelude::*;
use desk_game::testing::check_game;
use desk_game::{RealTime, Signal};

use crate::runtime::frames::Rig;

#[derive(Clone, Serialize, Deserialize)]
struct Cell {
    charge: Gauge<Spent>,
    split: Timer,
}

#[derive(Clone, Serialize, Deserialize)]
struct Spent;

impl Object for Cell {
    fn define(kind: &mut Kind<Self>) {
        kind.on("spent", |_, Spent, cx| cx.emit(()));
        kind.on("split", |cell, _: u32, cx| _ = cx.spawn(cell.clone()));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.charge.set_rate(-1.0, cx);
        self.split = cx.after(Duration::from_secs(3), 0_u32);
    }
}

fn game() -> Game {
    Game::new("cells").spawn(Cell { charge: Gauge::new(5.0).falls_to(0.0, Spent), split: Timer::default() })
}

fn world(flags: &str) -> World {
    game().into_world(Options::parse(flags.split_whitespace()).unwrap()).unwrap()
}

#[test]
fn a_broadcast_that_no_kind_handles_is_counted_and_the_players_own_are_not() {
    let [mut loose, mut strict, mut checked] = ["", "--strict", ""].map(world);
    for world in [&loose, &strict, &checked] {
        world.door().broadcast(Time::ZERO, 5_i32);
    }
    loose.advance_to(Time::ZERO).unwrap();
    assert_eq!(loose.stats().unhandled, 1);
    for error in [
        strict.advance_to(Time::ZERO).unwrap_err().to_string(),
        check_game(&mut checked, Time::ZERO).unwrap_err().to_string(),
    ] {
        assert!(error.contains("no handler for `i32`"), "{error}");
    }
    let mut rig = Rig::new(game().actions(Bindings::new([('j', Button::Space)])), "--strict");
    for signal in [Signal::Pointer(DVec2::ONE), Signal::Press(Button::Space), Signal::Release(Button::Space)]
    {
        rig.session.signal(Duration::ZERO, signal);
    }
    assert_eq!(rig.run_until(Duration::from_secs(1)).session.world().stats().unhandled, 0);
}

#[test]
fn a_timer_is_read_from_outside_and_a_cloned_gauge_serves_its_new_object() {
    let mut world = world("");
    world.advance_to(Time::from_secs(1)).unwrap();
    let split = world.single::<Cell>().unwrap().split;
    assert_eq!(world.remaining(split), Some(Duration::from_secs(2)));
    world.advance_to(Time::from_millis(5500)).unwrap();
    assert_eq!(world.remaining(split), None);
    assert_eq!(world.population::<Cell>(), 2);
    assert!(world.take_effects().map(|effect| effect.time).eq([Time::from_secs(5); 2]));
}

#[test]
fn what_is_attached_on_saving_comes_back_on_loading_before_the_game_is_played() {
    let hooked = || {
        game().on_save(|_, save| Ok(save.attach("away", &7_u64)?)).on_load(|world, save| {
            Ok(world.advance_by(Duration::from_secs(save.attachment("away")?.unwrap()))?)
        })
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("save");
    let mut rig = Rig::new(hooked(), "");
    let save = rig.session.save().unwrap();
    rig.session.load(&save).unwrap();
    save.write(&path).unwrap();
    let loaded = Rig::new(hooked(), &format!("--load {}", path.display()));
    assert_eq!([rig, loaded].map(|rig| rig.session.world().now()), [Time::from_secs(7); 2]);
}

#[test]
fn real_time_goes_on_from_wherever_a_load_has_put_the_world() {
    let mut world = World::builder().start(Time::from_secs(1_000_000)).build().unwrap();
    let clock = RealTime::new(&world);
    let stamps = clock.clone();
    world.replace(World::builder().build().unwrap());
    world.door().broadcast(Time::ZERO, ());
    clock.turn(&mut world, Time::MAX).unwrap();
    assert!(world.now() <= stamps.now() && stamps.now() < Time::from_secs(1_000_000));
}
