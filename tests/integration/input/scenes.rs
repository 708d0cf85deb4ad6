//! Going from scene to scene within one world.

use desk_game::prelude::*;
use desk_game::{CameraRig, Gone, Signal};

use super::table::{Go, Table, Walker, assert_replays, bindings, digest, ms, options};

/// Lays out a walker, a falling ball and a clock. A jump leads to the next level.
#[derive(Clone, Serialize, Deserialize)]
pub struct Level {
    pub number: u32,
    pub ticks: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Tick;

#[derive(Clone, Serialize, Deserialize)]
pub struct Retry;

impl Object for Level {
    fn define(kind: &mut Kind<Self>) {
        kind.on("tick", |level, Tick, _| level.ticks += 1);
        kind.on("retry", |level, Retry, cx| _ = cx.go_to(Self { ticks: 0, ..*level }));
        kind.on("pressed", |level, pressed: Pressed<Go>, cx| {
            if pressed.action == Go::Jump {
                cx.go_to(Self { number: level.number + 1, ticks: level.ticks });
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.emit(format!("level {}", self.number));
        cx.spawn(Space::new().gravity(dvec2(0.0, -10.0)).wall(Wall::rect(DVec2::ZERO, dvec2(9.0, 9.0))));
        cx.spawn(Walker::of(0));
        for ball in 0..self.number {
            cx.spawn(Ball(Body::new(Disc::new(dvec2(1.0 + f64::from(ball), 1.0), 0.25))));
        }
        cx.every(ms(100), Tick);
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Ball(Body);

impl Object for Ball {
    fn define(kind: &mut Kind<Self>) {
        kind.rate(Rate::hz(30)).on_sample(|_, _, _| {});
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.0.enter(cx);
    }

    fn despawned(&mut self, cx: &mut Context<Self>) {
        cx.emit("a ball burst".to_owned());
    }
}

pub fn levels_game() -> Game {
    let game = Game::new("levels").kind::<Space>().kind::<Walker>().kind::<Ball>();
    game.spawn(Level { number: 1, ticks: 0 }).input(bindings())
}

#[test]
fn a_new_scene_has_only_its_own_objects_what_was_carried_and_what_is_held() {
    let mut table = Table::new(levels_game(), "");
    table.press(Button::Right).wait(350);
    let old_walker = table.world().only::<Walker>().unwrap();
    table.press(Button::Space).wait(70);

    let world = table.world();
    assert!(!world.exists(old_walker));
    assert_eq!((world.population::<Ball>(), world.population::<Space>()), (2, 1));
    assert_eq!(table.one::<Level>().ticks, 3, "the old level's timer has ended");
    assert!((table.one::<Walker>().x(world.now()) - 0.07).abs() < 1e-8, "the key is still held");
    let fallen = world.all::<Ball>().map(|(_, ball)| 1.0 - ball.0.position(world).y);
    assert!(fallen.into_iter().all(|fallen| (fallen - 5.0 * 0.07 * 0.07).abs() < 1e-8));
    assert!(!table.lines().contains(&"a ball burst".to_owned()));
}

#[test]
fn a_journal_replays_every_scene_and_a_seek_goes_back_and_forth_between_them() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal");
    let mut table = Table::new(levels_game(), &format!("--check-determinism --record {}", journal.display()));
    let in_first = table.wait(200).world().digest();
    let in_second = table.tap(Button::Space).wait(150).world().digest();
    table.tap(Button::Space).wait(150);
    for (millis, digest) in [(200, in_first), (400, in_second)] {
        table.session.seek(Time::from_millis(millis)).unwrap();
        assert_eq!(table.world().digest(), digest);
    }
    table.signal(Signal::Control(Control::Resume)).wait(100).tap(Button::Space).tap(Button::Space);

    let mut lines = assert_replays(levels_game, &journal, &table.quit().0);
    lines.retain(|line| line.starts_with("level"));
    assert_eq!(lines, ["level 1", "level 2", "level 3", "level 4"]);
}

/// Jumps every 700 ms.
#[derive(Clone, Serialize, Deserialize)]
struct Bot;

impl Object for Bot {
    fn define(kind: &mut Kind<Self>) {
        kind.on("tick", |_, Tick, cx| cx.broadcast(Pressed::new(Go::Jump, DVec2::ZERO)));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.every(ms(700), Tick);
    }
}

#[test]
fn a_script_plays_through_scenes_to_one_digest_on_any_threads_and_across_a_save() {
    let folder = tempfile::tempdir().unwrap();
    let save = folder.path().join("save").display().to_string();
    let play = |flags: &str| {
        let game = levels_game().script(Bot).report(|view, report| {
            report.set("level", view.single::<Level>().map(|level| level.number));
            Ok(())
        });
        game.play(options(&format!("--headless {flags}"))).unwrap()
    };
    let whole = play("--seconds 3 --threads 1 --check-determinism");
    assert_eq!(whole.get("level"), Some(5));
    play(&format!("--seconds 1.4 --save {save}"));
    assert_eq!(digest(&play(&format!("--seconds 3 --threads 3 --load {save}"))), digest(&whole));
}

#[derive(Clone, Serialize, Deserialize)]
struct Node<const IS_KEPT: bool>(char);

#[derive(Clone, Serialize, Deserialize)]
enum Order {
    GoTo(char),
    Adopt(Id),
    Watch(Id),
}

impl<const IS_KEPT: bool> Object for Node<IS_KEPT> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(if IS_KEPT { "kept" } else { "passing" });
        kind.on("gone", |node, Gone, cx| cx.emit(node.0));
        kind.on("order", |_, order: Order, cx| match order {
            Order::GoTo(name) => _ = cx.go_to(Node::<false>(name)),
            Order::Adopt(child) => cx.set_parent(child, Some(cx.id())),
            Order::Watch(target) => cx.watch(target),
        });
    }
}

#[test]
fn kept_kinds_stay_with_their_descendants_and_the_first_of_two_changes_counts() {
    let builder = World::builder().kind::<Node<false>>().keep::<Node<true>>();
    let mut world = builder.clone().build().unwrap();
    let [parent, child, grandchild, other] =
        ['p', 'c', 'g', 'o'].map(|name| world.spawn(Node::<false>(name)).unwrap());
    let kept = world.spawn(Node::<true>('k')).unwrap();
    for (target, order) in [
        (parent, Order::Adopt(kept)),
        (kept, Order::Adopt(child)),
        (child, Order::Adopt(grandchild)),
        (kept, Order::Watch(other)),
    ] {
        world.door().send(target, Time::ZERO, order);
    }
    world.door().send(other, Time::from_secs(1), Order::GoTo('2'));
    world.door().send(parent, Time::from_secs(1), Order::GoTo('1'));
    world.advance_to(Time::from_millis(500)).unwrap();
    world.step().unwrap();

    // A save between the change and the new scene's first round is whole.
    let mut loaded = builder.load(&world.save().unwrap()).unwrap();
    for world in [&mut world, &mut loaded] {
        world.advance_to(Time::from_secs(2)).unwrap();
        assert_eq!(world.all::<Node<false>>().map(|(_, node)| node.0).collect::<String>(), "cg1");
        assert_eq!((world.parent(kept), world.parent(grandchild)), (None, Some(child)));
        assert_eq!(
            world.take_effects().filter_map(|effect| effect.get::<char>().copied()).collect::<String>(),
            "k"
        );
    }
    assert_eq!(world.digest(), loaded.digest());
}

#[derive(Clone, Serialize, Deserialize)]
struct Crier<const KIND: u8>;

impl<const KIND: u8> Object for Crier<KIND> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(["a", "b"][usize::from(KIND)]);
        kind.on("cry", |_, Retry, cx| cx.broadcast(Tick));
        kind.on("tick", |_, Tick, cx| cx.emit(cx.id()));
    }
}

#[test]
fn a_broadcast_reaches_each_living_object_that_handles_it_once() {
    let mut world = World::builder()
        .kind::<Crier<0>>()
        .kind::<Crier<1>>()
        .keep::<Node<true>>()
        .strict(true)
        .build()
        .unwrap();
    let mut ids: Vec<Id> = world.spawn_all(vec![Crier::<0>; 2]).unwrap().iter().collect();
    ids.extend(world.spawn_all(vec![Crier::<1>; 4]).unwrap().iter());
    world.spawn(Node::<true>('k')).unwrap();
    world.despawn(ids.remove(2));
    world.door().send(ids[3], Time::from_secs(1), Retry);
    world.advance_to(Time::from_secs(1)).unwrap();
    assert_eq!(world.take_effects().map(|effect| effect.emitter).collect::<Vec<_>>(), ids);
}

/// A scene whose hero stands still at this place.
#[derive(Clone, Serialize, Deserialize)]
struct Room(DVec2);

#[derive(Clone, Serialize, Deserialize)]
struct Hero(Body);

fn rig() -> CameraRig {
    CameraRig::new(Camera::around(DVec2::ZERO, dvec2(128.0, 72.0)))
}

impl Object for Room {
    fn define(kind: &mut Kind<Self>) {
        kind.on("press", |room, _: Press, cx| _ = cx.go_to(Self(room.0 + dvec2(500.0, 0.0))));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.spawn(Space::new());
        if cx.population::<CameraRig>() == 0 {
            cx.spawn(rig());
        }
        cx.spawn(Hero(Body::new(Disc::new(self.0, 1.0))));
    }
}

impl Object for Hero {
    fn define(_: &mut Kind<Self>) {}

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.0.enter(cx);
        CameraRig::follow(cx.id(), cx);
        CameraRig::cut(cx);
    }
}

#[test]
fn a_new_rig_or_a_kept_one_shows_each_scenes_hero_in_its_first_frame_and_the_pointer_follows() {
    for is_kept in [false, true] {
        let game = Game::new("rooms").kind::<Space>().kind::<CameraRig>().kind::<Hero>();
        let game = if is_kept { game.keep::<CameraRig>() } else { game };
        let game = game.spawn(Room(DVec2::Y)).input(Bindings::none());
        let game = game.draw(|view, canvas| canvas.look(view.single::<CameraRig>().unwrap().camera(view)));
        let mut table = Table::new(game, "--strict --check-determinism");
        table.signal(Signal::Pointer(dvec2(650.0, 360.0))).wait(203).press(Button::Space).wait(7);
        assert_eq!(table.session.view().pointer(), Some(dvec2(501.0, 1.0)));
        assert_eq!(table.wait(10).world().pointer(), Some(dvec2(501.0, 1.0)));

        table.session.seek(Time::from_millis(100)).unwrap();
        table.signal(Signal::Control(Control::Resume)).wait(20);
        assert_eq!(table.world().pointer(), Some(dvec2(1.0, 1.0)));
    }
}
