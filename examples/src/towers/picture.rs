//! The field from above, the score and the shop.

use desk_game::draw::{Animation, Image, Sprite};
use desk_game::prelude::*;

use super::enemy::Harm;
use super::field::{BASE, GATE, is_rock};
use super::keep::SHOP;
use super::menu::key_of;
use super::shot::{Bullet, Flash, Look, Shell};
use super::waves::{LAST_WAVE, Waves, muster};
use super::{Action, Design, Enemy, Field, Keep, Tower, VIEW, centre, tile_at};
use crate::panel::{FAINT, INK};

const GOLD: Colour = Colour::hex(0xffd166);
const ICE: Colour = Colour::hex(0x8fd8ff);
const FIRE: Colour = Colour::hex(0xff8a3d);
const RED: Colour = Colour::hex(0xff5d6c);
const BLURBS: [&str; 5] = ["makes a maze", "fires bursts", "slows them", "stops healing", "hits crowds"];
/// Layers keep the sprites together in a few calls, whatever the order of drawing.
const SPRITES: i32 = 1;
const MARKS: i32 = 2;

/// `sheet.png` has a row of four frames for each breed, one of turrets, and one for a blast.
pub struct Art {
    walks: Vec<Animation>,
    turrets: Vec<Sprite>,
    blast: Animation,
}

impl Art {
    pub fn load() -> desk_game::Result<Self> {
        let cells = Sprite::new(Image::from_png(include_bytes!("sheet.png"))?).cut(4, 6)?;
        let row = |row: usize| Animation::new(cells[4 * row..][..4].to_vec(), Flash::LASTS / 4);
        Ok(Self {
            walks: (0..4).map(row).collect::<Result<_, _>>()?,
            turrets: cells[16..20].to_vec(),
            blast: row(5)?,
        })
    }

    fn tower(&self, design: Design, at: DVec2, aim: DVec2, canvas: &mut Canvas) {
        canvas.rounded_rect(at - 0.47, at + 0.47, 0.12, Colour::hex(0x59657a));
        canvas.rounded_rect(
            at - 0.39,
            at + 0.39,
            0.08,
            Colour::hex(if design == Design::Wall { 0x6f7c93 } else { 0x323c4f }),
        );
        if design != Design::Wall {
            canvas.sprite(&self.turrets[design as usize - 1].turned(aim.to_angle()), at, 1.15);
        }
    }
}

pub fn draw(view: &View, canvas: &mut Canvas, art: &Art, keys: &Bindings<Action>) {
    let (Some((_, field)), Some((_, keep)), Some((_, waves))) =
        (view.all().next(), view.all().next(), view.all().next())
    else {
        return;
    };
    canvas.background(Colour::hex(0x0d131d));
    canvas.look(Camera::showing(VIEW[0], VIEW[1]));
    ground(view, canvas, field, keep);
    for (_, tower) in view.all::<Tower>() {
        art.tower(tower.design, centre(tower.tile), tower.aim, canvas);
        (0..tower.level).for_each(|pip| {
            canvas.circle(centre(tower.tile) + dvec2(0.2 * f64::from(pip) - 0.2, 0.38), 0.07, GOLD)
        });
    }
    enemies(view, canvas, art);
    shots(view, canvas, art);
    pointer(view, canvas, keep);
    score(view, canvas, keep, waves);
    shop(canvas, art, keep, keys);
}

fn text(canvas: &mut Canvas, words: impl AsRef<str>, at: DVec2, height: f64, colour: Colour, anchor: f64) {
    canvas.text(words, at, Text::new(colour).size(height / canvas.point()).anchor(anchor, 0.5));
}

fn ground(view: &View, canvas: &mut Canvas, field: &Field, keep: &Keep) {
    canvas.rect(DVec2::ZERO, field.map.region().end().as_dvec2(), Colour::hex(0x1d3328));
    for (tile, at) in field.map.region().cells().map(|tile| (tile, centre(tile))) {
        if (tile.x + tile.y) % 2 == 0 {
            canvas.rect(at - 0.5, at + 0.5, Colour::hex(0x20382c));
        }
        if is_rock(tile) {
            canvas.circle(at, 0.48, Colour::hex(0x11221a));
            canvas.circle(at - dvec2(0.04, 0.07), 0.38, Colour::hex(0x2f6b45));
            canvas.circle(at - dvec2(0.12, 0.16), 0.18, Colour::hex(0x3f8557));
        }
    }
    for (from, to) in field.route().zip(field.route().skip(1)) {
        canvas.line(centre(from), centre(to), 0.55, Colour::hex(0x39402c));
    }
    let hurt = keep.last_breach.map_or(0.0, |time| 1.0 - 2.0 * (view.now() - time).as_secs_f64());
    for (tile, colour) in [(GATE, Colour::hex(0xb06bff)), (BASE, ICE.mix(RED, hurt))] {
        canvas.glow(centre(tile), 1.6, colour.faded(0.6).light());
        canvas.turned_rect(centre(tile), DVec2::splat(0.62), view.now().as_secs_f64(), colour);
    }
}

fn enemies(view: &View, canvas: &mut Canvas, art: &Art) {
    let (mut marks, is_crowd) = (Vec::new(), view.population::<Enemy>() > 1000);
    canvas.layer(SPRITES);
    for (id, enemy) in view.all::<Enemy>() {
        let (at, radius) = (enemy.body.position(view), enemy.body.radius());
        let tint = if view.pace(id) < 1.0 { ICE } else { Colour::WHITE };
        let frame = art.walks[enemy.breed as usize].looped(view.clock(id) - Time::ZERO);
        canvas.sprite(&frame.turned(enemy.body.velocity(view).to_angle()).tinted(tint), at, 3.2 * radius);
        marks.extend(
            (!is_crowd)
                .then(|| (at, radius, enemy.health.value(view) / enemy.full_health, enemy.burning > 0.0)),
        );
    }
    canvas.layer(MARKS);
    for (at, radius, health, is_burning) in marks {
        if is_burning {
            canvas.glow(at, 2.6 * radius, FIRE.light());
        }
        if health < 1.0 {
            let left = at - dvec2(0.3, radius + 0.2);
            canvas.line(left, left + 0.6 * DVec2::X, 0.11, Colour::BLACK);
            canvas.line(left, left + 0.6 * health * DVec2::X, 0.07, RED.mix(Colour::hex(0x7bdc8b), health));
        }
    }
}

fn shots(view: &View, canvas: &mut Canvas, art: &Art) {
    for (_, bullet) in view.all::<Bullet>() {
        let at = bullet.body.position(view);
        match bullet.harm {
            Harm::Burn(_) => (0..2).for_each(|_| canvas.glow(at, 0.4, FIRE.light())),
            _ => canvas.line(at, at - 0.02 * bullet.body.velocity(view), 0.08, GOLD),
        }
    }
    for (_, shell) in view.all::<Shell>() {
        let share = (view.now() - shell.fired).div_duration_f64(Shell::FLIGHT);
        let (shadow, height) = (shell.ends[0].lerp(shell.ends[1], share), 8.0 * share * (1.0 - share));
        canvas.circle(shadow, 0.13, Colour::BLACK.faded(0.35));
        canvas.circle(shadow - height * DVec2::Y, 0.12 + 0.04 * height, INK);
    }
    for (_, Flash { look, at, radius, began }) in view.all() {
        let (age, share) = (view.now() - *began, (view.now() - *began).div_duration_f64(Flash::LASTS));
        match look {
            Look::Blast => {
                art.blast.once(age).into_iter().for_each(|frame| canvas.sprite(frame, *at, 2.2 * radius))
            }
            Look::Frost => canvas.ring(*at, radius * share.sqrt(), 0.12, ICE.faded(0.7 - 0.7 * share)),
            Look::Puff => canvas.glow(*at, radius * (1.0 + share), INK.faded(0.7 - 0.7 * share)),
        }
    }
}

fn pointer(view: &View, canvas: &mut Canvas, keep: &Keep) {
    let Some(tile) = view.pointer().map(tile_at).filter(|&tile| !is_rock(tile)) else { return };
    let plot = keep.plots.get(&tile.to_array()).filter(|plot| plot.design != Design::Wall);
    let (design, level) = plot.map_or((keep.picked, 0), |plot| (plot.design, plot.level));
    canvas.rounded_rect(centre(tile) - 0.5, centre(tile) + 0.5, 0.12, Colour::WHITE.faded(0.18));
    canvas.ring(centre(tile), design.range(level), 0.04, Colour::WHITE.faded(0.45));
    if let Some(plot) = plot {
        let upgrade = design.price(level + 1).map_or(String::new(), |price| format!("upgrade {price}, "));
        text(
            canvas,
            format!("{upgrade}sell {}", plot.refund()),
            centre(tile) - 0.85 * DVec2::Y,
            0.38,
            GOLD,
            0.5,
        );
    }
}

fn score(view: &View, canvas: &mut Canvas, keep: &Keep, waves: &Waves) {
    text(canvas, format!("{} credits", keep.credits), dvec2(0.4, -0.5), 0.55, GOLD, 0.0);
    text(
        canvas,
        format!("base {}", keep.health),
        dvec2(5.5, -0.5),
        0.55,
        if keep.health > 5 { ICE } else { RED },
        0.0,
    );
    let status = match (waves.siege, waves.next) {
        (Some(_), _) => format!("{} enemies", view.population::<Enemy>()),
        (_, Some(next)) if keep.health > 0 => format!(
            "wave {} of {LAST_WAVE}: {} enemies in {:.0} s",
            waves.number + 1,
            muster(waves.number + 1).len(),
            (next - view.now()).as_secs_f64().ceil()
        ),
        _ => format!("wave {} of {LAST_WAVE}", waves.number),
    };
    text(canvas, status, dvec2(16.0, -0.5), 0.55, INK, 0.5);
    let speed = if view.speed() == 0.0 { "paused".to_owned() } else { format!("{}x", view.speed()) };
    text(canvas, speed, dvec2(31.6, -0.5), 0.5, FAINT, 1.0);
    if let Some((why, _)) = keep.refusal.as_ref().filter(|(_, time)| (view.now() - *time).as_secs() < 2) {
        text(canvas, why, dvec2(16.0, 14.4), 0.55, RED, 0.5);
    }
    let is_won = waves.number == LAST_WAVE && waves.coming.is_empty() && view.population::<Enemy>() == 0;
    if keep.health == 0 || is_won {
        canvas.rounded_rect(dvec2(9.0, 5.6), dvec2(23.0, 9.0), 0.4, Colour::BLACK.faded(0.8));
        text(
            canvas,
            if keep.health == 0 { "The base has fallen" } else { "The base stands" },
            dvec2(16.0, 6.8),
            1.1,
            INK,
            0.5,
        );
        text(
            canvas,
            format!("{} enemies destroyed. Escape opens the menu.", keep.kills),
            dvec2(16.0, 8.1),
            0.45,
            FAINT,
            0.5,
        );
    }
}

fn shop(canvas: &mut Canvas, art: &Art, keep: &Keep, keys: &Bindings<Action>) {
    for (number, design) in Design::ALL.into_iter().enumerate() {
        let (corner, price) = (dvec2(SHOP[0] + SHOP[1] * number as f64, 15.25), design.price(0).unwrap_or(0));
        let fill = Colour::hex(if design == keep.picked { 0x35507a } else { 0x182233 });
        canvas.rounded_rect(corner, corner + dvec2(SHOP[1] - 0.2, 1.5), 0.2, fill);
        art.tower(design, corner + dvec2(0.7, 0.75), DVec2::NEG_Y, canvas);
        text(canvas, format!("{} {design:?}", number + 1), corner + dvec2(1.35, 0.5), 0.42, INK, 0.0);
        text(
            canvas,
            price.to_string(),
            corner + dvec2(4.05, 0.5),
            0.42,
            if price <= keep.credits { GOLD } else { RED },
            1.0,
        );
        text(canvas, BLURBS[number], corner + dvec2(1.35, 1.05), 0.32, FAINT, 0.0);
    }
    let [next, pause, hurry] =
        [Action::NextWave, Action::Pause, Action::Hurry].map(|action| key_of(action, keys));
    let help = [
        "click: build, upgrade   right: sell".to_owned(),
        format!("{next}: next wave now   Escape: menu"),
        format!("{pause}: pause   {hurry}: fast-forward"),
    ];
    (0..).zip(help).for_each(|(row, line)| {
        text(canvas, line, dvec2(23.0, 15.5 + 0.5 * f64::from(row)), 0.36, FAINT, 0.0)
    });
}
