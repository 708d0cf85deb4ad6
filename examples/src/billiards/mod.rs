//! Scenes of discs whose right answers are known.

mod layouts;
mod pieces;
mod referee;
mod scenes;

use desk_game::Result;
use desk_game::prelude::*;
pub use layouts::{gas_discs, pile_discs};
pub use pieces::Puck;
use pieces::Witness;
use referee::Referee;
use scenes::Table;

use desk_examples::{between, panel, sounds};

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
        Scene::Gas { discs, fill, speed } => scenes::gas(discs, fill, speed, options.seed),
        Scene::Bullets { pairs, speed, radius, gap } => scenes::bullets(pairs, speed, radius, gap)?,
        Scene::Drop { height, restitution } => scenes::drop(height, restitution),
        Scene::Pi { digits } => scenes::pi(digits),
        Scene::Pile { discs } => scenes::pile(discs, options.seed),
    };
    Ok(Game::new("billiards")
        .spawn(space)
        .kind::<Witness>()
        .kind::<Puck>()
        .kind::<Referee>()
        .setup(move |world| {
            world.spawn_all(witnesses.into_iter().map(Witness::new))?;
            world.spawn_all(pucks.into_iter().map(Puck::new))?;
            world.spawn(Referee { scene, corners, energy: referee::energy(world) })?;
            Ok(())
        })
        .sound("knock", sounds::knock())
        .lasts(Duration::from_secs_f64(lasts.min(1e9)))
        .draw(draw)
        .still_when(|view| view.single::<Space>().is_none_or(Space::is_at_rest))
        .report(|view, report| {
            if let Some(referee) = view.single::<Referee>() {
                referee.report(view, report);
            }
            Ok(())
        }))
}

fn draw(view: &View, canvas: &mut Canvas) {
    let (Some(referee), Some(space)) = (view.single::<Referee>(), view.single::<Space>()) else { return };
    let [lower_left, upper_right] = referee.corners;
    let margin = 0.07 * (upper_right - lower_left);
    let low = lower_left - margin;
    let high = upper_right + margin;
    canvas.background(Colour::hex(0x0e1422));
    canvas.look(Camera::showing(low.with_y(high.y), high.with_y(low.y)));

    let point = canvas.point();
    for [start, end] in Space::of(view).walls().flat_map(|found| found.wall.faces()) {
        canvas.line(start, end, 2.0 * point, panel::FAINT);
    }
    for body in Space::of(view).bodies() {
        let by_speed = Colour::hex(0x4dabf7).mix(Colour::hex(0xff922b), body.velocity.length() / 9.0);
        let colour = if body.is_resting { Colour::hex(0x4c8a72) } else { by_speed };
        canvas.circle(body.at, body.radius.max(point), colour);
    }
    let rows =
        [("contacts", space.contacts().to_string()), ("island samples", space.island_samples().to_string())];
    panel::draw(view, canvas, &rows, "F5: pause   F6: step   F7, F8: speed");
}
