//! What a body starts as.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::check::{Checked, check_range, check_vector};
use super::shape::Core;
use super::{Filter, Material, Shape, is_default};

/// The shape and the first state of a [`Body`](crate::space::Body). [`Disc::new`] describes a disc, and
/// [`Shape::at`] a box or a capsule.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Disc {
    pub(in crate::parts::space) at: DVec2,
    pub(in crate::parts::space) velocity: DVec2,
    pub(in crate::parts::space) acceleration: DVec2,
    radius: f64,
    pub(in crate::parts::space) mass: f64,
    pub(in crate::parts::space) falls: bool,
    pub(in crate::parts::space) material: Material,
    pub(in crate::parts::space) filter: Filter,
    #[serde(default, skip_serializing_if = "is_default")]
    core: Core,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(in crate::parts::space) is_sensor: bool,
}

impl Disc {
    /// A disc at rest, in every layer, whose mass is its area and whose restitution and friction are 0.4.
    pub fn new(at: DVec2, radius: f64) -> Self {
        Self::shaped(at, Shape::disc(radius))
    }

    pub(super) fn shaped(at: DVec2, shape: Shape) -> Self {
        Self {
            at,
            velocity: DVec2::ZERO,
            acceleration: DVec2::ZERO,
            radius: shape.radius,
            mass: shape.area(),
            falls: true,
            material: Material::new(0.4, 0.4),
            filter: Filter::ALL,
            core: shape.core,
            is_sensor: false,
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

    /// The layers that it is in, and the layers that it collides with, a bit for each. Two things collide
    /// only if each is in a layer of the other's mask.
    pub fn layers(mut self, layers: u32, mask: u32) -> Self {
        self.filter = Filter { layers, mask };
        self
    }

    /// Makes it a sensor, which collides with nothing. It acts as a zone of its own shape for the bodies in
    /// the layers of its mask, and so sends [`Entered`](crate::space::Entered) and [`Left`](crate::space::Left).
    pub fn sensor(mut self) -> Self {
        self.is_sensor = true;
        self
    }

    pub(in crate::parts::space) fn shape(&self) -> Shape {
        Shape { radius: self.radius, core: self.core }
    }

    pub(in crate::parts::space) fn set_shape(&mut self, shape: Shape) {
        self.radius = shape.radius;
        self.core = shape.core;
    }

    pub(in crate::parts::space) fn check(&self) -> Checked {
        check_vector("position", self.at)?;
        check_vector("velocity", self.velocity)?;
        check_vector("acceleration", self.acceleration)?;
        self.shape().check()?;
        check_range("mass", self.mass, 1e-30, 1e30)?;
        self.material.check()
    }
}
