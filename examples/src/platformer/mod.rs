//! A platformer. A fox runs through two Tiled maps, over slopes, shelves and lifts, and stomps on what is in the way.
//!
//! The hero is never sampled: it is told what the player wants, and the space carries it from event to event.
//!
//! | To see how | Read |
//! |---|---|
//! | A map becomes objects, and what a map must have | `plan.rs` |
//! | One level leads to the next | `stage.rs` |
//! | Running and jumping are made to feel right | `hero.rs` |
//! | Keys, a gamepad and fingers become actions | `controls.rs` |

// The world.
mod controls;
mod enemy;
mod hero;
mod lift;
mod plan;
mod prop;
mod route;
mod script;
mod stage;

// What is seen and heard.
mod assets;
mod hud;
mod picture;
mod sounds;

use std::path::PathBuf;

use assets::Art;
pub use controls::Action;
use controls::TouchPad;
use desk_game::prelude::*;
use desk_game::{CameraRig, Message, Report, Result};
pub use enemy::Enemy;
pub use hero::Hero;
use lift::Lift;
use plan::{Atlas, Plan};
use prop::{Pit, Prop};
use script::Script;
pub use stage::{Retry, Score, Stage};

// The collision layers.
const HERO: u32 = 1;
const ENEMIES: u32 = 2;

/// Run with the arrows or A and D, jump with Space, drop through a shelf with Down, and pause with Escape.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// Play this Tiled map in place of the built-in levels. It needs a `start`, a `goal` and solid ground
    #[arg(long, value_name = "F.tmx")]
    level: Option<PathBuf>,
}

/// The game.
pub fn game(flags: Flags, options: &mut Options) -> Result<Game> {
    let levels = match &flags.level {
        Some(path) => {
            options.files.reads("--level", path);
            vec![assets::load_level(path)?]
        }
        None => assets::built_in_levels()?,
    };
    let plans = levels.iter().map(Plan::of).collect::<Result<_>>()?;
    let art = Art::load()?;

    let game = Game::new("platformer")
        .icon(art.icon.clone())
        .input(controls::bindings())
        .pause_menu(pause_menu())
        .keep::<Atlas>()
        .keep::<TouchPad>()
        .spawn(Atlas { plans })
        .spawn(TouchPad::default())
        .spawn(Stage::first())
        .kind::<Space>()
        .kind::<CameraRig>()
        .kind::<Hero>()
        .kind::<Enemy>()
        .kind::<Lift>()
        .kind::<Prop>()
        .kind::<Pit>()
        .script(Script::default())
        .lasts(Duration::from_secs(60))
        .draw(move |view, canvas| {
            picture::draw(&levels, &art, view, canvas);
            hud::draw(&art, view, canvas);
        })
        .report(summarise);
    Ok(sounds::add_to(game))
}

fn pause_menu() -> PauseMenu {
    PauseMenu::new("Paused")
        .colours(hud::CREAM, hud::NIGHT, Colour::hex(0xd9622b))
        .resume("Go on")
        .button("Try this level again", Retry)
        .save("Save", "game")
        .load("Load", "game")
        .restart("New game")
        .full_screen("Full screen")
        .quit("Quit")
}

fn summarise(view: &View, report: &mut Report) -> Result {
    if let Some(stage) = view.single::<Stage>() {
        report.set("level", stage.number + 1);
        report.set("coins", stage.score.coins);
        report.set("deaths", stage.score.deaths);
        report.set("finished", stage.has_won_game);
    }
    Ok(())
}

/// Sends to the only object of kind `U`.
fn tell<U: Object>(message: impl Message, cx: &mut Context<impl Object>) {
    if let Some(id) = cx.only::<U>() {
        cx.send(id, message);
    }
}
