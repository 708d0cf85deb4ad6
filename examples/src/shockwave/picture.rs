//! The city at night.

use desk_game::Filter;
use desk_game::prelude::*;
use desk_game::wave::{Region, Wave};

use super::city::{City, middle};
use super::debris::{Dust, Piece, Rubble, Spark};
use super::grenades::{FLIGHT, Flash, GLOW, Grenade, Thrower};
use super::{Pane, Person, debris_hz};
use crate::panel;

/// More pieces of one kind than this would add nothing to the picture.
const MOST_PIECES: usize = 6000;
const FIRE: Colour = Colour::hex(0xffa94d);

fn corners(region: Region) -> [DVec2; 2] {
    [region.corner().as_dvec2(), region.end().as_dvec2()]
}

pub fn draw(view: &View, canvas: &mut Canvas) {
    let (Some((_, city)), Some((_, thrower)), Some(wave)) =
        (view.all::<City>().next(), view.all::<Thrower>().next(), view.wave())
    else {
        return;
    };
    let (centre, half) = (city.centre().as_dvec2(), DVec2::splat(thrower.sight / 2.0));
    canvas.background(Colour::hex(0x0b111e));
    canvas.look(Camera::showing(centre - half, centre + half));
    let ([first, last], point) = (canvas.corners(), canvas.point());
    let seen =
        Region::new(first.floor().as_ivec2(), (last.x - first.x) as u32 + 2, (last.y - first.y) as u32 + 2);
    if let Some(field) = wave.field(seen, canvas.size().x as u32) {
        canvas.field(
            &field,
            corners(seen.overlap(wave.domain())),
            0.022,
            [FIRE.light(), Colour::hex(0x2f7bd9).light()],
        );
    }
    glow(view, wave, seen, canvas);
    let buildings = city.buildings(seen);
    for (grow, colour) in [(0.0, Colour::hex(0x46536e)), (-1.0, Colour::hex(0x232c40))] {
        for [a, b] in
            buildings.iter().filter(|building| grow == 0.0 || building.height() > 2).copied().map(corners)
        {
            canvas.rect(a - grow - 0.3 * point, b + grow + 0.3 * point, colour);
        }
    }
    let [a, b] = corners(wave.domain());
    for (from, to) in [(a, a.with_x(b.x)), (a, a.with_y(b.y)), (b, a.with_x(b.x)), (b, a.with_y(b.y))] {
        canvas.line(from, to, point, panel::FAINT.faded(0.5));
    }
    bystanders(view, canvas);
    pieces(
        view,
        |Dust(piece)| piece,
        |at, piece| canvas.glow(at, 7.0 - 4.0 * piece.life, Colour::hex(0x9aa3b5).faded(0.14 * piece.life)),
    );
    pieces(
        view,
        |Rubble(piece)| piece,
        |at, piece| canvas.circle(at, 0.35, Colour::hex(0xb9c6d8).faded(1.5 * piece.life)),
    );
    pieces(
        view,
        |Spark(piece)| piece,
        |at, piece| {
            let colour = Colour::hex(0xe8380d).mix(Colour::hex(0xffe8a3), piece.life).faded(1.6 * piece.life);
            canvas.line(at, at - piece.velocity * 0.03, 0.45, colour.light());
        },
    );
    for (_, flash) in view.all::<Flash>() {
        let left = 1.0 - (view.now() - flash.began).div_duration_f64(GLOW);
        canvas.glow(middle(flash.at), 25.0 + 45.0 * left, Colour::hex(0xffd9a0).faded(left).light());
    }
    canvas.ring(thrower.at, 2.6, 0.8, Colour::WHITE);
    for (_, grenade) in view.all::<Grenade>() {
        let share = (view.now() - grenade.thrown).div_duration_f64(FLIGHT);
        canvas.ring(middle(grenade.to), 9.0 - 7.0 * share, 0.4, FIRE.faded(share));
        canvas.circle(
            grenade.from.lerp(middle(grenade.to), share),
            1.0 + 5.0 * share * (1.0 - share),
            Colour::WHITE,
        );
    }
    let rows = [
        (
            "debris",
            (view.population::<Spark>() + view.population::<Dust>() + view.population::<Rubble>())
                .to_string(),
        ),
        ("debris rate", format!("{:.0} Hz", debris_hz(view))),
        ("wave", format!("{} m, {}", wave.domain().width(), wave.backend())),
        ("tardiness", format!("{:.2}", view.tardiness())),
    ];
    panel::draw(view, canvas, &rows, "click: throw   wheel: zoom   F5: pause");
}

/// While a blast is fresh, the wave's own strength lights the streets that it has reached.
fn glow(view: &View, wave: &Wave, seen: Region, canvas: &mut Canvas) -> Option<()> {
    let age = view.all::<Flash>().map(|(_, flash)| view.now() - flash.began).min()?;
    let (blur, field) = (Filter::gaussian(4.0, 10).ok()?.rectified(), wave.field(seen, 320)?);
    let colour = Colour::hex(0xff6a1f).faded(1.0 - age.div_duration_f64(GLOW)).light();
    let glow = blur.apply(&field, view.pool()).ok()?;
    canvas.field(&glow, corners(seen.overlap(wave.domain())), 0.03, [colour; 2]);
    Some(())
}

fn bystanders(view: &View, canvas: &mut Canvas) {
    for (_, pane) in view.all::<Pane>() {
        let (at, along) = (middle(pane.at) + pane.wall.as_dvec2(), pane.wall.perp().as_dvec2());
        let colour = if pane.broken.is_some() { Colour::hex(0x10141f) } else { Colour::hex(0xffe9a8) };
        canvas.line(at - along * 0.7, at + along * 0.7, 0.8, colour);
    }
    for (_, person) in view.all::<Person>() {
        let (at, lying) = (middle(person.at), DVec2::from_angle(f64::from(person.at.x * 7 + person.at.y)));
        match person.fell {
            Some(_) => canvas.line(at - lying, at + lying, 1.2, Colour::hex(0xff6b81)),
            None => canvas.circle(at, 0.9, Colour::hex(0x7ee0b0)),
        }
    }
}

/// Carries each piece on from its last sample, so that a low rate does not stutter.
fn pieces<T: Object>(view: &View, piece: impl Fn(&T) -> &Piece, mut draw: impl FnMut(DVec2, &Piece)) {
    for (id, object) in view.all::<T>().take(MOST_PIECES) {
        let (piece, ahead) = (piece(object), view.since_sample(id).unwrap_or_default());
        draw(piece.at + piece.velocity * ahead.as_secs_f64(), piece);
    }
}
