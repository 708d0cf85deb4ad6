//! One or two bodies at a time.

use desk_game::prelude::*;
use desk_game::space::Rested;
use desk_game::{Error, Result};

use super::{Puck, contacts};

/// Notes the time of each contact.
#[derive(Clone, Serialize, Deserialize)]
struct Witness {
    body: Body,
    contacts: Vec<Time>,
    rested: Option<Time>,
}

impl Witness {
    fn new(disc: Disc) -> Self {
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

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds.min(1e9))
}

pub fn bullets(pairs: u32, speed: f64, radius: f64, gap: f64) -> Result<(Game, [DVec2; 2])> {
    if gap < 2.0 * radius {
        return Err(Error::other(format!(
            "bullets of radius {radius} overlap at a gap of {gap}; give --gap at least {}",
            2.0 * radius
        )));
    }
    let lane = (4.0 * radius).max(gap / 50.0);
    let bullet = move |pair: u32, side: f64| {
        Disc::new(dvec2(side * gap / 2.0, lane * f64::from(pair)), radius)
            .velocity(-side * speed * DVec2::X)
            .material(Material::ELASTIC)
    };
    let game = Game::new("bullets").spawn(Space::new().exact(10_000)).kind::<Witness>().kind::<Puck>().setup(
        move |world| {
            world.spawn_all((0..pairs).map(|pair| Witness::new(bullet(pair, -1.0))))?;
            Ok(world.spawn_all((0..pairs).map(|pair| Puck::new(bullet(pair, 1.0)))).map(std::mem::drop)?)
        },
    );
    let game = game.lasts(seconds(gap / speed + 1e-6)).report(|view, report| {
        let hits = || view.all::<Witness>().flat_map(|(_, witness)| &witness.contacts);
        report.set("hits", hits().count()).set("first_hit_s", hits().min().map(|time| time.as_secs_f64()));
        Ok(())
    });
    Ok((game, [dvec2(-gap / 2.0, -lane), dvec2(gap / 2.0, lane * f64::from(pairs))]))
}

pub fn drop(height: f64, restitution: f64) -> (Game, [DVec2; 2]) {
    let space = Space::new().gravity(dvec2(0.0, -9.81)).wall(Wall::segment(-DVec2::X, DVec2::X));
    let ball = Disc::new(dvec2(0.0, height + 0.1), 0.1).material(Material::new(restitution, 0.4));
    let (fall, bounces) =
        ((2.0 * height / 9.81).sqrt(), ((1.0 + restitution) / (1.0 - restitution)).min(2000.0));
    let game =
        Game::new("drop").spawn(space).spawn(Witness::new(ball)).lasts(seconds(fall * bounces + 1.0)).report(
            |view, report| {
                for (_, ball) in view.all::<Witness>() {
                    let bounces: Vec<_> = ball.contacts.iter().map(|time| time.as_secs_f64()).collect();
                    report.set("bounces_s", bounces).set("rest_s", ball.rested.map(Time::as_secs_f64));
                }
                Ok(())
            },
        );
    (game, [dvec2(-1.0, 0.0), dvec2(1.0, height + 0.2)])
}

pub fn pi(digits: u32) -> (Game, [DVec2; 2]) {
    let space = Space::new().exact(u32::MAX).wall(Wall::segment(-DVec2::Y, DVec2::Y));
    let light = Disc::new(dvec2(1.25, 0.0), 0.25).mass(1.0).material(Material::ELASTIC);
    let heavy = Disc::new(dvec2(3.0, 0.0), 0.5)
        .mass(100_u64.pow(digits - 1) as f64)
        .velocity(-DVec2::X)
        .material(Material::ELASTIC);
    let game = Game::new("pi")
        .spawn(space)
        .spawn(Puck::new(light))
        .spawn(Puck::new(heavy))
        .lasts(seconds(1000.0))
        .report(|view, report| {
            report.set("collisions", contacts(view));
            Ok(())
        });
    (game, [dvec2(0.0, -1.0), dvec2(8.0, 1.0)])
}
