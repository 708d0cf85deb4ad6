//! A small game with a level, a camera and particles: how it plays, and that every way back to a moment shows
//! the picture of that moment.

use std::sync::LazyLock;

use desk_game::draw::{Image, Particles};
use desk_game::level::Level;
use desk_game::prelude::*;
use desk_game::space::{Character, Landed, Shape};
use desk_game::{Bursts, CameraRig, Journal, Save, WorldBuilder};

use super::{MIRRORED, layer, level, map};
use crate::drawing::drawn;

const DUST: Particles = Particles::burst(30).speed(1.0, 4.0).size(0.3, 0.1);

/// A hill two tiles high, and then a shelf.
static LEVEL: LazyLock<Level> = LazyLock::new(|| {
    let down = 3 | MIRRORED;
    let cells = [
        [7; 16],
        [0; 16],
        [0, 0, 0, 0, 3, 2, down, 0, 0, 0, 4, 4, 4, 4, 4, 0],
        [0, 0, 0, 3, 2, 2, 2, down, 0, 0, 0, 0, 0, 0, 0, 2],
        [2; 16],
    ];
    let hero = r#"<objectgroup><object id="1" type="hero" x="2" y="8" width="2" height="3"/></objectgroup>"#;
    level(&map(16, 5, &(layer(16, cells.as_flattened(), "") + hero)))
});

#[derive(Clone, Serialize, Deserialize)]
struct Hero {
    body: Body,
    dust: Bursts,
}

#[derive(Clone, Serialize, Deserialize)]
enum Move {
    Walk(f64),
    Jump,
    Drop,
}

impl Object for Hero {
    fn define(kind: &mut Kind<Self>) {
        kind.on("move", |hero, wanted: Move, cx| match wanted {
            Move::Walk(speed) => hero.body.drive(dvec2(speed, 0.0), cx),
            Move::Jump => hero.body.jump(11.0, cx),
            Move::Drop => hero.body.drop_through(cx),
        });
        kind.on("landed", |hero, _: Landed, cx| {
            hero.dust.add(hero.body.position(cx), cx);
            CameraRig::shake(0.4, Duration::from_millis(600), cx);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
        self.body.drive(DVec2::ZERO, cx);
        CameraRig::follow(cx.id(), cx);
    }
}

fn builder() -> WorldBuilder {
    World::builder().kind::<Space>().kind::<CameraRig>().kind::<Hero>()
}

fn start(builder: WorldBuilder) -> World {
    let mut world = builder.build().unwrap();
    let marker = LEVEL.one("hero").unwrap();
    let camera = Camera::around(marker.centre(), dvec2(6.0, 4.0)).within(LEVEL.corners()).pixel_perfect(4.0);
    let body = Body::new(Shape::rect(0.5, 0.75).at(marker.centre())).character(Character::new());
    world.spawn(Space::new().gravity(dvec2(0.0, -20.0)).walls(LEVEL.walls())).unwrap();
    world.spawn(CameraRig::new(camera).slack(dvec2(0.5, 0.5))).unwrap();
    world.spawn(Hero { body, dust: Bursts::keeping(2) }).unwrap();
    world
}

fn send_moves(world: &World) {
    for (millis, wanted) in
        [(600, Move::Walk(4.0)), (4000, Move::Walk(0.0)), (4100, Move::Jump), (5500, Move::Drop)]
    {
        world.door().send(world.only::<Hero>().unwrap(), Time::from_millis(millis), wanted);
    }
}

fn picture(world: &World) -> Image {
    drawn(48, 32, |canvas| {
        canvas.look(world.single::<CameraRig>().unwrap().camera(world));
        LEVEL.draw(world.now(), canvas);
        world.single::<Hero>().unwrap().dust.draw(&DUST, world, canvas);
    })
}

fn picture_at(world: &mut World, millis: u64) -> Image {
    world.advance_to(Time::from_millis(millis)).unwrap();
    picture(world)
}

#[test]
fn a_character_walks_over_the_hill_and_jumps_through_the_shelf() {
    let mut world = start(builder());
    send_moves(&world);
    let mut feet_at = |millis| {
        world.advance_to(Time::from_millis(millis)).unwrap();
        world.single::<Hero>().unwrap().body.position(&world) - dvec2(0.0, 0.375)
    };
    let highest = (600..4000).step_by(20).map(|millis| feet_at(millis).y).fold(0.0, f64::max);
    assert!((highest - 3.0).abs() < 0.01, "{highest}");
    let [before, on_shelf, dropped] = [4050, 5400, 6500].map(feet_at);
    assert!((10.5..14.5).contains(&before.x), "{before}");
    assert!(dvec2(before.y, dropped.y).abs_diff_eq(DVec2::ONE, 0.01) && (on_shelf.y - 3.0).abs() < 0.01);
}

#[test]
fn replay_load_seek_rollback_and_threads_show_the_same_pictures() {
    let moments = [457, 613, 1999, 5003, 5111, 6007];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.journal");
    let mut world = start(builder());
    let first = world.save().unwrap();
    world.record(&first, &path).unwrap();
    world.keep_history(1 << 24);
    send_moves(&world);

    let mut played = Vec::new();
    for millis in moments {
        played.push((
            picture_at(&mut world, millis),
            world.save().unwrap().to_bytes().unwrap(),
            world.snapshot(),
        ));
    }
    world.stop_recording().unwrap();
    assert!(played.windows(2).all(|pair| pair[0].0 != pair[1].0));

    let mut replay = builder().threads(2).replay(&Journal::read(&path).unwrap()).unwrap();
    for (index, (seen, save, _)) in played.iter().enumerate() {
        // The frames in between make no difference.
        picture_at(&mut replay, moments[index] - 9);
        assert!(picture_at(&mut replay, moments[index]) == *seen, "replay {index}");
        let mut loaded = builder().load(&Save::from_bytes(save).unwrap()).unwrap();
        assert!(picture(&loaded) == *seen, "load {index}");
        assert!(picture_at(&mut loaded, moments[5]) == played[5].0, "after load {index}");
    }
    for (index, (seen, ..)) in played.iter().enumerate().rev() {
        world.seek(Time::from_millis(moments[index])).unwrap();
        assert!(picture(&world) == *seen, "seek {index}");
    }
    for (index, (seen, _, snapshot)) in played.iter().enumerate() {
        world.restore(snapshot).unwrap();
        assert!(picture(&world) == *seen, "rollback {index}");
    }
}

#[test]
fn bursts_are_drawn_while_they_last_and_only_the_latest_are_kept() {
    let mut world = start(builder());
    send_moves(&world);
    let mut count_at = |millis, particles: Particles| {
        world.advance_to(Time::from_millis(millis)).unwrap();
        let mut canvas = Canvas::new(100, 100);
        canvas.look(Camera::around(DVec2::ZERO, DVec2::splat(1000.0)));
        world.single::<Hero>().unwrap().dust.draw(&particles, &world, &mut canvas);
        canvas.finish().shapes()
    };
    assert_eq!([100, 500].map(|millis| count_at(millis, DUST)), [0, 30]);
    assert_eq!(
        [count_at(9000, DUST), count_at(9000, DUST.life(Duration::from_secs(99), Duration::from_secs(99)))],
        [0, 60]
    );
}
