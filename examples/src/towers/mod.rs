//! A tower defence. Enemies find their way around whatever the player builds, and towers sleep until one
//! comes in range.

mod enemy;
mod field;
mod hud;
mod keep;
mod menu;
mod picture;
mod script;
mod shot;
mod sounds;
mod tower;
mod waves;

use desk_game::prelude::*;
use desk_game::{Message, Report, Result};
pub use enemy::Enemy;
pub use field::Field;
pub use keep::Keep;
use shot::{Bullet, Flash, Shell};
pub use tower::{Design, Tower};
use waves::Waves;

// The collision layers.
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
    /// Pauses or resumes.
    Pause,
    /// Switches between three times the speed and the usual speed.
    Hurry,
    /// Opens or closes the menu.
    Menu,
}

/// Build towers with the mouse, and hold out for twenty waves.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// In place of the waves, keep this many enemies on the field. They cannot hurt the base
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    enemies: Option<u32>,
    /// Where the menu saves and loads
    #[arg(long, value_name = "F", default_value = "towers.save")]
    slot: std::path::PathBuf,
}

/// The game.
pub fn game(flags: Flags, _: &mut Options) -> Result<Game> {
    let bindings = default_bindings();
    let art = picture::Art::load()?;
    let is_siege = flags.enemies.is_some();
    let game = Game::new("towers")
        .spawn(Space::new())
        .spawn(Field::new()?)
        .spawn(Keep::new(is_siege))
        .spawn(Waves::new(flags.enemies))
        .kind::<Enemy>()
        .kind::<Tower>()
        .kind::<Bullet>()
        .kind::<Shell>()
        .kind::<Flash>()
        .script(script::Script)
        .lasts(Duration::from_secs(if is_siege { 10 } else { 60 }))
        .actions(bindings.clone())
        .menu(menu::game(bindings.clone(), flags.slot))
        .draw(move |view, canvas| picture::draw(view, canvas, &art, &bindings))
        .report(summarise);
    Ok(sounds::add_to(game))
}

fn default_bindings() -> Bindings<Action> {
    let picks =
        Design::ALL.into_iter().zip('1'..).map(|(design, key)| (Action::Pick(design), Button::Key(key)));
    Bindings::new(picks.chain([
        (Action::Use, Button::MouseLeft),
        (Action::Sell, Button::MouseRight),
        (Action::NextWave, Button::Key('n')),
        (Action::Pause, Button::Space),
        (Action::Hurry, Button::Key('f')),
        (Action::Menu, Button::Escape),
    ]))
}

fn summarise(view: &View, report: &mut Report) -> Result {
    if let Some(waves) = view.single::<Waves>() {
        report.set("wave", waves.number);
    }
    if let Some(keep) = view.single::<Keep>() {
        report.set("credits", keep.credits).set("base_health", keep.health).set("kills", keep.kills);
    }
    report.set("enemies", view.population::<Enemy>());
    Ok(())
}

/// Shows the field in units of tiles, with the score above it and the shop below.
fn camera() -> Camera {
    Camera::showing(dvec2(0.0, -1.0), dvec2(32.0, 17.0))
}

/// Sends to the only object of kind `U`.
fn tell<U: Object>(message: impl Message, cx: &mut Context<impl Object>) {
    if let Some(id) = cx.only::<U>() {
        cx.send(id, message);
    }
}

fn centre(tile: IVec2) -> DVec2 {
    tile.as_dvec2() + 0.5
}

fn tile_at(place: DVec2) -> IVec2 {
    place.floor().as_ivec2()
}
