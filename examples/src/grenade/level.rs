//! The ground, and what stands on it.

use desk_game::Result;
use desk_game::prelude::*;

use super::projectiles::{Blast, Fireball, Missile};

pub const GROUND: [DVec2; 10] = [
    dvec2(-60.0, 40.0),
    dvec2(-3.0, 3.0),
    dvec2(5.0, 3.0),
    dvec2(10.0, 1.0),
    dvec2(19.0, 1.0),
    dvec2(23.0, 2.6),
    dvec2(29.0, 2.6),
    dvec2(32.0, 1.4),
    dvec2(43.0, 1.4),
    dvec2(100.0, 40.0),
];

pub fn space() -> Space {
    Space::new().gravity(dvec2(0.0, -9.81)).wall(Wall::chain(GROUND).material(Material::new(0.7, 0.6)))
}

/// What a block is made of.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stuff {
    /// Bullets rebound from it.
    Concrete,
    /// Bullets lodge in it.
    Clay,
    /// A missile or a blast destroys it, and nothing else does.
    Brick,
}

/// An upright wall.
#[derive(Clone, Serialize, Deserialize)]
pub struct Block {
    /// What it is made of.
    pub stuff: Stuff,
    /// Its lower left and upper right corner.
    pub corners: [DVec2; 2],
}

impl Block {
    fn crumble(&mut self, cx: &mut Context<Self>) {
        if self.stuff == Stuff::Brick {
            cx.spawn(Fireball::dust(self.corners[0].midpoint(self.corners[1])));
            cx.despawn();
        }
    }
}

impl Object for Block {
    fn define(kind: &mut Kind<Self>) {
        kind.named("block").on("blast", |block, _: Blast, cx| block.crumble(cx));
        kind.on("contact", |block, contact: Contact, cx| {
            if cx.is::<Missile>(contact.other) {
                block.crumble(cx);
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let material = match self.stuff {
            Stuff::Concrete => Material::new(0.8, 0.3),
            Stuff::Clay => Material::new(0.05, 1.0).lodges(25.0),
            Stuff::Brick => Material::new(0.4, 0.6),
        };
        Wall::rect(self.corners[0], self.corners[1]).material(material).enter(cx);
    }
}

/// Something to hurt.
#[derive(Clone, Serialize, Deserialize)]
pub struct Barrel {
    /// Its disc.
    pub body: Body,
    /// From 100 down.
    pub health: f64,
}

impl Object for Barrel {
    fn define(kind: &mut Kind<Self>) {
        kind.named("barrel").on("blast", |barrel, blast: Blast, cx| {
            let away = (barrel.body.position(cx) - blast.from).normalize_or_zero() + DVec2::Y;
            barrel.body.push(away * blast.power * 0.1 * barrel.body.mass(), cx);
            barrel.health -= blast.power;
            if barrel.health <= 0.0 {
                cx.spawn(Fireball::dust(barrel.body.position(cx)));
                cx.despawn();
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
    }
}

pub fn build(world: &mut World) -> Result {
    let block = |stuff, x: f64, y: f64, width: f64, height: f64| Block {
        stuff,
        corners: [dvec2(x, y), dvec2(x + width, y + height)],
    };
    world.spawn_all([
        block(Stuff::Brick, 14.0, 1.0, 0.6, 3.2),
        block(Stuff::Brick, 24.0, 2.6, 0.6, 4.0),
        block(Stuff::Concrete, 26.5, 9.0, 6.0, 0.7),
        block(Stuff::Clay, 37.5, 1.4, 2.0, 8.0),
    ])?;
    let places = [
        (16.0, 1.5),
        (17.1, 1.5),
        (26.2, 3.1),
        (27.4, 3.1),
        (28.5, 10.2),
        (30.5, 10.2),
        (34.0, 1.9),
        (35.5, 1.9),
    ];
    let barrel = |(x, y)| Barrel { body: Body::new(Disc::new(dvec2(x, y), 0.5).mass(20.0)), health: 100.0 };
    world.spawn_all(places.map(barrel))?;
    Ok(())
}
