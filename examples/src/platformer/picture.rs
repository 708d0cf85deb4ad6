//! Draws the level and what is in it. Every animation and particle is a function of the time since some event,
//! so the picture is right after a load or a seek.

use std::f64::consts::{FRAC_PI_2, PI};

use desk_game::CameraRig;
use desk_game::draw::Particles;
use desk_game::level::Level;
use desk_game::prelude::*;

use super::assets::Art;
use super::enemy::{self, Enemy, Species};
use super::hero::{GRAVITY, Hero, Life};
use super::hud::{self, CREAM, GOLD, NIGHT};
use super::lift::{self, Lift};
use super::plan::{Atlas, Plan};
use super::prop::{Prop, Role};
use super::{HERO, Stage};

/// A pixel of the art, in tiles.
const PIXEL: f64 = 1.0 / 16.0;

const UP: f64 = FRAC_PI_2;
const DUST: Particles = Particles::burst(8)
    .toward(UP, PI)
    .speed(1.5, 4.0)
    .drag(6.0)
    .life(Duration::from_millis(200), Duration::from_millis(400))
    .size(0.25, 0.06)
    .colours(CREAM, Colour::CLEAR)
    .squares();
const SPARKS: Particles = Particles::burst(10)
    .speed(3.0, 6.0)
    .drag(5.0)
    .life(Duration::from_millis(250), Duration::from_millis(500))
    .size(0.2, 0.0)
    .colours(CREAM, GOLD)
    .squares();
const FUR: Particles = SPARKS
    .speed(4.0, 12.0)
    .life(Duration::from_millis(400), Duration::from_millis(800))
    .size(0.35, 0.0)
    .colours(CREAM, Colour::hex(0xf07f2d));
const CONFETTI: Particles = Particles::stream(25.0)
    .toward(UP, 1.1)
    .speed(7.0, 13.0)
    .gravity(dvec2(0.0, -11.0))
    .drag(1.2)
    .life(Duration::from_secs(1), Duration::from_millis(1800))
    .size(0.22, 0.1)
    .squares();

pub fn draw(levels: &[Level], art: &Art, view: &View, canvas: &mut Canvas) {
    let (Some(atlas), Some(stage)) = (view.single::<Atlas>(), view.single::<Stage>()) else { return };
    let Some(rig) = view.single::<CameraRig>() else { return };
    let plan = &atlas.plans[stage.number];
    canvas.background(NIGHT);
    canvas.look(rig.camera(view));
    canvas.clip(Some(plan.corners));

    match levels.iter().find(|level| level.walls() == plan.walls) {
        Some(level) => draw_level(level, art, view, canvas),
        None => draw_bare_walls(plan, canvas),
    }
    for (id, lift) in view.all::<Lift>() {
        draw_lift(id, lift, art, view, canvas);
    }
    for (_, prop) in view.all::<Prop>() {
        draw_prop(prop, art, view, canvas);
    }
    for (_, enemy) in view.all::<Enemy>() {
        draw_enemy(enemy, art, view, canvas);
    }
    if let Some(hero) = view.single::<Hero>() {
        draw_hero(hero, art, view, canvas);
    }
    canvas.clip(None);
}

fn draw_level(level: &Level, art: &Art, view: &View, canvas: &mut Canvas) {
    level.draw(view.now(), canvas);
    let pixel = PIXEL / canvas.point();
    for sign in level.all("sign") {
        hud::write(
            sign.text().unwrap_or_default(),
            sign.centre(),
            hud::lettering(art, pixel).centred(),
            canvas,
        );
    }
}

/// A save or a journal may come from a map that this run was not given.
fn draw_bare_walls(plan: &Plan, canvas: &mut Canvas) {
    for [from, to] in plan.walls.iter().flat_map(Wall::faces) {
        canvas.line(from, to, 2.0 * PIXEL, CREAM);
    }
}

fn draw_lift(id: Id, lift: &Lift, art: &Art, view: &View, canvas: &mut Canvas) {
    let mut from = lift.route.start;
    for leg in &lift.route.legs {
        let below = dvec2(0.0, -4.0 * PIXEL);
        canvas.line(from + below, leg.to + below, PIXEL, NIGHT.faded(0.3));
        canvas.circle(leg.to + below, 2.5 * PIXEL, NIGHT.faded(0.7));
        from = leg.to;
    }
    if let Some(wall) = Space::of(view).wall(id) {
        canvas.sprite(&art.lift, lift.route.start + wall.offset, lift::WIDTH);
    }
}

fn draw_prop(prop: &Prop, art: &Art, view: &View, canvas: &mut Canvas) {
    let clock = view.now() - Time::ZERO;
    let since_touch = prop.touched_at.map(|at| view.now() - at);
    let middle = prop.feet + dvec2(0.0, 0.5);
    let seed = prop.feet.x.to_bits();
    match (prop.role, since_touch) {
        (Role::Coin, None) => {
            canvas.glow(middle, 0.8, GOLD.faded(0.22).light());
            canvas.sprite(art.coin.looped(clock), prop.feet, 1.0);
        }
        (Role::Coin, Some(age)) => canvas.particles(&SPARKS, middle, age, seed),
        (Role::Spikes, _) => canvas.sprite(&art.spikes, prop.feet, 1.0),
        (Role::Spring, age) => {
            let stretched = age.and_then(|age| art.sprung.once(age));
            canvas.sprite(stretched.unwrap_or(&art.spring), prop.feet, 1.0);
        }
        (Role::Checkpoint, None) => canvas.sprite(&art.bare_pole, prop.feet, 1.0),
        (Role::Checkpoint, Some(age)) => {
            canvas.sprite(art.flag.looped(age), prop.feet, 1.0);
            canvas.particles(&SPARKS.speed(4.0, 9.0), middle, age, seed);
        }
        (Role::Goal, age) => {
            canvas.sprite(&art.goal, prop.feet, 2.0);
            canvas.glow(middle, 1.6, GOLD.faded(0.25).light());
            let Some(age) = age else { return };
            for (seed, colour) in (0..).zip([GOLD, Colour::hex(0xff5d8f), Colour::hex(0x5de0ff)]) {
                canvas.particles(&CONFETTI.colours(colour, colour), middle + DVec2::Y, age, seed);
            }
        }
    }
}

fn draw_enemy(enemy: &Enemy, art: &Art, view: &View, canvas: &mut Canvas) {
    let animation = match enemy.species {
        Species::Beetle => &art.beetle,
        Species::Bee => &art.bee,
        Species::Hedgehog => &art.hedgehog,
    };
    let sprite = animation.looped(view.now() - Time::ZERO).mirrored_if(enemy.body.velocity(view).x < 0.0);
    let centre = enemy.body.position(view);
    match enemy.stomped_at {
        None => canvas.sprite(&sprite, centre - dvec2(0.0, enemy::SIZE.y / 2.0), 1.0),
        Some(at) => {
            let age = view.now() - at;
            canvas.sprite(&sprite.flipped(), centre + tossed(7.0, age), 1.0);
            canvas.particles(&SPARKS, centre, age, at.as_nanos());
        }
    }
}

fn draw_hero(hero: &Hero, art: &Art, view: &View, canvas: &mut Canvas) {
    let centre = hero.body.position(view);
    if let Life::Dead { since } = hero.life {
        let age = view.now() - since;
        let sprite = art.hurt.pivot(0.5, 0.5).turned(8.0 * age.as_secs_f64());
        canvas.sprite(&sprite, centre + tossed(16.0, age), 1.0);
        return canvas.particles(&FUR, centre, age, since.as_nanos());
    }

    let since_landing = view.now() - hero.landed_at;
    let velocity = hero.body.velocity(view);
    let ground = hero.body.ground(view);
    let sprite = match ground {
        Some(ground) if velocity.distance(ground.velocity) > 0.1 => art.running.looped(since_landing),
        Some(_) => art.standing.looped(since_landing),
        None if velocity.y > 0.0 => &art.rising,
        None => &art.falling,
    };

    // It is stretched by speed in the air, and squashed for a moment by a landing.
    let stretch = match ground {
        Some(_) => 1.0 - 0.3 * math::exp(-14.0 * since_landing.as_secs_f64()),
        None => 1.0 + (velocity.y.abs() / 120.0).min(0.2),
    };
    // On a slope the box stands on one corner, so the feet are drawn down on the ground.
    let under_centre = Space::of(view).layers(HERO).ray(centre, centre - dvec2(0.0, 0.8));
    let feet = ground.and(under_centre).map_or(hero.feet(view), |hit| hit.point);
    canvas.sprite_sized(&sprite.mirrored_if(hero.faces_left), feet, dvec2(1.0 / stretch, stretch));
    hero.dust.draw(&DUST, view, canvas);
}

/// How far something has got that was tossed up at `speed`, and falls through everything.
fn tossed(speed: f64, age: Duration) -> DVec2 {
    let seconds = age.as_secs_f64();
    dvec2(0.0, speed * seconds - GRAVITY / 2.0 * seconds * seconds)
}
