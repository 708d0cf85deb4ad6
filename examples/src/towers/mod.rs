//! A tower defence. Enemies find their way around whatever the player builds, and towers sleep until one
//! comes in range.

mod enemy;
mod field;
mod keep;
mod menu;
mod picture;
mod script;
mod shot;
mod tower;
mod waves;

use desk_game::Result;
use desk_game::prelude::*;
pub use enemy::Enemy;
pub use field::Field;
pub use keep::Keep;
use shot::{Bullet, Flash, Shell};
pub use tower::{Design, Tower};
use waves::Waves;

/// The corners of the picture, in tiles. The score lies above the field, and the shop below.
const VIEW: [DVec2; 2] = [dvec2(0.0, -1.0), dvec2(32.0, 17.0)];
/// The layers of the space.
const ENEMIES: u32 = 1;
const SHOTS: u32 = 2;

/// What the player's buttons mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// Builds, upgrades, or picks what is under the pointer.
    Use,
    /// Sells the tower under the pointer.
    Sell,
    /// Picks what to build.
    Pick(Design),
    /// Calls the next wave early, for a bonus.
    NextWave,
    /// Stops time, or lets it go on.
    Pause,
    /// Runs at three times the speed, or at the usual one.
    Hurry,
    /// Opens or closes the menu.
    Menu,
}

/// Build towers with the mouse, and hold out for twenty waves.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// In place of the waves, keep this many enemies on the field, who cannot hurt the base
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    enemies: Option<u32>,
    /// Where the menu saves and loads
    #[arg(long, value_name = "F", default_value = "towers.save")]
    slot: std::path::PathBuf,
}

/// The game.
pub fn game(flags: Flags, _: &mut Options) -> Result<Game> {
    let picks =
        Design::ALL.into_iter().zip('1'..).map(|(design, key)| (Action::Pick(design), Button::Key(key)));
    let bindings = Bindings::new(picks.chain([
        (Action::Use, Button::MouseLeft),
        (Action::Sell, Button::MouseRight),
        (Action::NextWave, Button::Key('n')),
        (Action::Pause, Button::Space),
        (Action::Hurry, Button::Key('f')),
        (Action::Menu, Button::Escape),
    ]));
    let (art, keys) = (picture::Art::load()?, bindings.clone());
    Ok(Game::new("towers")
        .spawn(Space::new())
        .spawn(Field::new()?)
        .spawn(Keep::new(flags.enemies.is_some()))
        .spawn(Waves::new(flags.enemies))
        .kind::<Enemy>()
        .kind::<Tower>()
        .kind::<Bullet>()
        .kind::<Shell>()
        .kind::<Flash>()
        .script(script::Script)
        .lasts(Duration::from_secs(if flags.enemies.is_some() { 10 } else { 60 }))
        .actions(bindings.clone())
        .menu(menu::game(bindings, flags.slot))
        .draw(move |view, canvas| picture::draw(view, canvas, &art, &keys))
        .report(|view, report| {
            view.all::<Waves>().for_each(|(_, waves)| _ = report.set("wave", waves.number));
            for (_, keep) in view.all::<Keep>() {
                report.set("credits", keep.credits).set("base_health", keep.health).set("kills", keep.kills);
            }
            report.set("enemies", view.population::<Enemy>());
            Ok(())
        }))
}

/// Sends to the only object of kind `U`.
fn tell<U: Object>(message: impl desk_game::Message, cx: &mut Context<impl Object>) {
    cx.only::<U>().into_iter().for_each(|id| cx.send(id, message.clone()));
}

fn centre(tile: IVec2) -> DVec2 {
    tile.as_dvec2() + 0.5
}

fn tile_at(place: DVec2) -> IVec2 {
    place.floor().as_ivec2()
}
