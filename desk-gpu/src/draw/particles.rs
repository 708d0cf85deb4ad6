//! Sparks, dust, smoke and rain.
//!
//! Invariant: a particle is a function of the seed, its number and its age. Nothing is kept between frames.

use std::f64::consts::TAU;
use std::ops::Range;
use std::time::Duration;

use desk_core::{Random, math};
use glam::{DVec2, dvec2};

use super::{Canvas, Colour};

/// A burst or a stream of particles. Lengths are in the canvas's units, and speeds in units a second.
///
/// Where each particle is follows from the effect's age and a seed. So particles cost no events, are in no
/// save, and are right after any load or seek.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Particles {
    source: Source,
    /// The shortest and the longest, in seconds.
    life: [f64; 2],
    speed: [f64; 2],
    direction: f64,
    spread: f64,
    area: DVec2,
    gravity: DVec2,
    drag: f64,
    /// At birth and at death.
    sizes: [f64; 2],
    colours: [Colour; 2],
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    Burst { count: u32 },
    Stream { per_second: f64, seconds: f64 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Disc,
    Square,
    Glow,
}

/// One particle at one moment, for a game that draws it in its own way.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Particle {
    /// Its place, counted from the source.
    pub offset: DVec2,
    /// Its width.
    pub size: f64,
    /// Its colour.
    pub colour: Colour,
    /// How long ago it was born. A trail adds `offset` to where the source was then.
    pub age: Duration,
    /// A number from 0 to 1 that is its own for life, to choose a sprite or a spin.
    pub variety: f64,
}

impl Particles {
    /// The most particles of one effect at one moment. Beyond that, the oldest are left out.
    pub const MAX_SHOWN: u32 = 100_000;

    /// `count` particles that are all born at age zero.
    ///
    /// By default they are white discs 0.1 across. They fly off at 1 to 2 units a second in every direction, and
    /// fade out in 0.5 to 1 s.
    pub const fn burst(count: u32) -> Self {
        Self {
            source: Source::Burst { count },
            life: [0.5, 1.0],
            speed: [1.0, 2.0],
            direction: 0.0,
            spread: TAU,
            area: DVec2::ZERO,
            gravity: DVec2::ZERO,
            drag: 0.0,
            sizes: [0.1; 2],
            colours: [Colour::WHITE, Colour::CLEAR],
            form: Form::Disc,
        }
    }

    /// Particles that are born steadily for ever, with the defaults of a [burst](Self::burst).
    pub const fn stream(per_second: f64) -> Self {
        Self { source: Source::Stream { per_second, seconds: f64::INFINITY }, ..Self::burst(0) }
    }

    /// Ends a stream's births at this age. Those that are already born live on.
    pub const fn until(mut self, age: Duration) -> Self {
        if let Source::Stream { seconds, .. } = &mut self.source {
            *seconds = age.as_secs_f64();
        }
        self
    }

    /// Each lives for a time between these.
    pub const fn life(self, shortest: Duration, longest: Duration) -> Self {
        Self { life: [shortest.as_secs_f64(), longest.as_secs_f64()], ..self }
    }

    /// Each starts at a speed between these.
    pub const fn speed(self, slowest: f64, fastest: f64) -> Self {
        Self { speed: [slowest, fastest], ..self }
    }

    /// They start in a fan that is `spread` radians wide, around the direction `angle` radians from x toward y.
    pub const fn toward(self, angle: f64, spread: f64) -> Self {
        Self { direction: angle, spread, ..self }
    }

    /// They start anywhere in a rectangle of this width and height around the source.
    pub const fn area(self, size: DVec2) -> Self {
        Self { area: size, ..self }
    }

    /// Their acceleration.
    pub const fn gravity(self, gravity: DVec2) -> Self {
        Self { gravity, ..self }
    }

    /// They slow down by this many times their velocity each second, as in air.
    pub const fn drag(self, per_second: f64) -> Self {
        Self { drag: per_second, ..self }
    }

    /// Their width at birth and at death.
    pub const fn size(self, first: f64, last: f64) -> Self {
        Self { sizes: [first, last], ..self }
    }

    /// Their colour at birth and at death.
    pub const fn colours(self, first: Colour, last: Colour) -> Self {
        Self { colours: [first, last], ..self }
    }

    /// Draws them as squares, to suit pixel art.
    pub const fn squares(self) -> Self {
        Self { form: Form::Square, ..self }
    }

    /// Draws them as [glows](Canvas::glow).
    pub const fn glows(self) -> Self {
        Self { form: Form::Glow, ..self }
    }

    /// The particles that are alive when the effect has this age, oldest first. Each seed gives other ones.
    pub fn at(&self, age: Duration, seed: u64) -> impl Iterator<Item = Particle> + use<> {
        let style = *self;
        let age = age.as_secs_f64();
        let first_seed = Random::new(seed).bits();
        self.numbers_at(age).filter_map(move |number| {
            let birth = match style.source {
                Source::Burst { .. } => 0.0,
                Source::Stream { per_second, .. } => number as f64 / per_second,
            };
            style.particle(age - birth, Random::new(first_seed.wrapping_add(number)))
        })
    }

    /// The particles that are born by `age`, and may still be alive.
    fn numbers_at(&self, age: f64) -> Range<u64> {
        let longest_life = self.life[0].max(self.life[1]);
        let numbers = match self.source {
            Source::Burst { count } if age < longest_life => 0..count.into(),
            Source::Stream { per_second, seconds } if per_second > 0.0 => {
                let born = ((age * per_second).floor() + 1.0).min((seconds * per_second).ceil());
                ((age - longest_life) * per_second) as u64..born as u64
            }
            _ => 0..0,
        };
        numbers.start.max(numbers.end.saturating_sub(Self::MAX_SHOWN.into()))..numbers.end
    }

    fn particle(&self, age: f64, mut random: Random) -> Option<Particle> {
        let mut share = || (random.bits() >> 11) as f64 / (1_u64 << 53) as f64;
        let life = between(self.life, share());
        if !(0.0..life).contains(&age) {
            return None;
        }
        let start = (dvec2(share(), share()) - 0.5) * self.area;
        let angle = self.direction + (share() - 0.5) * self.spread;
        let velocity = DVec2::from_angle(angle) * between(self.speed, share());
        let [by_velocity, by_gravity] = self.travel(age);
        let lived = age / life;
        Some(Particle {
            offset: start + velocity * by_velocity + self.gravity * by_gravity,
            size: between(self.sizes, lived),
            colour: self.colours[0].mix(self.colours[1], lived),
            age: Duration::try_from_secs_f64(age).ok()?,
            variety: share(),
        })
    }

    /// How far a unit of starting velocity, and a unit of acceleration, have taken a particle by `age`.
    fn travel(&self, age: f64) -> [f64; 2] {
        if (self.drag * age).abs() < 1e-4 {
            return [age, age * age / 2.0];
        }
        let coasted = (1.0 - math::exp(-self.drag * age)) / self.drag;
        [coasted, (age - coasted) / self.drag]
    }
}

fn between([first, last]: [f64; 2], share: f64) -> f64 {
    first + (last - first) * share
}

impl Canvas {
    /// Draws an effect that began `age` ago, with its source at `at`. Each seed gives other particles.
    pub fn particles(&mut self, particles: &Particles, at: DVec2, age: Duration, seed: u64) {
        for Particle { offset, size, colour, .. } in particles.at(age, seed) {
            match particles.form {
                Form::Disc => self.circle(at + offset, size / 2.0, colour),
                Form::Square => self.turned_rect(at + offset, DVec2::splat(size), 0.0, colour),
                Form::Glow => self.glow(at + offset, size / 2.0, colour),
            }
        }
    }
}
