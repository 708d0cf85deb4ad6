//! A grenade's flight is sampled at its own rate, for its drag and its trail. Its fuse is a timer, so it
//! explodes 1.76 s after the throw, between samples, wherever it then is.

mod level;
mod picture;
mod player;
mod projectiles;

use desk_game::Result;
use desk_game::prelude::*;
use desk_game::sound::Listener;
pub use level::{Barrel, Block, Stuff};
use player::Script;
pub use player::{Player, foresee};
use projectiles::Fireball;
pub use projectiles::{Ball, Bullet, Grenade, Missile};

use desk_examples::sounds::{self, Note, Timbre};

const DAY: f64 = 86_400.0;

/// Aim and throw with the mouse.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// How many grenades the script throws, at odd times within the first 2 s
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    grenades: u32,
    /// Start the clock on this day of a server's life
    #[arg(long, value_name = "D", default_value_t = 0.0, value_parser = desk_examples::between(0.0, 100_000.0))]
    start_days: f64,
}

/// The game.
pub fn game(flags: Flags, _: &mut Options) -> Result<Game> {
    Ok(Game::new("grenade")
        .world(|world| world.start(Time::ZERO + Duration::from_secs_f64(flags.start_days * DAY)))
        .spawn(level::space())
        .spawn(Player::default())
        .kind::<Block>()
        .kind::<Barrel>()
        .kind::<Grenade>()
        .kind::<Bullet>()
        .kind::<Missile>()
        .kind::<Ball>()
        .kind::<Fireball>()
        .setup(level::build)
        .script(Script { grenades: flags.grenades })
        .sound("throw", sounds::whoosh())
        .sound("shot", sounds::shot())
        .sound("launch", sounds::clip([Note::new(Timbre::Noise, 300.0, 0.9).to(3500.0)]))
        .sound("bounce", sounds::knock())
        .sound("boom", sounds::boom(1.3))
        .listener(Listener::new(dvec2(20.0, 8.0), 12.0, 120.0))
        .lasts(Duration::from_secs(4))
        .draw(picture::draw)
        .still_when(|view| {
            view.population::<Fireball>() + view.population::<Grenade>() == 0
                && view.single::<Space>().is_none_or(Space::is_at_rest)
        })
        .report(|view, report| {
            if let Some(player) = view.single::<Player>() {
                let fuses: Vec<_> = player.fuses.iter().map(Duration::as_nanos).collect();
                report.set("thrown", player.thrown).set("exploded", fuses.len()).set("fuses_ns", fuses);
            }
            Ok(())
        }))
}
