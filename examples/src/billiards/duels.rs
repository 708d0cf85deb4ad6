//! One or two bodies at a time.

use desk_game::prelude::*;
use desk_game::space::Rested;
use desk_game::{Error, Result};

use super::Table;

/// Notes the time of each contact.
#[derive(Clone, Serialize, Deserialize)]
pub struct Witness {
    body: Body,
    pub contacts: Vec<Time>,
    pub rested: Option<Time>,
}

impl Witness {
    pub fn new(disc: Disc) -> Self {
        Self { body: Body::new(disc), contacts: Vec::new(), rested: None }
    }
}

impl Object for Witness {
    fn define(kind: &mut Kind<Self>) {
        kind.named("witness").on("contact", |witness, _: Contact, cx| witness.contacts.push(cx.now()));
        kind.on("rested", |witness, _: Rested, cx| witness.rested = Some(cx.now()));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
    }
}

pub fn bullets(pairs: u32, speed: f64, radius: f64, gap: f64) -> Result<Table> {
    if gap < 2.0 * radius {
        return Err(Error::other(format!(
            "bullets of radius {radius} overlap at a gap of {gap}; give --gap at least {}",
            2.0 * radius
        )));
    }
    let lane = (4.0 * radius).max((gap / 50.0).min(1e5));
    let [witnesses, pucks] = [-1.0, 1.0].map(|side| {
        let bullet = |pair: u32| Disc::new(dvec2(side * gap / 2.0, lane * f64::from(pair)), radius);
        (0..pairs)
            .map(|pair| bullet(pair).velocity(-side * speed * DVec2::X).material(Material::ELASTIC))
            .collect()
    });
    let corners = [dvec2(-gap / 2.0, -lane), dvec2(gap / 2.0, lane * f64::from(pairs))];
    Ok(Table { space: Space::new().exact(10_000), pucks, witnesses, corners, lasts: gap / speed + 1e-6 })
}

pub fn drop(height: f64, restitution: f64) -> Table {
    let space = Space::new().gravity(dvec2(0.0, -9.81)).wall(Wall::segment(-DVec2::X, DVec2::X));
    let witnesses = vec![Disc::new(dvec2(0.0, height + 0.1), 0.1).material(Material::new(restitution, 0.4))];
    let (fall, bounces) =
        ((2.0 * height / 9.81).sqrt(), ((1.0 + restitution) / (1.0 - restitution)).min(2000.0));
    Table {
        space,
        pucks: Vec::new(),
        witnesses,
        corners: [dvec2(-1.0, 0.0), dvec2(1.0, height + 0.2)],
        lasts: fall * bounces + 1.0,
    }
}

pub fn pi(digits: u32) -> Table {
    let space = Space::new().exact(u32::MAX).wall(Wall::segment(-DVec2::Y, DVec2::Y));
    let light = Disc::new(dvec2(1.25, 0.0), 0.25).mass(1.0);
    let heavy = Disc::new(dvec2(3.0, 0.0), 0.5).mass(100_u64.pow(digits - 1) as f64).velocity(-DVec2::X);
    let pucks = [light, heavy].map(|disc| disc.material(Material::ELASTIC)).into();
    Table { space, pucks, witnesses: Vec::new(), corners: [dvec2(0.0, -1.0), dvec2(8.0, 1.0)], lasts: 1000.0 }
}
