//! The field from above.

use desk_game::draw::{Animation, Image, Sprite};
use desk_game::prelude::*;

use super::enemy::Harm;
use super::field::{BASE, GATE, is_rock};
use super::shot::{Bullet, Flash, Look, Shell};
use super::waves::Waves;
use super::{Action, Design, Enemy, Field, Keep, Tower, camera, centre, hud};
use desk_examples::panel::INK;

pub const GOLD: Colour = Colour::hex(0xffd166);
pub const ICE: Colour = Colour::hex(0x8fd8ff);
const FIRE: Colour = Colour::hex(0xff8a3d);
pub const RED: Colour = Colour::hex(0xff5d6c);

// Layers keep the sprites together in a few calls, whatever the order of drawing.
const SPRITES: i32 = 1;
const MARKS: i32 = 2;

/// A larger crowd is drawn with no health bars or flames.
const MOST_MARKED: usize = 1000;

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

    pub fn tower(&self, design: Design, at: DVec2, aim: DVec2, canvas: &mut Canvas) {
        canvas.rounded_rect(at - 0.47, at + 0.47, 0.12, Colour::hex(0x59657a));
        let top = Colour::hex(if design == Design::Wall { 0x6f7c93 } else { 0x323c4f });
        canvas.rounded_rect(at - 0.39, at + 0.39, 0.08, top);
        if design != Design::Wall {
            canvas.sprite(&self.turrets[design as usize - 1].turned(aim.to_angle()), at, 1.15);
        }
    }
}

pub fn draw(view: &View, canvas: &mut Canvas, art: &Art, keys: &Bindings<Action>) {
    let Some(field) = view.single::<Field>() else { return };
    let Some(keep) = view.single::<Keep>() else { return };
    let Some(waves) = view.single::<Waves>() else { return };
    canvas.background(Colour::hex(0x0d131d));
    canvas.look(camera());
    ground(view, canvas, field, keep);
    towers(view, canvas, art);
    enemies(view, canvas, art);
    canvas.layer(MARKS);
    if view.population::<Enemy>() <= MOST_MARKED {
        health_bars(view, canvas);
    }
    shots(view, canvas);
    flashes(view, canvas, art);
    hud::pointer(view, canvas, keep);
    hud::score(view, canvas, keep, waves);
    hud::ending(view, canvas, keep, waves);
    hud::shop(canvas, art, keep);
    hud::help(canvas, keys);
}

fn ground(view: &View, canvas: &mut Canvas, field: &Field, keep: &Keep) {
    canvas.rect(DVec2::ZERO, field.map.region().end().as_dvec2(), Colour::hex(0x1d3328));
    for tile in field.map.region().cells() {
        let at = centre(tile);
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

fn towers(view: &View, canvas: &mut Canvas, art: &Art) {
    for (_, tower) in view.all::<Tower>() {
        let at = centre(tower.tile);
        art.tower(tower.design, at, tower.aim, canvas);
        for pip in 0..tower.level {
            canvas.circle(at + dvec2(0.2 * f64::from(pip) - 0.2, 0.38), 0.07, GOLD);
        }
    }
}

fn enemies(view: &View, canvas: &mut Canvas, art: &Art) {
    canvas.layer(SPRITES);
    for (id, enemy) in view.all::<Enemy>() {
        let tint = if view.pace(id) < 1.0 { ICE } else { Colour::WHITE };
        // The enemy's own clock slows its legs when it is chilled.
        let frame = art.walks[enemy.breed as usize].looped(view.clock(id) - Time::ZERO);
        let sprite = frame.turned(enemy.body.velocity(view).to_angle()).tinted(tint);
        canvas.sprite(&sprite, enemy.body.position(view), 3.2 * enemy.body.radius());
    }
}

fn health_bars(view: &View, canvas: &mut Canvas) {
    for (_, enemy) in view.all::<Enemy>() {
        let at = enemy.body.position(view);
        let radius = enemy.body.radius();
        if enemy.burning > 0.0 {
            canvas.glow(at, 2.6 * radius, FIRE.light());
        }
        let health = enemy.health.value(view) / enemy.full_health;
        if health < 1.0 {
            let left = at - dvec2(0.3, radius + 0.2);
            canvas.line(left, left + 0.6 * DVec2::X, 0.11, Colour::BLACK);
            canvas.line(left, left + 0.6 * health * DVec2::X, 0.07, RED.mix(Colour::hex(0x7bdc8b), health));
        }
    }
}

fn shots(view: &View, canvas: &mut Canvas) {
    for (_, bullet) in view.all::<Bullet>() {
        let at = bullet.body.position(view);
        if let Harm::Burn(_) = bullet.harm {
            // Light adds up, so two glows are brighter than one.
            canvas.glow(at, 0.4, FIRE.light());
            canvas.glow(at, 0.4, FIRE.light());
        } else {
            canvas.line(at, at - 0.02 * bullet.body.velocity(view), 0.08, GOLD);
        }
    }
    for (_, shell) in view.all::<Shell>() {
        let [from, to] = shell.ends;
        let share = (view.now() - shell.fired).div_duration_f64(Shell::FLIGHT);
        let shadow = from.lerp(to, share);
        let height = 8.0 * share * (1.0 - share);
        canvas.circle(shadow, 0.13, Colour::BLACK.faded(0.35));
        canvas.circle(shadow - height * DVec2::Y, 0.12 + 0.04 * height, INK);
    }
}

fn flashes(view: &View, canvas: &mut Canvas, art: &Art) {
    for (_, &Flash { look, at, radius, began }) in view.all() {
        let age = view.now() - began;
        let share = age.div_duration_f64(Flash::LASTS);
        let opacity = 0.7 - 0.7 * share;
        match look {
            Look::Blast => {
                if let Some(frame) = art.blast.once(age) {
                    canvas.sprite(frame, at, 2.2 * radius);
                }
            }
            Look::Frost => canvas.ring(at, radius * share.sqrt(), 0.12, ICE.faded(opacity)),
            Look::Puff => canvas.glow(at, radius * (1.0 + share), INK.faded(opacity)),
        }
    }
}
