//! The path that is nearest to what a character wants, among the faces that it touches.
//!
//! Each function gives `None` if no velocity keeps clear of all those faces, as when walls close on the character.

use desk_core::math;
use glam::DVec2;

use super::touch::Touch;

/// A face whose normal points down by more than this is a ceiling. It stops a jump, where a wall turns it aside.
const CEILING: f64 = 0.7;

pub struct Wish {
    pub wanted: DVec2,
    /// The velocity that the character has.
    pub velocity: DVec2,
    pub pull: DVec2,
    /// The velocity of its last ground.
    pub carried: DVec2,
    /// A smaller speed counts as zero.
    pub still: f64,
}

impl Wish {
    /// Its velocity in the air, with nothing in the way.
    pub fn in_flight(&self, up: DVec2) -> DVec2 {
        (self.wanted + self.carried).reject_from_normalized(up) + self.velocity.project_onto_normalized(up)
    }

    fn allows(&self, touches: &[Touch], velocity: DVec2) -> bool {
        touches.iter().all(|touch| touch.parting(velocity) >= -self.still)
    }

    /// The faces from which this motion does not part.
    fn supports(&self, touches: &[Touch], velocity: DVec2, acceleration: DVec2) -> Vec<Touch> {
        let stays = |touch: &Touch| {
            touch.parting(velocity) <= self.still
                && acceleration.dot(touch.normal) <= 1e-9 * acceleration.length()
        };
        touches.iter().copied().filter(stays).collect()
    }
}

pub struct Gait {
    pub velocity: DVec2,
    pub acceleration: DVec2,
    /// The faces that it keeps to. Its ground is first.
    pub supports: Vec<Touch>,
    pub ground: Option<Touch>,
    /// The seconds after which it must be found again, even if the supports go on.
    pub lasts: f64,
    /// The level direction in which it wants to walk and cannot.
    pub blocked_way: Option<DVec2>,
}

impl Gait {
    fn new(velocity: DVec2, acceleration: DVec2, supports: Vec<Touch>) -> Self {
        Self { velocity, acceleration, supports, ground: None, lasts: f64::INFINITY, blocked_way: None }
    }
}

/// The velocity that keeps to both faces. `None` if they are parallel.
fn in_corner(a: &Touch, b: &Touch) -> Option<DVec2> {
    let sine = a.normal.perp_dot(b.normal);
    if sine.abs() < 1e-6 {
        return None;
    }
    Some(a.velocity + a.normal.perp() * (b.velocity - a.velocity).dot(b.normal) / sine)
}

/// The velocities that keep to two faces at once.
fn corners(touches: &[Touch]) -> impl Iterator<Item = DVec2> {
    (0..touches.len())
        .flat_map(move |second| touches[..second].iter().filter_map(move |a| in_corner(a, &touches[second])))
}

fn nearest_to(wanted: DVec2, velocities: impl Iterator<Item = DVec2>) -> Option<DVec2> {
    velocities.min_by(|a, b| a.distance_squared(wanted).total_cmp(&b.distance_squared(wanted)))
}

/// The speed nearest to `wanted` for which `base + way * speed` keeps clear of every face.
fn speed_along(wish: &Wish, base: DVec2, way: DVec2, wanted: f64, touches: &[Touch]) -> Option<f64> {
    let mut speed = wanted;
    for touch in touches {
        let parting = touch.parting(base + way * speed);
        let gain = way.dot(touch.normal);
        if parting < -wish.still && gain.abs() > 1e-6 {
            speed = -touch.parting(base) / gain;
        }
    }
    wish.allows(touches, base + way * speed).then_some(speed)
}

/// With no gravity, the whole velocity is driven.
pub fn from_above(wish: &Wish, touches: &[Touch]) -> Option<Gait> {
    let along_one = touches.iter().map(|touch| wish.wanted - touch.normal * touch.parting(wish.wanted));
    let candidates = std::iter::once(wish.wanted).chain(along_one).chain(corners(touches));
    let velocity = nearest_to(wish.wanted, candidates.filter(|&velocity| wish.allows(touches, velocity)))?;
    Some(Gait::new(velocity, DVec2::ZERO, wish.supports(touches, velocity, DVec2::ZERO)))
}

/// On the ground, the wanted sideways speed is the speed along the ground.
pub fn on_ground(wish: &Wish, up: DVec2, ground: &Touch, touches: &[Touch]) -> Option<Gait> {
    let others: Vec<_> = touches.iter().copied().filter(|touch| touch.key() != ground.key()).collect();
    let along = ground.normal.perp();
    let wanted = wish.wanted.dot(up.perp());
    let speed = speed_along(wish, ground.velocity, along, wanted, &others)?;
    let velocity = ground.velocity + along * speed;

    let mut gait = Gait::new(velocity, DVec2::ZERO, vec![*ground]);
    gait.supports.extend(wish.supports(&others, velocity, DVec2::ZERO));
    gait.ground = Some(*ground);
    if (wanted - speed) * wanted > 0.0 {
        gait.blocked_way = Some(up.perp() * wanted.signum());
    }
    Some(gait)
}

/// In the air, the character rises and falls freely, and only its sideways speed gives way to walls and steep slopes.
pub fn in_air(wish: &Wish, up: DVec2, touches: &[Touch]) -> Option<Gait> {
    let side = up.perp();
    let mut free = wish.in_flight(up);
    for ceiling in touches.iter().filter(|touch| touch.normal.dot(up) < -CEILING) {
        free -= up * math::min(ceiling.parting(free), 0.0) / ceiling.normal.dot(up);
    }
    let vertical = free.project_onto_normalized(up);
    let wanted = free.dot(side);
    let velocity = match speed_along(wish, vertical, side, wanted, touches) {
        Some(speed) => vertical + side * speed,
        None => nearest_to(free, corners(touches).filter(|&velocity| wish.allows(touches, velocity)))?,
    };

    let falling = wish.pull.project_onto_normalized(up);
    let contacts: Vec<_> = touches.iter().filter(|touch| touch.parting(velocity) <= wish.still).collect();
    let is_pressed_on =
        |touch: &Touch, acceleration: DVec2| acceleration.dot(touch.normal) < -1e-9 * falling.length();
    // It is pressed on a face by falling, or by a drive that the face holds back.
    let held_back = wanted - velocity.dot(side);
    let guide = contacts.iter().find(|touch| {
        let gain = side.dot(touch.normal);
        gain.abs() > 1e-6 && (is_pressed_on(touch, falling) || held_back * gain < -wish.still)
    });
    let drift = guide.map_or(0.0, |touch| -falling.dot(touch.normal) / side.dot(touch.normal));
    let acceleration = falling + side * drift;

    if let Some(&&holder) = contacts.iter().find(|touch| is_pressed_on(touch, acceleration)) {
        // It is caught between two steep faces. That counts as ground, or it could never jump out.
        let mut gait = Gait::new(velocity, DVec2::ZERO, wish.supports(touches, velocity, DVec2::ZERO));
        gait.ground = (falling.dot(up) < 0.0).then_some(Touch { normal: up, ..holder });
        return Some(gait);
    }
    let mut gait = Gait::new(velocity, acceleration, wish.supports(touches, velocity, acceleration));
    if held_back * drift > 0.0 {
        // Under an overhang, the face gives way until it no longer holds the drive back.
        gait.lasts = (held_back / drift).max(1e-9);
    }
    Some(gait)
}
