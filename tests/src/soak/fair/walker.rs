//! Characters of every shape that follow the player's input, make sounds and direct the camera.

use desk_game::prelude::*;
use desk_game::sound::{Cue, Listener, Voice};
use desk_game::space::{Area, Character, Landed, LeftGround, Shape};
use desk_game::{Bursts, CameraRig};

use super::{HALF, moment};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Go {
    Left,
    Right,
    Up,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Walker {
    body: Body,
    hum: Voice,
    dust: Bursts,
    /// Folds in all that it hears, so that one event out of order shows in the digest.
    memory: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Whim;

fn shape(cx: &Context<impl Object>) -> Shape {
    let size = cx.random(0.15..0.4);
    match cx.random(0..3) {
        0 => Shape::disc(size),
        1 => Shape::rect(2.0 * size, cx.random(0.3..0.8)),
        _ => Shape::capsule(dvec2(0.0, 0.5), size),
    }
}

impl Walker {
    pub fn new(cx: &Context<impl Object>) -> Self {
        let place = dvec2(cx.random(1.0 - HALF..HALF - 1.0), cx.random(4.0 - HALF..0.0));
        let body = Body::new(shape(cx).at(place)).character(Character::new().step_height(0.25));
        Self { body, hum: Voice::default(), dust: Bursts::keeping(2), memory: 0 }
    }

    fn hear(&mut self, word: u64) {
        self.memory = (self.memory.rotate_left(7) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn steer(&mut self, cx: &mut Context<Self>) {
        let speed = cx.random(-1.0..4.0) * cx.axis(Go::Left, Go::Right);
        self.body.drive(dvec2(speed, 0.0), cx);
        if cx.is_held(Go::Up) && self.body.ground(cx).is_some() {
            self.body.jump(cx.random(2.0..8.0), cx);
        }
    }

    fn look_ahead(&mut self, cx: &Context<Self>) {
        let place = self.body.position(cx);
        let target = cx.pointer().unwrap_or(DVec2::ZERO);
        let hit = Space::of(cx).cast(Shape::rect(0.2, 0.2), place + DVec2::Y, target);
        self.hear(hit.map_or(0, |hit| hit.distance.to_bits()));
    }

    fn act(&mut self, _: Whim, cx: &mut Context<Self>) {
        match cx.random(0..24) {
            0 | 1 => self.body.drive(dvec2(cx.random(-4.0..4.0), 0.0), cx),
            2 => self.body.stop_driving(cx),
            3 => self.body.drop_through(cx),
            4 => self.body.set_shape(shape(cx), cx),
            5 => self.body.set_mass(cx.random(0.5..4.0), cx),
            6 => self.body.set_layers(1 << cx.random(0..3), cx.random(1..8), cx),
            7 => self.body.set_material(Material::new(cx.random(0.0..0.6), cx.random(0.0..1.0)), cx),
            8 => Area::polygon([DVec2::ZERO, dvec2(2.0, -0.5), dvec2(2.0, 1.0)]).riding().enter(cx),
            9 => self.look_ahead(cx),
            10 => {
                self.hum.stop(cx);
                self.hum = Cue::new("hum").looped().at(self.body.position(cx)).start(cx);
                self.hum.follow(cx.id(), cx);
            }
            11 => self.hum.fade_out(moment(cx), cx),
            12 => self.hum.set_pitch(cx.random(0.5..2.0), cx),
            13 => Listener::follow(cx.id(), cx),
            14 => CameraRig::follow(cx.id(), cx),
            15 => CameraRig::shake(0.2, moment(cx), cx),
            16 if cx.random(Chance(0.1)) => {
                cx.spawn(Self::new(cx));
                cx.despawn();
            }
            _ => {}
        }
    }
}

impl Object for Walker {
    fn define(kind: &mut Kind<Self>) {
        kind.named("walker").on("whim", Self::act);
        kind.rate(Rate::hz(60)).on_sample(|me, _, cx| me.hear(me.body.position(cx).x.to_bits()));
        kind.on("steer", |me, _: InputChanged<Go>, cx| me.steer(cx));
        kind.on("entered", |me, _: Entered, _| me.hear(1)).on("left", |me, _: Left, _| me.hear(2));
        kind.on("left ground", |me, _: LeftGround, _| me.hear(3));
        kind.on("landed", |me, _: Landed, cx| {
            let place = me.body.position(cx);
            me.dust.add(place, cx);
            Cue::new("ping").at(place).play(cx);
        });
        kind.on("contact", |me, contact: Contact, cx| {
            me.hear(contact.point.x.to_bits());
            let is_with_a_walker = cx.get::<Self>(contact.other).is_some();
            if is_with_a_walker && cx.random(Chance(0.2)) {
                me.body.pass_through(&contact, cx);
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
        cx.every(moment(cx), Whim);
    }
}

/// A platform that goes up and down.
#[derive(Clone, Serialize, Deserialize)]
pub struct Lift;

impl Object for Lift {
    fn define(kind: &mut Kind<Self>) {
        kind.named("lift").on("whim", |_, Whim, cx| {
            Wall::move_to(dvec2(0.0, cx.random(0.0..3.0)), Duration::from_millis(500), cx);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        Wall::segment(dvec2(-11.0, 1.0 - HALF), dvec2(-9.0, 1.0 - HALF)).one_way(DVec2::Y).enter(cx);
        cx.every(Duration::from_millis(700), Whim);
    }
}
