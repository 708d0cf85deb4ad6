//! What is drawn over the field: the pointer, the score, the shop and the help.

use desk_game::prelude::*;

use super::field::is_rock;
use super::keep::{SHOP_BUTTON_WIDTH, SHOP_LEFT};
use super::menu::key_of;
use super::picture::{Art, GOLD, ICE, RED};
use super::waves::{LAST_WAVE, Waves, muster};
use super::{Action, Design, Enemy, Keep, centre, tile_at};
use desk_examples::panel::{FAINT, INK};

/// What the shop says about each of `Design::ALL`.
const BLURBS: [&str; 5] = ["makes a maze", "fires bursts", "slows them", "stops healing", "hits crowds"];

// Which part of a text lies at its position.
const LEFT: f64 = 0.0;
const MIDDLE: f64 = 0.5;
const RIGHT: f64 = 1.0;

/// Draws text whose height is in tiles, so that it scales with the window.
fn text(canvas: &mut Canvas, words: impl AsRef<str>, at: DVec2, height: f64, colour: Colour, anchor: f64) {
    canvas.text(words, at, Text::new(colour).size(height / canvas.point()).anchor(anchor, 0.5));
}

pub fn pointer(view: &View, canvas: &mut Canvas, keep: &Keep) {
    let Some(tile) = view.pointer().map(tile_at).filter(|&tile| !is_rock(tile)) else { return };
    let at = centre(tile);
    let plot = keep.plots.get(&tile.to_array()).filter(|plot| plot.design != Design::Wall);
    let range = plot.map_or(keep.picked.range(0), |plot| plot.design.range(plot.level));
    canvas.rounded_rect(at - 0.5, at + 0.5, 0.12, Colour::WHITE.faded(0.18));
    canvas.ring(at, range, 0.04, Colour::WHITE.faded(0.45));

    if let Some(plot) = plot {
        let offer = match plot.design.price(plot.level + 1) {
            Some(price) => format!("upgrade {price}, sell {}", plot.refund()),
            None => format!("sell {}", plot.refund()),
        };
        text(canvas, offer, at - 0.85 * DVec2::Y, 0.38, GOLD, MIDDLE);
    }
}

pub fn score(view: &View, canvas: &mut Canvas, keep: &Keep, waves: &Waves) {
    let health_colour = if keep.health > 5 { ICE } else { RED };
    let speed = if view.speed() == 0.0 { "paused".to_owned() } else { format!("{}x", view.speed()) };
    text(canvas, format!("{} credits", keep.credits), dvec2(0.4, -0.5), 0.55, GOLD, LEFT);
    text(canvas, format!("base {}", keep.health), dvec2(5.5, -0.5), 0.55, health_colour, LEFT);
    text(canvas, status(view, keep, waves), dvec2(16.0, -0.5), 0.55, INK, MIDDLE);
    text(canvas, speed, dvec2(31.6, -0.5), 0.5, FAINT, RIGHT);

    if let Some((why, time)) = &keep.refusal
        && view.now() - *time < Duration::from_secs(2)
    {
        text(canvas, why, dvec2(16.0, 14.4), 0.55, RED, MIDDLE);
    }
}

fn status(view: &View, keep: &Keep, waves: &Waves) -> String {
    if waves.siege.is_some() {
        return format!("{} enemies", view.population::<Enemy>());
    }
    match waves.next {
        Some(start) if keep.health > 0 => {
            let number = waves.number + 1;
            let seconds = (start - view.now()).as_secs_f64().ceil();
            format!("wave {number} of {LAST_WAVE}: {} enemies in {seconds:.0} s", muster(number).len())
        }
        _ => format!("wave {} of {LAST_WAVE}", waves.number),
    }
}

/// Says that the game is won or lost, once it is.
pub fn ending(view: &View, canvas: &mut Canvas, keep: &Keep, waves: &Waves) {
    let is_won = waves.number == LAST_WAVE && waves.coming.is_empty() && view.population::<Enemy>() == 0;
    let headline = if keep.health == 0 {
        "The base has fallen"
    } else if is_won {
        "The base stands"
    } else {
        return;
    };
    let detail = format!("{} enemies destroyed. Escape opens the menu.", keep.kills);
    canvas.rounded_rect(dvec2(9.0, 5.6), dvec2(23.0, 9.0), 0.4, Colour::BLACK.faded(0.8));
    text(canvas, headline, dvec2(16.0, 6.8), 1.1, INK, MIDDLE);
    text(canvas, detail, dvec2(16.0, 8.1), 0.45, FAINT, MIDDLE);
}

pub fn shop(canvas: &mut Canvas, art: &Art, keep: &Keep) {
    for (number, design) in Design::ALL.into_iter().enumerate() {
        let corner = dvec2(SHOP_LEFT + SHOP_BUTTON_WIDTH * number as f64, 15.25);
        let fill = Colour::hex(if design == keep.picked { 0x35507a } else { 0x182233 });
        canvas.rounded_rect(corner, corner + dvec2(SHOP_BUTTON_WIDTH - 0.2, 1.5), 0.2, fill);
        art.tower(design, corner + dvec2(0.7, 0.75), DVec2::NEG_Y, canvas);

        let price = design.price(0).unwrap_or(0);
        let price_colour = if price <= keep.credits { GOLD } else { RED };
        text(canvas, format!("{} {design:?}", number + 1), corner + dvec2(1.35, 0.5), 0.42, INK, LEFT);
        text(canvas, price.to_string(), corner + dvec2(4.05, 0.5), 0.42, price_colour, RIGHT);
        text(canvas, BLURBS[number], corner + dvec2(1.35, 1.05), 0.32, FAINT, LEFT);
    }
}

pub fn help(canvas: &mut Canvas, keys: &Bindings<Action>) {
    let key = |action| key_of(action, keys);
    let lines = [
        "click: build, upgrade   right: sell".to_owned(),
        format!("{}: next wave now   Escape: menu", key(Action::NextWave)),
        format!("{}: pause   {}: fast-forward", key(Action::Pause), key(Action::Hurry)),
    ];
    for (row, line) in lines.into_iter().enumerate() {
        text(canvas, line, dvec2(23.0, 15.5 + 0.5 * row as f64), 0.36, FAINT, LEFT);
    }
}
