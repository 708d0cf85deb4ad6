//! A hillside at dusk.

use desk_game::Random;
use desk_game::draw::Vertex;
use desk_game::prelude::*;

use super::level::GROUND;
use super::player::{HAND, foresee};
use super::projectiles::{FUSE, Fireball, REACH};
use super::{Ball, Barrel, Block, Bullet, Grenade, Missile, Player, Stuff};
use desk_examples::panel;

const FIRE: Colour = Colour::hex(0xff9f43);

pub fn draw(view: &View, canvas: &mut Canvas) {
    canvas.look(Camera::showing(dvec2(0.0, 21.0), dvec2(40.0, -1.5)));
    sky(canvas);
    landscape(canvas);
    for (_, block) in view.all::<Block>() {
        draw_block(block, canvas);
    }
    for (_, barrel) in view.all::<Barrel>() {
        draw_barrel(barrel, view, canvas);
    }
    thrower(canvas);
    if let Some(aim) = view.pointer() {
        foreseen_path(&foresee(view, aim), canvas);
    }
    for (_, grenade) in view.all::<Grenade>().take(2000) {
        draw_grenade(grenade, view, canvas);
    }
    other_projectiles(view, canvas);
    for (_, fireball) in view.all::<Fireball>().take(300) {
        explosion(fireball, view.now(), canvas);
    }
    if let Some(player) = view.single::<Player>() {
        score(player, view, canvas);
    }
}

fn score(player: &Player, view: &View, canvas: &mut Canvas) {
    let last_fuse = player.fuses.last().map_or("-".to_owned(), |fuse| format!("{:.9} s", fuse.as_secs_f64()));
    let rows = [("thrown", player.thrown.to_string()), ("last fuse", last_fuse)];
    let help = "left click: grenade   right click: gun   B: soft ball   M: missile   F5: pause";
    panel::draw(view, canvas, &rows, help);
}

fn sky(canvas: &mut Canvas) {
    const NIGHT: Colour = Colour::hex(0x10182e);
    const DUSK: Colour = Colour::hex(0x6b4163);
    let [first, last] = canvas.corners();
    let top_left = Vertex::new(first, NIGHT);
    let top_right = Vertex::new(first.with_x(last.x), NIGHT);
    let bottom_right = Vertex::new(last, DUSK);
    let bottom_left = Vertex::new(last.with_x(first.x), DUSK);
    canvas.triangle([top_left, top_right, bottom_right], None);
    canvas.triangle([top_left, bottom_right, bottom_left], None);
}

/// The stars, two far ridges, and the ground.
fn landscape(canvas: &mut Canvas) {
    let mut random = Random::new(7);
    for _ in 0..90 {
        let star = dvec2(random.draw(-10.0..50.0), random.draw(10.0..26.0));
        canvas.circle(star, random.draw(0.015..0.04), Colour::WHITE.faded(star.y / 30.0));
    }
    let [_, bottom_right] = canvas.corners();
    let below = [dvec2(100.0, bottom_right.y - 1.0), dvec2(-60.0, bottom_right.y - 1.0)];
    for (height, colour) in [(8.5, 0x3a3054), (5.5, 0x2b2745)] {
        let ridge = (0..=40).map(|step| dvec2(4.0 * f64::from(step) - 60.0, height + random.draw(-1.4..1.4)));
        canvas.polygon(&ridge.chain(below).collect::<Vec<_>>(), Colour::hex(colour));
    }
    canvas.polygon(&[&GROUND[..], &below].concat(), Colour::hex(0x141a2a));
    for ends in GROUND.windows(2) {
        canvas.line(ends[0] - 0.06 * DVec2::Y, ends[1] - 0.06 * DVec2::Y, 0.12, Colour::hex(0x4c8a72));
    }
}

fn draw_block(block: &Block, canvas: &mut Canvas) {
    let [low, high] = block.corners;
    let colour = match block.stuff {
        Stuff::Concrete => 0x8d97a8,
        Stuff::Clay => 0xb98a5a,
        Stuff::Brick => 0xb5493b,
    };
    canvas.rounded_rect(low, high, 0.06, Colour::hex(colour));
    if block.stuff == Stuff::Brick {
        let joints = (1..).map(|course| low.y + 0.4 * f64::from(course));
        for y in joints.take_while(|&y| y < high.y - 0.1) {
            canvas.line(low.with_y(y), high.with_y(y), 0.04, Colour::hex(0x5e2620));
        }
    }
}

fn draw_barrel(barrel: &Barrel, view: &View, canvas: &mut Canvas) {
    let at = barrel.body.position(view);
    canvas.circle(at, 0.5, Colour::hex(0xe0455a).mix(Colour::hex(0x46b89a), barrel.health / 100.0));
    let style = Text::new(Colour::hex(0x0d1420)).size(12.0).centred();
    canvas.text(format!("{:.0}", barrel.health.ceil()), at, style);
}

fn thrower(canvas: &mut Canvas) {
    let hip = dvec2(2.4, 3.8);
    let neck = dvec2(2.45, 4.5);
    for (from, to) in [(hip, dvec2(2.1, 3.08)), (hip, dvec2(2.75, 3.08)), (hip, neck), (neck, HAND)] {
        canvas.line(from, to, 0.16, panel::INK);
    }
    canvas.circle(neck + dvec2(0.02, 0.35), 0.22, panel::INK);
}

fn foreseen_path(path: &[DVec2], canvas: &mut Canvas) {
    for &at in path {
        canvas.circle(at, 0.06, Colour::WHITE.faded(0.6));
    }
    if let Some(&blast) = path.last() {
        canvas.ring(blast, REACH, 0.04, FIRE.faded(0.4));
    }
}

fn draw_grenade(grenade: &Grenade, view: &View, canvas: &mut Canvas) {
    for &(at, time) in &grenade.trail {
        let age = (view.now() - time).as_secs_f64();
        let smoke = Colour::hex(0xcfd6e4).faded(0.42 - 0.47 * age);
        canvas.glow(at + 0.4 * age * DVec2::Y, 0.25 + 0.7 * age, smoke);
    }
    let at = grenade.body.position(view);
    let left = FUSE.saturating_sub(view.now() - grenade.thrown);
    canvas.glow(at, 0.9, FIRE.faded(1.0 - left.div_duration_f64(FUSE)).light());
    canvas.circle(at, 0.16, Colour::hex(0xb7d66b));
    let style = Text::new(panel::INK).size(12.0).centred();
    canvas.text(format!("{:.2}", left.as_secs_f64()), at + 0.7 * DVec2::Y, style);
}

fn other_projectiles(view: &View, canvas: &mut Canvas) {
    for (_, Bullet(body)) in view.all() {
        let at = body.position(view);
        let streak = (0.006 * body.velocity(view)).clamp_length_max(1.5);
        canvas.line(at, at - streak, 0.12, Colour::hex(0xffe9a8));
    }
    for (_, Ball(body)) in view.all() {
        canvas.circle(body.position(view), body.radius(), Colour::hex(0x5aa9ff));
    }
    for (_, Missile { body, .. }) in view.all() {
        let at = body.position(view);
        let way = body.velocity(view).normalize_or(DVec2::X);
        for puff in (1..9).map(f64::from) {
            canvas.glow(at - way * (0.5 + 0.2 * puff), 0.6 - 0.05 * puff, FIRE.light());
        }
        canvas.line(at, at - 0.6 * way, 0.24, panel::INK);
    }
}

fn explosion(fireball: &Fireball, now: Time, canvas: &mut Canvas) {
    // Each of these goes between 0 and 1.
    let age = (now - fireball.began).div_duration_f64(Fireball::LASTS);
    let left = 1.0 - age;
    let spread = 1.0 - left.powi(4);

    let (sparks, reach, colour) =
        if fireball.is_hot { (70, REACH, FIRE.light()) } else { (30, 1.8, Colour::hex(0xb5806b)) };
    let mut random = Random::new(fireball.at.x.to_bits());
    for _ in 0..sparks {
        let way = DVec2::from_angle(random.draw(0.0..6.3)) * random.draw(0.1..1.0) * reach;
        let smoke = fireball.at + 0.6 * way * spread + age * DVec2::Y;
        canvas.glow(smoke, 1.0 + age, Colour::hex(0x8a8296).faded(0.3 * left));
        let spark = fireball.at + way * spread - 1.5 * age * age * DVec2::Y;
        canvas.line(spark, spark - 0.15 * way * left, 0.07, colour.faded(1.5 * left));
    }
    if fireball.is_hot {
        let heat = left * left;
        canvas.glow(fireball.at, 2.0 * REACH, Colour::hex(0xff6a1f).faded(heat).light());
        canvas.glow(
            fireball.at,
            REACH * (0.4 + 0.5 * spread),
            Colour::hex(0xfff1c1).faded(1.5 * heat).light(),
        );
        canvas.ring(fireball.at, REACH * spread, 0.06, Colour::WHITE.faded(0.6 * heat));
    }
}
