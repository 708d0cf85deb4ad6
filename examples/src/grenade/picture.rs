//! A hillside at dusk.

use desk_game::Random;
use desk_game::draw::Vertex;
use desk_game::prelude::*;

use super::level::GROUND;
use super::player::HAND;
use super::projectiles::{FUSE, Fireball, REACH};
use super::{Ball, Barrel, Block, Bullet, Grenade, Missile, Player, Stuff};
use crate::panel;

const FIRE: Colour = Colour::hex(0xff9f43);

pub fn draw(view: &View, canvas: &mut Canvas) {
    canvas.look(Camera::showing(dvec2(0.0, 21.0), dvec2(40.0, -1.5)));
    landscape(canvas);
    for (_, Block { stuff, corners: [a, b] }) in view.all() {
        let colour = Colour::hex(match stuff {
            Stuff::Concrete => 0x8d97a8,
            Stuff::Clay => 0xb98a5a,
            Stuff::Brick => 0xb5493b,
        });
        canvas.rounded_rect(*a, *b, 0.06, colour);
        for y in (1..)
            .map(|course| a.y + 0.4 * f64::from(course))
            .take_while(|&y| *stuff == Stuff::Brick && y < b.y - 0.1)
        {
            canvas.line(a.with_y(y), b.with_y(y), 0.04, Colour::hex(0x5e2620));
        }
    }
    for (_, barrel) in view.all::<Barrel>() {
        let at = barrel.body.position(view);
        canvas.circle(at, 0.5, Colour::hex(0xe0455a).mix(Colour::hex(0x46b89a), barrel.health / 100.0));
        canvas.text(
            format!("{:.0}", barrel.health.ceil()),
            at,
            Text::new(Colour::hex(0x0d1420)).size(12.0).centred(),
        );
    }
    player(view, canvas);
    projectiles(view, canvas);
    view.all::<Fireball>().take(300).for_each(|(_, fireball)| explosion(fireball, view.now(), canvas));
    let Some(player) = view.single::<Player>() else { return };
    let rows = [
        ("thrown", player.thrown.to_string()),
        (
            "last fuse",
            player.fuses.last().map_or("-".to_owned(), |fuse| format!("{:.9} s", fuse.as_secs_f64())),
        ),
    ];
    panel::draw(
        view,
        canvas,
        &rows,
        "left click: grenade   right click: gun   B: soft ball   M: missile   F5: pause",
    );
}

fn landscape(canvas: &mut Canvas) {
    let ([first, last], night, dusk) = (canvas.corners(), Colour::hex(0x10182e), Colour::hex(0x6b4163));
    let [a, b, c, d] =
        [(first, night), (first.with_x(last.x), night), (last, dusk), (last.with_x(first.x), dusk)]
            .map(|(at, colour)| Vertex::new(at, colour));
    canvas.triangle([a, b, c], None);
    canvas.triangle([a, c, d], None);
    let mut random = Random::new(7);
    for _ in 0..90 {
        let star = dvec2(random.draw(-10.0..50.0), random.draw(10.0..26.0));
        canvas.circle(star, random.draw(0.015..0.04), Colour::WHITE.faded(star.y / 30.0));
    }
    let below = [dvec2(100.0, last.y - 1.0), dvec2(-60.0, last.y - 1.0)];
    for (height, colour) in [(8.5, 0x3a3054), (5.5, 0x2b2745)] {
        let ridge = (0..=40).map(|step| dvec2(4.0 * f64::from(step) - 60.0, height + random.draw(-1.4..1.4)));
        canvas.polygon(&ridge.chain(below).collect::<Vec<_>>(), Colour::hex(colour));
    }
    canvas.polygon(&[&GROUND[..], &below].concat(), Colour::hex(0x141a2a));
    GROUND.windows(2).for_each(|ends| {
        canvas.line(ends[0] - 0.06 * DVec2::Y, ends[1] - 0.06 * DVec2::Y, 0.12, Colour::hex(0x4c8a72))
    });
}

fn player(view: &View, canvas: &mut Canvas) {
    let (hip, neck) = (dvec2(2.4, 3.8), dvec2(2.45, 4.5));
    for (from, to) in [(hip, dvec2(2.1, 3.08)), (hip, dvec2(2.75, 3.08)), (hip, neck), (neck, HAND)] {
        canvas.line(from, to, 0.16, panel::INK);
    }
    canvas.circle(neck + dvec2(0.02, 0.35), 0.22, panel::INK);
    let path = view.pointer().map(|aim| super::player::foresee(view, aim)).unwrap_or_default();
    path.iter().for_each(|at| canvas.circle(*at, 0.06, Colour::WHITE.faded(0.6)));
    path.last().into_iter().for_each(|at| canvas.ring(*at, REACH, 0.04, FIRE.faded(0.4)));
}

fn projectiles(view: &View, canvas: &mut Canvas) {
    for (_, grenade) in view.all::<Grenade>().take(2000) {
        for (at, age) in grenade.trail.iter().map(|(at, time)| (at, (view.now() - *time).as_secs_f64())) {
            canvas.glow(
                at + 0.4 * age * DVec2::Y,
                0.25 + 0.7 * age,
                Colour::hex(0xcfd6e4).faded(0.42 - 0.47 * age),
            );
        }
        let (at, left) = (grenade.body.position(view), FUSE.saturating_sub(view.now() - grenade.thrown));
        canvas.glow(at, 0.9, FIRE.faded(1.0 - left.div_duration_f64(FUSE)).light());
        canvas.circle(at, 0.16, Colour::hex(0xb7d66b));
        canvas.text(
            format!("{:.2}", left.as_secs_f64()),
            at + 0.7 * DVec2::Y,
            Text::new(panel::INK).size(12.0).centred(),
        );
    }
    for (_, Bullet(body)) in view.all() {
        let at = body.position(view);
        canvas.line(
            at,
            at - (0.006 * body.velocity(view)).clamp_length_max(1.5),
            0.12,
            Colour::hex(0xffe9a8),
        );
    }
    view.all()
        .for_each(|(_, Ball(body))| canvas.circle(body.position(view), body.radius(), Colour::hex(0x5aa9ff)));
    for (_, Missile { body, .. }) in view.all() {
        let (at, way) = (body.position(view), body.velocity(view).normalize_or(DVec2::X));
        (1..9)
            .map(f64::from)
            .for_each(|puff| canvas.glow(at - way * (0.5 + 0.2 * puff), 0.6 - 0.05 * puff, FIRE.light()));
        canvas.line(at, at - 0.6 * way, 0.24, panel::INK);
    }
}

fn explosion(fireball: &Fireball, now: Time, canvas: &mut Canvas) {
    let age = (now - fireball.began).div_duration_f64(Fireball::LASTS);
    let (left, spread, mut random) =
        (1.0 - age, 1.0 - (1.0 - age).powi(4), Random::new(fireball.at.x.to_bits()));
    for _ in 0..if fireball.is_hot { 70 } else { 30 } {
        let way = DVec2::from_angle(random.draw(0.0..6.3))
            * random.draw(0.1..1.0)
            * if fireball.is_hot { REACH } else { 1.8 };
        let at = fireball.at + way * spread - 1.5 * age * age * DVec2::Y;
        canvas.glow(
            fireball.at + 0.6 * way * spread + age * DVec2::Y,
            1.0 + age,
            Colour::hex(0x8a8296).faded(0.3 * left),
        );
        canvas.line(
            at,
            at - 0.15 * way * left,
            0.07,
            if fireball.is_hot { FIRE.light() } else { Colour::hex(0xb5806b) }.faded(1.5 * left),
        );
    }
    if fireball.is_hot {
        canvas.glow(fireball.at, 2.0 * REACH, Colour::hex(0xff6a1f).faded(left * left).light());
        canvas.glow(
            fireball.at,
            REACH * (0.4 + 0.5 * spread),
            Colour::hex(0xfff1c1).faded(1.5 * left * left).light(),
        );
        canvas.ring(fireball.at, REACH * spread, 0.06, Colour::WHITE.faded(0.6 * left * left));
    }
}
