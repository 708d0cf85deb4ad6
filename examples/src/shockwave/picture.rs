//! The city at night.

use desk_game::Filter;
use desk_game::prelude::*;
use desk_game::wave::{Region, Wave};

use super::city::{City, middle};
use super::debris::{Dust, Piece, Rubble, Spark};
use super::grenades::{FLIGHT, Flash, GLOW, Grenade, Thrower};
use super::{Pane, Person, debris_hz};
use desk_examples::panel;

/// More pieces of one kind than this would add nothing to the picture.
const MOST_PIECES: usize = 6000;
const FIRE: Colour = Colour::hex(0xffa94d);

pub fn draw(view: &View, canvas: &mut Canvas) {
    let Some((_, city)) = view.all::<City>().next() else { return };
    let Some((_, thrower)) = view.all::<Thrower>().next() else { return };
    let Some(wave) = view.wave() else { return };

    let centre = city.centre().as_dvec2();
    let half_sight = DVec2::splat(thrower.sight / 2.0);
    canvas.background(Colour::hex(0x0b111e));
    canvas.look(Camera::showing(centre - half_sight, centre + half_sight));
    let visible = visible_cells(canvas);

    draw_wave(wave, visible, canvas);
    draw_glow(view, wave, visible, canvas);
    draw_buildings(city, visible, canvas);
    draw_outline(wave.domain(), canvas);
    draw_bystanders(view, canvas);
    draw_debris(view, canvas);
    draw_blasts(view, canvas);
    canvas.ring(thrower.at, 2.6, 0.8, Colour::WHITE);
    draw_grenades(view, canvas);
    draw_panel(view, wave, canvas);
}

/// The cells that the camera shows, wholly or in part.
fn visible_cells(canvas: &Canvas) -> Region {
    let [first, last] = canvas.corners();
    let size = last - first;
    Region::new(first.floor().as_ivec2(), size.x as u32 + 2, size.y as u32 + 2)
}

fn corners(region: Region) -> [DVec2; 2] {
    [region.corner().as_dvec2(), region.end().as_dvec2()]
}

fn draw_wave(wave: &Wave, visible: Region, canvas: &mut Canvas) {
    let Some(field) = wave.field(visible, canvas.size().x as u32) else { return };
    let colours = [FIRE.light(), Colour::hex(0x2f7bd9).light()];
    canvas.field(&field, corners(visible.overlap(wave.domain())), 0.022, colours);
}

/// While a blast is fresh, the wave's own strength lights the streets that it has reached.
fn draw_glow(view: &View, wave: &Wave, visible: Region, canvas: &mut Canvas) {
    let Some(age) = view.all::<Flash>().map(|(_, flash)| view.now() - flash.began).min() else { return };
    let Some(field) = wave.field(visible, 320) else { return };
    let Ok(blur) = Filter::gaussian(4.0, 10) else { return };
    let Ok(glow) = blur.rectified().apply(&field, view.pool()) else { return };
    let colour = Colour::hex(0xff6a1f).faded(1.0 - age.div_duration_f64(GLOW)).light();
    canvas.field(&glow, corners(visible.overlap(wave.domain())), 0.03, [colour; 2]);
}

fn draw_buildings(city: &City, visible: Region, canvas: &mut Canvas) {
    // Rectangles overlap a little, so that no seam shows between the strips of a map.
    let overlap = 0.3 * canvas.point();
    let buildings = city.buildings(visible);
    for &building in &buildings {
        let [first, last] = corners(building);
        canvas.rect(first - overlap, last + overlap, Colour::hex(0x46536e));
    }
    // Each roof leaves a rim of one cell.
    for &building in buildings.iter().filter(|building| building.height() > 2) {
        let [first, last] = corners(building);
        canvas.rect(first + 1.0 - overlap, last - 1.0 + overlap, Colour::hex(0x232c40));
    }
}

fn draw_outline(region: Region, canvas: &mut Canvas) {
    let [top_left, bottom_right] = corners(region);
    let top_right = top_left.with_x(bottom_right.x);
    let bottom_left = top_left.with_y(bottom_right.y);
    let width = canvas.point();
    for from in [top_left, bottom_right] {
        for to in [top_right, bottom_left] {
            canvas.line(from, to, width, panel::FAINT.faded(0.5));
        }
    }
}

fn draw_bystanders(view: &View, canvas: &mut Canvas) {
    for (_, pane) in view.all::<Pane>() {
        let at = middle(pane.at) + pane.wall.as_dvec2();
        let half_length = 0.7 * pane.wall.perp().as_dvec2();
        let colour = if pane.broken.is_some() { Colour::hex(0x10141f) } else { Colour::hex(0xffe9a8) };
        canvas.line(at - half_length, at + half_length, 0.8, colour);
    }
    for (_, person) in view.all::<Person>() {
        let at = middle(person.at);
        if person.fell.is_some() {
            // Any direction will do, as long as each person keeps theirs.
            let direction = DVec2::from_angle(f64::from(person.at.x * 7 + person.at.y));
            canvas.line(at - direction, at + direction, 1.2, Colour::hex(0xff6b81));
        } else {
            canvas.circle(at, 0.9, Colour::hex(0x7ee0b0));
        }
    }
}

fn draw_debris(view: &View, canvas: &mut Canvas) {
    for (id, Dust(dust)) in view.all::<Dust>().take(MOST_PIECES) {
        let colour = Colour::hex(0x9aa3b5).faded(0.14 * dust.life);
        canvas.glow(position(view, id, dust), 7.0 - 4.0 * dust.life, colour);
    }
    for (id, Rubble(rubble)) in view.all::<Rubble>().take(MOST_PIECES) {
        canvas.circle(position(view, id, rubble), 0.35, Colour::hex(0xb9c6d8).faded(1.5 * rubble.life));
    }
    for (id, Spark(spark)) in view.all::<Spark>().take(MOST_PIECES) {
        let at = position(view, id, spark);
        let colour = Colour::hex(0xe8380d).mix(Colour::hex(0xffe8a3), spark.life).faded(1.6 * spark.life);
        canvas.line(at, at - spark.velocity * 0.03, 0.45, colour.light());
    }
}

/// Carries a piece on from its last sample, so that it does not stutter at a low rate.
fn position(view: &View, id: Id, piece: &Piece) -> DVec2 {
    let since_sample = view.since_sample(id).unwrap_or_default();
    piece.at + piece.velocity * since_sample.as_secs_f64()
}

fn draw_blasts(view: &View, canvas: &mut Canvas) {
    for (_, flash) in view.all::<Flash>() {
        let strength = 1.0 - (view.now() - flash.began).div_duration_f64(GLOW);
        canvas.glow(middle(flash.at), 25.0 + 45.0 * strength, Colour::hex(0xffd9a0).faded(strength).light());
    }
}

fn draw_grenades(view: &View, canvas: &mut Canvas) {
    for (_, grenade) in view.all::<Grenade>() {
        let progress = (view.now() - grenade.thrown).div_duration_f64(FLIGHT);
        let target = middle(grenade.to);
        canvas.ring(target, 9.0 - 7.0 * progress, 0.4, FIRE.faded(progress));
        // The grenade looks largest at the top of its arc.
        let radius = 1.0 + 5.0 * progress * (1.0 - progress);
        canvas.circle(grenade.from.lerp(target, progress), radius, Colour::WHITE);
    }
}

fn draw_panel(view: &View, wave: &Wave, canvas: &mut Canvas) {
    let pieces = view.population::<Spark>() + view.population::<Dust>() + view.population::<Rubble>();
    let rows = [
        ("debris", pieces.to_string()),
        ("debris rate", format!("{:.0} Hz", debris_hz(view))),
        ("wave", format!("{} m, {}", wave.domain().width(), wave.backend())),
        ("tardiness", format!("{:.2}", view.tardiness())),
    ];
    panel::draw(view, canvas, &rows, "click: throw   wheel: zoom   F5: pause");
}
