//! The scene of `fixtures/space-1.save`, which the first release wrote at `SAVED_AT`. It must stay as it is.
//! `fixtures/space-2.save` is the same scene in format 2, with version 1 of the space's tuning.
//!
//! It has a body in each state that the first release knew, freed numbers, a lift, a zone, and inputs that have yet
//! to land. Each probe notes its own body's motion at the moment of the save.

use desk_game::WorldBuilder;
use desk_game::prelude::*;

pub const SAVED_AT: Time = Time::from_secs(3);

#[derive(Clone, Serialize, Deserialize)]
pub struct Probe {
    pub name: String,
    pub body: Option<Body>,
    wall: Option<Wall>,
    zone: Option<Zone>,
    /// Its place and its velocity, and whether it was resting.
    pub noted: Option<(DVec2, DVec2, bool)>,
    /// How many more times it was told `Entered` than `Left`.
    pub overlaps: i32,
    pub pushes: u32,
}

#[derive(Clone, Serialize, Deserialize)]
enum Cue {
    Note,
    Push,
    Slow,
    Go,
}

impl Object for Probe {
    fn define(kind: &mut Kind<Self>) {
        kind.named("probe");
        kind.on("entered", |probe, _: Entered, _| probe.overlaps += 1)
            .on("left", |probe, _: Left, _| probe.overlaps -= 1);
        kind.on("cue", |probe, cue: Cue, cx| match (cue, &mut probe.body) {
            (Cue::Note, Some(body)) => {
                probe.noted = Some((body.position(cx), body.velocity(cx), body.is_resting(cx)))
            }
            (Cue::Push, Some(body)) => {
                body.push(body.mass() * DVec2::Y, cx);
                probe.pushes += 1;
            }
            (Cue::Slow, _) => cx.set_pace(cx.id(), 0.5),
            (Cue::Go, _) => cx.despawn(),
            _ => {}
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        if let Some(body) = &mut self.body {
            body.enter(cx);
        }
        if let Some(wall) = &self.wall {
            wall.enter(cx);
        }
        if let Some(zone) = &self.zone {
            zone.enter(cx);
        }
    }
}

pub fn kinds() -> WorldBuilder {
    World::builder().kind::<Space>().kind::<Probe>()
}

/// The world at `SAVED_AT`.
pub fn scene() -> World {
    let mut world = kinds().build().unwrap();
    let floor = Wall::chain([dvec2(-30.0, 0.0), dvec2(0.0, 0.0), dvec2(90.0, 0.0)]);
    let cup = Wall::chain([dvec2(-20.25, 2.0), dvec2(-20.25, 0.0), dvec2(-19.75, 0.0), dvec2(-19.75, 2.0)]);
    world.spawn(Space::new().gravity(dvec2(0.0, -9.81)).wall(floor).wall(cup)).unwrap();
    let mut add = |name: &str, disc: Option<Disc>, wall: Option<Wall>, zone: Option<Zone>| {
        let body = disc.map(Body::new);
        world
            .spawn(Probe { name: name.to_owned(), body, wall, zone, noted: None, overlaps: 0, pushes: 0 })
            .unwrap()
    };
    let upright = |x: f64| Wall::segment(dvec2(x, 4.0), dvec2(x, 9.0));
    let disc = |x: f64, y: f64| Disc::new(dvec2(x, y), 0.1);
    let gone = add("gone", Some(disc(-25.0, 1.0)), Some(upright(-25.0)), Some(Zone::new(DVec2::ZERO, 1.0)));
    let legs = [(dvec2(0.0, 5.0), Duration::from_secs(10)), (DVec2::ZERO, Duration::from_secs(10))];
    add("lift", None, Some(Wall::segment(dvec2(-11.0, 1.0), dvec2(-9.0, 1.0)).patrol(legs)), None);
    add("clay", None, Some(upright(-4.0).material(Material::new(0.0, 1.0).lodges(5.0))), None);
    add(
        "rubber",
        None,
        Some(upright(4.0).material(Material::ELASTIC.squashes(Duration::from_secs(4)))),
        None,
    );
    add("zone", None, None, Some(Zone::new(dvec2(-15.0, 0.0), 1.0)));
    add("rider", Some(disc(-10.0, 1.2)), None, None);
    let stopped = add("stopped", Some(disc(-15.0, 0.3)), None, None);
    add("lodged", Some(disc(-3.0, 6.0).velocity(-20.0 * DVec2::X)), None, None);
    add("squashed", Some(disc(3.0, 6.0).velocity(20.0 * DVec2::X)), None, None);
    add(
        "sliding",
        Some(disc(10.0, 0.1).velocity(9.0 * DVec2::X).material(Material::new(0.0, 0.1))),
        None,
        None,
    );
    let slowed = add("flying", Some(disc(-28.0, 99.0).acceleration(0.1 * DVec2::X)), None, None);
    for number in 0..6 {
        add(
            "piled",
            Some(disc(-20.1 + 0.04 * f64::from(number), 0.2 + 0.25 * f64::from(number))),
            None,
            None,
        );
    }

    let door = world.door();
    door.send(slowed, Time::from_secs(1), Cue::Slow);
    door.send(gone, Time::from_secs(2), Cue::Go);
    door.broadcast(SAVED_AT, Cue::Note);
    door.send(stopped, Time::from_secs(4), Cue::Push);
    door.send(stopped, Time::from_secs(5), Cue::Push);
    world.advance_to(SAVED_AT).unwrap();
    world
}
