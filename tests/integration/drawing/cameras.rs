//! Bounds, whole pixels, following and shaking.

use desk_game::draw::{Image, Sprite};
use desk_game::prelude::*;
use desk_game::{CameraOrder, CameraRig, Random};

use super::{GREEN, RED, drawn, inked};

const VIEW: DVec2 = dvec2(16.0, 9.0);
const BOUNDS: [DVec2; 2] = [dvec2(100.0, 0.0), dvec2(0.0, 30.0)];

fn corners(width: u32, height: u32, camera: Camera) -> [DVec2; 2] {
    let mut canvas = Canvas::new(width, height);
    canvas.look(camera);
    canvas.corners()
}

#[test]
fn a_camera_keeps_within_bounds_in_any_window_even_while_it_shakes() {
    let mut random = Random::new(0);
    for _ in 0..500 {
        let aim = dvec2(random.draw(-50.0..150.0), random.draw(-50.0..80.0));
        let shake = dvec2(random.draw(-1.0..1.0), random.draw(-1.0..1.0));
        let camera = Camera::around(aim, VIEW).within(BOUNDS).shaken(shake);
        let [top_left, bottom_right] = corners(random.draw(300..900), random.draw(200..400), camera);
        assert!(top_left.x > -1e-9 && bottom_right.x < 100.0 + 1e-9, "{camera:?}");
        assert!(bottom_right.y > -1e-9 && top_left.y < 30.0 + 1e-9, "{camera:?}");
    }

    let camera = Camera::around(dvec2(-5.0, 20.0), VIEW).within(BOUNDS);
    assert_eq!(corners(160, 90, camera), [dvec2(0.0, 24.5), dvec2(16.0, 15.5)]);
    assert_eq!(corners(160, 90, camera.shaken(dvec2(-1.0, 1.0)))[0], dvec2(1.0, 25.5));
    // This window is 40 high, which is more than the bounds.
    assert_eq!(corners(160, 400, camera), [dvec2(0.0, 35.0), dvec2(16.0, -5.0)]);
}

#[test]
fn a_pixel_perfect_camera_makes_every_pixel_of_the_art_the_same_square() {
    let checks = Sprite::new(Image::from_fn(8, 8, |x, y| [RED, GREEN][(x + y) as usize % 2]).unwrap());
    let mut random = Random::new(0);
    for _ in 0..60 {
        let [width, height] = [random.draw(20..130), random.draw(20..130)];
        let aim = dvec2(random.draw(-0.2..0.2), random.draw(-0.2..0.2));
        let at = dvec2(random.draw(-0.2..0.2), random.draw(-0.2..0.2));
        let image = drawn(width, height, |canvas| {
            canvas.look(Camera::around(aim, DVec2::splat(3.0)).pixel_perfect(8.0));
            let pixel = canvas.locator()(DVec2::ZERO) / canvas.point();
            assert!(pixel.abs_diff_eq(pixel.round(), 1e-9), "the camera is between pixels: {pixel}");
            canvas.sprite(&checks, at, 1.0);
        });
        let zoom = (width.min(height) / 24).max(1);
        let [left, top, right, bottom] = inked(&image);
        assert_eq!([right + 1 - left, bottom + 1 - top], [8 * zoom; 2]);
        for (x, y) in (0..8 * zoom).flat_map(|x| (0..8 * zoom).map(move |y| (x, y))) {
            assert_eq!(
                image.pixel(left + x, top + y),
                Some([RED, GREEN][(x / zoom + y / zoom) as usize % 2])
            );
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Puck {
    body: Body,
}

#[derive(Clone, Serialize, Deserialize)]
struct Respawn(DVec2);

impl Object for Puck {
    fn define(kind: &mut Kind<Self>) {
        kind.on("steer", |puck, velocity: DVec2, cx| puck.body.set_velocity(velocity, cx));
        kind.on("respawn", |puck, Respawn(at), cx| {
            puck.body.set_position(at, cx);
            CameraRig::cut(cx);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
        CameraRig::follow(cx.id(), cx);
    }
}

struct Scene {
    world: World,
    rig: Id,
    puck: Id,
}

impl Scene {
    /// A puck at rest at (50, 0), and a rig that starts elsewhere.
    fn new(set: impl FnOnce(CameraRig) -> CameraRig) -> Self {
        let mut world = World::builder().kind::<Space>().kind::<CameraRig>().kind::<Puck>().build().unwrap();
        world.spawn(Space::new()).unwrap();
        let rig = world.spawn(set(CameraRig::new(Camera::around(DVec2::ZERO, VIEW)))).unwrap();
        let puck = world.spawn(Puck { body: Body::new(Disc::new(dvec2(50.0, 0.0), 0.5)) }).unwrap();
        Self { world, rig, puck }
    }

    fn send(&self, target: Id, millis: u64, message: impl desk_game::Message) {
        self.world.door().send(target, Time::from_millis(millis), message);
    }

    /// The middle of the picture.
    fn middle_at(&mut self, millis: u64) -> DVec2 {
        self.world.advance_to(Time::from_millis(millis)).unwrap();
        let [a, b] = corners(160, 90, self.world.single::<CameraRig>().unwrap().camera(&self.world));
        a.midpoint(b)
    }
}

#[test]
fn a_rig_follows_as_its_equation_says_at_every_moment_between_samples() {
    let mut scene = Scene::new(|rig| rig.lag(Duration::from_millis(200)).offset(DVec2::Y));
    scene.send(scene.puck, 1000, dvec2(6.0, 0.0));
    assert_eq!(scene.middle_at(0), dvec2(50.0, 1.0));
    for millis in (1000..3000).step_by(7) {
        let time = (millis - 1000) as f64 / 1000.0;
        let expected = 50.0 + 6.0 * (time - 0.2 * (1.0 - (-time / 0.2).exp()));
        assert!(scene.middle_at(millis).abs_diff_eq(dvec2(expected, 1.0), 1e-9), "at {millis} ms");
    }
    assert_eq!(scene.world.rate(scene.puck), None);
}

#[test]
fn a_rig_has_slack_and_cuts_pans_and_reframes() {
    let mut scene = Scene::new(|rig| rig.lag(Duration::ZERO).slack(dvec2(2.0, 2.0)));
    scene.send(scene.puck, 1000, DVec2::X);
    assert_eq!([scene.middle_at(2900).x, scene.middle_at(4000).x], [50.0, 51.0]);

    let mut scene = Scene::new(|rig| rig);
    scene.send(scene.puck, 1010, Respawn(dvec2(-70.0, 3.0)));
    scene.send(scene.rig, 2000, CameraOrder::PanTo(dvec2(-60.0, 3.0)));
    scene.send(scene.rig, 9000, CameraOrder::Reframe(Camera::around(DVec2::ZERO, VIEW).within(BOUNDS)));
    assert_eq!(scene.middle_at(1010), dvec2(-70.0, 3.0));
    assert!((scene.middle_at(2150).x - (-60.0 - 10.0 / std::f64::consts::E)).abs() < 1e-9);
    assert_eq!(scene.middle_at(9000), dvec2(8.0, 4.5));
    assert_eq!(scene.world.next_deadline(), None);
}

#[test]
fn a_rig_stays_and_sleeps_when_its_target_is_gone() {
    let mut scene = Scene::new(|rig| rig);
    scene.world.door().despawn(scene.puck, Time::from_secs(1));
    assert_eq!(scene.middle_at(2000), dvec2(50.0, 0.0));
    assert_eq!(scene.world.next_deadline(), None);
}

#[test]
fn a_shake_keeps_to_its_strength_and_dies_away() {
    let mut scene = Scene::new(|rig| rig);
    scene.send(scene.rig, 1000, CameraOrder::Shake(0.5, Duration::from_millis(500)));
    let offsets: Vec<DVec2> = (1000..1600).map(|millis| scene.middle_at(millis) - dvec2(50.0, 0.0)).collect();
    let greatest = |part: &[DVec2]| part.iter().fold(DVec2::ZERO, |most, offset| most.max(offset.abs()));
    assert!(greatest(&offsets).cmplt(DVec2::splat(0.5)).all() && greatest(&offsets).min_element() > 0.25);
    assert!(greatest(&offsets[400..]).max_element() < 0.02);
    assert_eq!(greatest(&offsets[500..]), DVec2::ZERO);
}

#[test]
fn a_bad_order_or_a_missing_rig_is_an_error() {
    let mut scene = Scene::new(|rig| rig);
    scene.send(scene.rig, 1, CameraOrder::Shake(f64::NAN, Duration::from_secs(1)));
    assert!(
        scene.world.advance_to(Time::from_secs(1)).unwrap_err().to_string().contains("strength of shake")
    );

    let mut world = World::builder().kind::<Space>().kind::<CameraRig>().kind::<Puck>().build().unwrap();
    world.spawn(Space::new()).unwrap();
    let spawned = world.spawn(Puck { body: Body::new(Disc::new(DVec2::ZERO, 0.5)) }).map(drop);
    let error = spawned.and_then(|()| world.advance_to(Time::ZERO).map(drop)).unwrap_err();
    assert!(error.to_string().contains("0 of `CameraRig`"), "{error}");
}
