//! Scenes of discs whose right answers are known.

mod crowds;
mod duels;

pub use crowds::{gas_discs, pile_discs};
use desk_game::prelude::*;
use desk_game::{Options, Report, Result};
use duels::Witness;

use crate::{between, panel};

/// Scenes of discs whose right answers are known.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    #[command(subcommand)]
    scene: Option<Scene>,
}

#[derive(Clone, Debug, Serialize, Deserialize, clap::Subcommand)]
enum Scene {
    /// Elastic discs, 1 m across, in a box. This is the default
    Gas {
        /// How many
        #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=2_000_000))]
        discs: u32,
        /// The share of the box that they cover
        #[arg(long, default_value_t = 0.2, value_parser = between(1e-6, 0.7))]
        fill: f64,
        /// The speed at which each starts
        #[arg(long, value_name = "V", default_value_t = 5.0, value_parser = between(0.0, 1e6))]
        speed: f64,
    },
    /// Pairs of bullets that meet head on, each in a lane of its own
    Bullets {
        /// How many pairs
        #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
        pairs: u32,
        /// The speed of each bullet
        #[arg(long, value_name = "V", default_value_t = 300.0, value_parser = between(1e-6, 1e9))]
        speed: f64,
        /// Its radius
        #[arg(long, value_name = "R", default_value_t = 0.01, value_parser = between(1e-9, 1e5))]
        radius: f64,
        /// How far apart a pair starts, from centre to centre
        #[arg(long, value_name = "D", default_value_t = 20.0, value_parser = between(1e-9, 1e9))]
        gap: f64,
    },
    /// A ball bounces to rest
    Drop {
        /// From its lowest point
        #[arg(long, value_name = "H", default_value_t = 1.0, value_parser = between(0.0, 1e9))]
        height: f64,
        /// The share of its speed that each bounce gives back
        #[arg(long, value_name = "E", default_value_t = 0.5, value_parser = between(0.0, 1.0))]
        restitution: f64,
    },
    /// Two bodies and a wall count the digits of pi
    Pi {
        /// How many digits: 4 gives 3141 collisions
        #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=9))]
        digits: u32,
    },
    /// Discs are poured into a box, and fall asleep
    Pile {
        /// How many
        #[arg(long, value_name = "N", default_value_t = 500, value_parser = clap::value_parser!(u32).range(1..=200_000))]
        discs: u32,
    },
}

/// The game.
pub fn game(flags: Flags, options: &mut Options) -> Result<Game> {
    let scene = flags.scene.unwrap_or(Scene::Gas { discs: 1000, fill: 0.2, speed: 5.0 });
    let Table { space, pucks, witnesses, corners, lasts } = match scene {
        Scene::Gas { discs, fill, speed } => crowds::gas(discs, fill, speed, options.seed),
        Scene::Bullets { pairs, speed, radius, gap } => duels::bullets(pairs, speed, radius, gap)?,
        Scene::Drop { height, restitution } => duels::drop(height, restitution),
        Scene::Pi { digits } => duels::pi(digits),
        Scene::Pile { discs } => crowds::pile(discs, options.seed),
    };
    Ok(Game::new("billiards")
        .spawn(space)
        .kind::<Witness>()
        .kind::<Puck>()
        .kind::<Referee>()
        .setup(move |world| {
            world.spawn_all(witnesses.into_iter().map(Witness::new))?;
            world.spawn_all(pucks.into_iter().map(Puck::new))?;
            Ok(world.spawn(Referee { scene, corners, energy: crowds::energy(world) }).map(drop)?)
        })
        .lasts(Duration::from_secs_f64(lasts.min(1e9)))
        .draw(draw)
        .still_when(|view| view.all::<Space>().all(|(_, space)| space.is_at_rest()))
        .report(|view, report| {
            view.all::<Referee>().for_each(|(_, referee)| referee.report(view, report));
            Ok(())
        }))
}

/// A scene, laid out.
struct Table {
    space: Space,
    pucks: Vec<Disc>,
    witnesses: Vec<Disc>,
    /// Of what is shown: the lower left and the upper right.
    corners: [DVec2; 2],
    /// In seconds.
    lasts: f64,
}

/// Keeps the scene in the world, so that a save or a journal knows which it is.
#[derive(Clone, Serialize, Deserialize)]
struct Referee {
    scene: Scene,
    corners: [DVec2; 2],
    /// At the start.
    energy: f64,
}

impl Object for Referee {
    fn define(kind: &mut Kind<Self>) {
        kind.named("referee");
    }
}

impl Referee {
    fn report(&self, world: &World, report: &mut Report) {
        let seen = || {
            world.all::<Witness>().flat_map(|(_, witness)| &witness.contacts).map(|time| time.as_secs_f64())
        };
        match self.scene {
            Scene::Gas { .. } => report
                .set("collisions", contacts(world))
                .set("energy_start", self.energy)
                .set("energy_end", crowds::energy(world)),
            Scene::Bullets { .. } => {
                report.set("hits", seen().count()).set("first_hit_s", seen().reduce(f64::min))
            }
            Scene::Drop { .. } => {
                let rested = world.all::<Witness>().find_map(|(_, ball)| ball.rested);
                report
                    .set("bounces_s", seen().collect::<Vec<_>>())
                    .set("rest_s", rested.map(Time::as_secs_f64))
            }
            Scene::Pi { .. } => report.set("collisions", contacts(world)),
            Scene::Pile { .. } => {
                let rested =
                    world.all::<Puck>().map(|(_, puck)| puck.rested.filter(|_| puck.body.is_resting(world)));
                report.set(
                    "asleep_s",
                    rested
                        .collect::<Option<Vec<_>>>()
                        .and_then(|times| times.into_iter().max())
                        .map(Time::as_secs_f64),
                )
            }
        };
        if matches!(self.scene, Scene::Gas { .. } | Scene::Pile { .. }) {
            crowds::inspect(world, self.corners[1], report);
        }
    }
}

/// A disc that notes when it came to rest. It does not listen for contacts, so they cost no messages.
#[derive(Clone, Serialize, Deserialize)]
pub struct Puck {
    /// Its disc.
    pub body: Body,
    rested: Option<Time>,
}

impl Puck {
    /// A puck with this disc.
    pub fn new(disc: Disc) -> Self {
        Self { body: Body::new(disc), rested: None }
    }
}

impl Object for Puck {
    fn define(kind: &mut Kind<Self>) {
        kind.named("puck").on("rested", |puck, _: desk_game::space::Rested, cx| puck.rested = Some(cx.now()));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
    }
}

fn contacts(world: &World) -> u64 {
    world.all::<Space>().map(|(_, space)| space.contacts()).sum()
}

fn draw(view: &View, canvas: &mut Canvas) {
    let Some((_, &Referee { corners: [a, b], .. })) = view.all().next() else { return };
    let (low, high) = (a - 0.07 * (b - a), b + 0.07 * (b - a));
    canvas.background(Colour::hex(0x0e1422));
    canvas.look(Camera::showing(low.with_y(high.y), high.with_y(low.y)));
    let (point, space) = (canvas.point(), Space::of(view));
    for ends in space.walls().flat_map(|found| found.wall.points().windows(2)) {
        canvas.line(ends[0], ends[1], 2.0 * point, panel::FAINT);
    }
    for body in space.bodies() {
        let moving = Colour::hex(0x4dabf7).mix(Colour::hex(0xff922b), body.velocity.length() / 9.0);
        canvas.circle(
            body.at,
            body.radius.max(point),
            if body.is_resting { Colour::hex(0x4c8a72) } else { moving },
        );
    }
    let pins = view.all::<Space>().map(|(_, space)| space.pins()).sum::<u64>();
    panel::draw(
        view,
        canvas,
        &[("contacts", contacts(view).to_string()), ("pins", pins.to_string())],
        "F5: pause   F6: step   F7, F8: speed",
    );
}
