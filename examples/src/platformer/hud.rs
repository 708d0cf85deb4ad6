//! What is drawn over the level: the score, the level's title, the results and the buttons for fingers.
//!
//! Places are in points. `pixel` is the size of one of the art's pixels.

use std::f64::consts::{FRAC_PI_2, PI};

use desk_game::prelude::*;

use super::assets::Art;
use super::controls::{TouchButton, TouchPad, touch_buttons};
use super::plan::Atlas;
use super::stage::CHEERING;
use super::{Action, Stage};

pub const CREAM: Colour = Colour::hex(0xfff4dc);
pub const GOLD: Colour = Colour::hex(0xffd23f);
pub const NIGHT: Colour = Colour::hex(0x1f1833);

/// The height of the font's letters in pixels, with their outlines.
const LETTER_HEIGHT: f64 = 10.0;
/// The seconds that the picture takes to fade in or out.
const FADE: f64 = 0.35;

pub fn lettering(art: &Art, pixel: f64) -> Text {
    Text::new(CREAM).font(art.font).size(LETTER_HEIGHT * pixel)
}

/// The font has only capitals.
pub fn write(words: &str, at: DVec2, style: Text, canvas: &mut Canvas) {
    canvas.text(words.to_uppercase(), at, style);
}

pub fn draw(art: &Art, view: &View, canvas: &mut Canvas) {
    let (Some(atlas), Some(stage)) = (view.single::<Atlas>(), view.single::<Stage>()) else { return };
    canvas.overlay();
    let pixel = (canvas.size() / dvec2(320.0, 200.0)).min_element().floor().max(1.0);

    if stage.shows_results(view.now()) {
        draw_results(stage, atlas, art, pixel, canvas);
    } else {
        draw_score(stage, art, pixel, view, canvas);
        draw_title(stage, atlas, art, pixel, view, canvas);
    }
    if view.single::<TouchPad>().is_some_and(|pad| pad.is_shown) {
        draw_touch_buttons(art, view, canvas);
    }
    canvas.rect(DVec2::ZERO, canvas.size(), NIGHT.faded(darkness(stage, view.now())));
}

fn draw_score(stage: &Stage, art: &Art, pixel: f64, view: &View, canvas: &mut Canvas) {
    let style = lettering(art, pixel).anchor(0.0, 0.5);
    let right = canvas.size().x;
    let place = |from_right: f64, down: f64| dvec2(right - from_right * pixel, down * pixel);

    // The count hops when it goes up.
    let hop = 3.0 * math::exp(-12.0 * (view.now() - stage.last_coin_at).as_secs_f64());
    canvas.sprite(art.coin.looped(Duration::ZERO), place(116.0, 20.0), 16.0 * pixel);
    write(&stage.score.coins.to_string(), place(107.0, 13.0 - hop), style, canvas);
    canvas.sprite(&art.skull, place(75.0, 20.0), 16.0 * pixel);
    write(&stage.score.deaths.to_string(), place(65.0, 13.0), style, canvas);

    let in_this_level = if stage.won_at.is_some() { Duration::ZERO } else { view.now() - stage.began_at };
    write(&clock(stage.score.time + in_this_level), place(6.0, 13.0), style.anchor(1.0, 0.5), canvas);
}

/// Slides down, stays a moment, and slides away.
fn draw_title(stage: &Stage, atlas: &Atlas, art: &Art, pixel: f64, view: &View, canvas: &mut Canvas) {
    let (words, since) = match stage.won_at {
        Some(won_at) => ("Well done!", won_at),
        None => (atlas.plans[stage.number].title.as_str(), stage.began_at),
    };
    let from_middle = (view.now() - since).as_secs_f64() / 1.3 - 1.0;
    if from_middle < 1.0 {
        let y = pixel * (46.0 - 70.0 * from_middle.powi(10));
        write(words, dvec2(canvas.size().x / 2.0, y), lettering(art, 2.0 * pixel).centred(), canvas);
    }
}

fn draw_results(stage: &Stage, atlas: &Atlas, art: &Art, pixel: f64, canvas: &mut Canvas) {
    let middle = canvas.size() * dvec2(0.5, 0.3);
    let half = pixel * dvec2(85.0, 48.0);
    canvas.rounded_rect(middle - half, middle + half, 4.0 * pixel, NIGHT.faded(0.88));

    let all_coins: usize = atlas.plans.iter().map(|plan| plan.coins()).sum();
    let figures = [
        format!("Coins {}/{all_coins}", stage.score.coins),
        format!("Deaths {}", stage.score.deaths),
        format!("Time {}", clock(stage.score.time)),
    ];
    let row = |down: f64| middle + dvec2(0.0, down * pixel);
    let style = lettering(art, pixel).centred();
    write("Home!", row(-31.0), lettering(art, 2.0 * pixel).centred(), canvas);
    write(&figures.join("\n"), row(3.0), style.line_spacing(1.2), canvas);
    write("Jump to play again", row(36.0), style, canvas);
}

fn draw_touch_buttons(art: &Art, view: &View, canvas: &mut Canvas) {
    for TouchButton { action, centre, radius } in touch_buttons(canvas.size()) {
        let angle = match action {
            Action::Right => 0.0,
            Action::Drop => FRAC_PI_2,
            Action::Left => PI,
            Action::Jump => -FRAC_PI_2,
        };
        let fill = if view.is_held(action) { CREAM } else { NIGHT };
        canvas.circle(centre, radius, fill.faded(0.4));
        canvas.sprite(&art.arrow.turned(angle).tinted(Colour::WHITE.faded(0.8)), centre, 1.2 * radius);
    }
}

/// From 0 to 1. The picture fades out and in between two levels.
fn darkness(stage: &Stage, now: Time) -> f64 {
    let mut from_change = if stage.number == 0 { Duration::MAX } else { now - stage.began_at };
    if let Some(won_at) = stage.won_at.filter(|_| !stage.has_won_game) {
        from_change = (won_at + CHEERING) - now;
    }
    1.0 - from_change.as_secs_f64() / FADE
}

fn clock(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}
