//! Descriptions of what can be in a space. They are checked when they enter it.

use std::time::Duration;

use glam::DVec2;
use serde::{Deserialize, Serialize};

/// No length, speed or acceleration is greater, so that squares stay far from overflow.
const FAR: f64 = 1e12;

pub(super) fn check_vector(what: &str, value: DVec2) -> Result<(), String> {
    let is_sound = value.abs().cmple(DVec2::splat(FAR)).all();
    if is_sound { Ok(()) } else { Err(format!("the {what} is {value}; give it numbers within ±1e12")) }
}

fn check_range(what: &str, value: f64, least: f64, most: f64) -> Result<(), String> {
    if (least..=most).contains(&value) {
        Ok(())
    } else {
        Err(format!("the {what} is {value}; give it a number from {least:e} to {most:e}"))
    }
}

/// Two things meet only if each is in a layer that the other's mask holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Filter {
    pub layers: u32,
    pub mask: u32,
}

impl Filter {
    const ALL: Self = Self { layers: u32::MAX, mask: u32::MAX };

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.layers & other.mask != 0 && other.layers & self.mask != 0
    }
}

/// How a surface answers a contact. Of two materials, the lower restitution and the lower friction count.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Material {
    pub(super) restitution: f64,
    pub(super) friction: f64,
    pub(super) lodges: Option<f64>,
    pub(super) squash: Duration,
}

impl Material {
    /// Loses no energy.
    pub const ELASTIC: Self = Self::new(1.0, 0.0);

    /// `restitution`, from 0 to 1, is the share of the closing speed that comes back. `friction` is
    /// Coulomb's coefficient.
    pub const fn new(restitution: f64, friction: f64) -> Self {
        Self { restitution, friction, lodges: None, squash: Duration::ZERO }
    }

    /// A body that hits a wall of it at this speed or more sticks, until it is moved or the wall goes.
    #[must_use]
    pub const fn lodges(mut self, speed: f64) -> Self {
        self.lodges = Some(speed);
        self
    }

    /// A rebound from a wall takes this long, if either is of this material.
    #[must_use]
    pub const fn squashes(mut self, time: Duration) -> Self {
        self.squash = time;
        self
    }

    fn check(&self) -> Result<(), String> {
        check_range("restitution", self.restitution, 0.0, 1.0)?;
        check_range("friction", self.friction, 0.0, FAR)?;
        check_range("speed of lodging", self.lodges.unwrap_or(0.0), 0.0, FAR)
    }
}

/// The shape and the first state of a [`Body`](super::Body). It does not spin.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Disc {
    pub(super) at: DVec2,
    pub(super) velocity: DVec2,
    pub(super) acceleration: DVec2,
    pub(super) radius: f64,
    pub(super) mass: f64,
    pub(super) falls: bool,
    pub(super) material: Material,
    pub(super) filter: Filter,
}

impl Disc {
    /// A disc at rest, in every layer, whose mass is its area and whose restitution and friction are 0.4.
    pub fn new(at: DVec2, radius: f64) -> Self {
        let (mass, material) = (std::f64::consts::PI * radius * radius, Material::new(0.4, 0.4));
        Self {
            at,
            velocity: DVec2::ZERO,
            acceleration: DVec2::ZERO,
            radius,
            mass,
            falls: true,
            material,
            filter: Filter::ALL,
        }
    }

    /// Its first velocity.
    pub fn velocity(mut self, velocity: DVec2) -> Self {
        self.velocity = velocity;
        self
    }

    /// Its acceleration besides gravity.
    pub fn acceleration(mut self, acceleration: DVec2) -> Self {
        self.acceleration = acceleration;
        self
    }

    /// Frees it from the space's gravity.
    pub fn weightless(mut self) -> Self {
        self.falls = false;
        self
    }

    /// Its mass.
    pub fn mass(mut self, mass: f64) -> Self {
        self.mass = mass;
        self
    }

    /// Its material.
    pub fn material(mut self, material: Material) -> Self {
        self.material = material;
        self
    }

    /// The layers that it is in, and those that it meets, a bit for each. Two things meet only if each
    /// is in a layer that the other meets.
    pub fn layers(mut self, layers: u32, mask: u32) -> Self {
        self.filter = Filter { layers, mask };
        self
    }

    pub(super) fn check(&self) -> Result<(), String> {
        check_vector("position", self.at)?;
        check_vector("velocity", self.velocity)?;
        check_vector("acceleration", self.acceleration)?;
        check_range("radius", self.radius, 1e-9, FAR)?;
        check_range("mass", self.mass, 1e-30, 1e30)?;
        self.material.check()
    }
}

/// Straight faces of no thickness, which bodies cannot move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Wall {
    pub(super) points: Vec<DVec2>,
    pub(super) material: Material,
    pub(super) filter: Filter,
    pub(super) patrol: Vec<(DVec2, Duration)>,
}

impl Wall {
    /// One face.
    pub fn segment(from: DVec2, to: DVec2) -> Self {
        Self::chain([from, to])
    }

    /// A face from each point to the next. It is in every layer, and its restitution and friction are 1,
    /// so that a body's own count.
    pub fn chain(points: impl IntoIterator<Item = DVec2>) -> Self {
        Self {
            points: points.into_iter().collect(),
            material: Material::new(1.0, 1.0),
            filter: Filter::ALL,
            patrol: Vec::new(),
        }
    }

    /// A closed chain. It is hollow, so it keeps bodies in as well as out.
    pub fn polygon(corners: impl IntoIterator<Item = DVec2>) -> Self {
        let mut wall = Self::chain(corners);
        wall.points.extend(wall.points.first().copied().filter(|first| wall.points.last() != Some(first)));
        wall
    }

    /// The upright rectangle between two opposite corners.
    pub fn rect(a: DVec2, b: DVec2) -> Self {
        Self::polygon([a, a.with_x(b.x), b, a.with_y(b.y)])
    }

    /// Its material.
    pub fn material(mut self, material: Material) -> Self {
        self.material = material;
        self
    }

    /// As [`Disc::layers`].
    pub fn layers(mut self, layers: u32, mask: u32) -> Self {
        self.filter = Filter { layers, mask };
        self
    }

    /// Has it go round a path for ever, as a lift does. Each leg is an offset from its first place, and
    /// the time that it takes to get there.
    pub fn patrol(mut self, legs: impl IntoIterator<Item = (DVec2, Duration)>) -> Self {
        self.patrol = legs.into_iter().collect();
        self
    }

    /// Its points, in its first place. A polygon's last is its first.
    pub fn points(&self) -> &[DVec2] {
        &self.points
    }

    pub(super) fn check(&self) -> Result<(), String> {
        self.points.iter().try_for_each(|&point| check_vector("wall's point", point))?;
        if self.points.len() < 2 {
            return Err("the wall has no length; give it at least two points".to_owned());
        }
        if let Some(pair) = self.points.windows(2).find(|pair| pair[0].distance(pair[1]) < 1e-9) {
            return Err(format!(
                "the wall's face at {} has no length; give it two different points",
                pair[0]
            ));
        }
        self.patrol.iter().try_for_each(|&(offset, time)| check_leg(offset, time))?;
        self.material.check()
    }
}

pub(super) fn check_leg(offset: DVec2, time: Duration) -> Result<(), String> {
    check_vector("wall's offset", offset)?;
    if time.is_zero() {
        Err("the wall is to move in no time; give it some, or enter it anew".to_owned())
    } else {
        Ok(())
    }
}

/// A round area that tells its owner when a body [enters](super::Entered) or [leaves](super::Left) it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Zone {
    pub(super) centre: DVec2,
    pub(super) radius: f64,
    pub(super) mask: u32,
}

impl Zone {
    /// A zone for bodies of every layer.
    pub fn new(centre: DVec2, radius: f64) -> Self {
        Self { centre, radius, mask: u32::MAX }
    }

    /// Only for bodies in one of these layers, whatever their own masks.
    pub fn mask(mut self, mask: u32) -> Self {
        self.mask = mask;
        self
    }

    pub(super) fn check(&self) -> Result<(), String> {
        check_vector("zone's centre", self.centre).and(check_range("zone's radius", self.radius, 0.0, FAR))
    }
}
