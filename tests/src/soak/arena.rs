//! A game in which critters do whatever the library offers, at random.
//!
//! The fixtures hold a save and a journal of it, so what it does must stay as it is.

use desk_game::Population;
use desk_game::prelude::*;
use desk_game::stats::{Acquire, Free, GaveUp, Granted, Resource};

const HERD: Group = Group::named("herd");
const HALF: f64 = 8.0;

#[derive(Clone, Serialize, Deserialize)]
struct Critter {
    body: Body,
    hunger: Gauge<Word>,
    dance: Sequence,
    nap: Timer,
    /// How far its rumours go.
    hops: u32,
    /// Folds in all that it hears, so that one event out of order shows in the digest.
    memory: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Word(u64);

/// Is passed on this many more times.
#[derive(Clone, Serialize, Deserialize)]
struct Rumour(u32);

fn point(reach: f64, cx: &Context<impl Object>) -> DVec2 {
    dvec2(cx.random(-reach..reach), cx.random(-reach..reach))
}

fn moment(cx: &Context<impl Object>) -> Duration {
    Duration::from_millis(10 * cx.random(1..30))
}

impl Critter {
    fn new(hops: u32, cx: &Context<impl Object>) -> Self {
        let material = Material::new(cx.random(0.0..1.0), cx.random(0.0..0.8));
        let disc = Disc::new(point(HALF - 1.0, cx), cx.random(0.05..0.3)).velocity(point(9.0, cx));
        Self {
            body: Body::new(disc.material(material)),
            hunger: Gauge::new(0.0).within(-1.0, 1.0).rises_to(0.5, Word(1)).falls_to(-0.5, Word(2)),
            dance: Sequence::default(),
            nap: Timer::default(),
            hops,
            memory: 0,
        }
    }

    fn hear(&mut self, word: u64) {
        self.memory = (self.memory.rotate_left(7) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    /// Pauses the nap if it is running, and cancels it if it is paused.
    fn disturb_nap(&self, cx: &mut Context<Self>) {
        if !cx.pause(self.nap) && cx.resume(self.nap) {
            cx.cancel(self.nap);
        }
    }

    fn act(&mut self, Word(word): Word, cx: &mut Context<Self>) {
        self.hear(word ^ cx.now().as_nanos());
        match cx.random(0..20) {
            0 | 1 => self.body.push(point(9.0, cx) * self.body.mass(), cx),
            2 => self.body.set_acceleration(point(5.0, cx), cx),
            3 => cx.sample_at(Rate::hz(cx.random(1..5) * 30)),
            4 => cx.stop_sampling(),
            5 => cx.join(HERD),
            6 => cx.leave(HERD),
            7 => cx.send_to_group(HERD, Rumour(self.hops)),
            8 => cx.set_pace(cx.id(), [0.25, 1.0, 1.0, 1.7][cx.random(0..4)]),
            9 if cx.random(Chance(0.1)) => cx.set_group_pace(HERD, 1.0),
            10 => self.hunger.set_rate(cx.random(-3.0..3.0), cx),
            11 => self.hunger.tween(cx.random(-1.0..1.0), moment(cx), Ease::InOut, cx),
            12 => self.dance.start(cx),
            13 => self.nap = cx.after(moment(cx), Word(3)),
            14 => self.disturb_nap(cx),
            15 => {
                if let Some(well) = cx.only::<Resource>() {
                    cx.send(well, Acquire::new().patience(moment(cx)));
                }
            }
            16 => Zone::new(self.body.position(cx), cx.random(0.2..2.0)).enter(cx),
            17 => {
                for near in self.body.within(1.5, cx) {
                    cx.send_after(near.id, moment(cx), Rumour(self.hops));
                }
            }
            18 if cx.random(Chance(0.2)) => _ = cx.spawn_child(Fence),
            19 if cx.random(Chance(0.2)) => cx.despawn(),
            _ => {}
        }
    }
}

impl Object for Critter {
    fn define(kind: &mut Kind<Self>) {
        kind.named("critter").parallel().reads::<Space>().reads::<Resource>().spawns::<Fence>();
        kind.rate(Rate::hz(60))
            .on_sample(|me, dt, cx| me.hear(dt.as_nanos() as u64 ^ me.hunger.value(cx).to_bits()));
        kind.on("word", Self::act).on("rate", |_, rate: Rate, cx| cx.sample_at(rate));
        kind.on("press", |me, press: Press, cx| me.act(Word(press.at.x.to_bits()), cx));
        kind.on("contact", |me, contact: Contact, _| me.hear(contact.point.x.to_bits()));
        kind.on("entered", |me, _: Entered, _| me.hear(4)).on("left", |me, _: Left, _| me.hear(5));
        kind.on("granted", |_, _: Granted, cx| cx.reply_after(moment(cx), Free));
        kind.on("gave up", |me, _: GaveUp, _| me.hear(6));
        kind.on("rumour", |me, Rumour(hops), cx| {
            me.hear(hops.into());
            if hops > 0 {
                cx.reply_after(moment(cx) / 10, Rumour(hops - 1));
            }
        });
        kind.sequence(
            "dance",
            |me| &mut me.dance,
            |steps| {
                steps.repeat(3, |steps| {
                    steps.wait_with(|_, cx| moment(cx)).wait_for(
                        "rested",
                        Duration::from_millis(200),
                        |me, rested: Option<Rested>, _| me.hear(rested.is_some().into()),
                    )
                })
            },
        );
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
        cx.every(moment(cx), Word(0));
    }
}

/// A wall that moves once, and soon goes.
#[derive(Clone, Serialize, Deserialize)]
struct Fence;

impl Object for Fence {
    fn define(kind: &mut Kind<Self>) {
        kind.named("fence").on("word", |_, _: Word, cx| cx.despawn());
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let from = point(HALF, cx);
        Wall::segment(from, from + dvec2(2.0, cx.random(-1.0..1.0))).enter(cx);
        Wall::move_to(point(1.0, cx), 3 * moment(cx), cx);
        cx.after(5 * moment(cx), Word(0));
    }
}

/// Keeps this many critters, whose rumours make this many hops.
#[derive(Clone, Serialize, Deserialize)]
struct Keeper {
    critters: u32,
    hops: u32,
}

impl Object for Keeper {
    fn define(kind: &mut Kind<Self>) {
        kind.named("keeper").on("population", |keeper, wanted: Population, _| keeper.critters = wanted.count);
        kind.on("word", |keeper, _: Word, cx| {
            for _ in cx.population::<Critter>()..keeper.critters as usize {
                cx.spawn(Critter::new(keeper.hops, cx));
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.every(Duration::from_millis(100), Word(0));
    }
}

/// With about this many critters at first. More `hops` make for more messages to each contact.
pub fn game(critters: u32, hops: u32, has_gravity: bool) -> Game {
    let gravity = if has_gravity { dvec2(0.0, -9.81) } else { DVec2::ZERO };
    Game::new("arena")
        .world(|world| world.parallel_threshold(Duration::from_micros(20)))
        .spawn(Space::new().gravity(gravity).wall(Wall::rect(DVec2::splat(-HALF), DVec2::splat(HALF))))
        .spawn(Resource::new(2))
        .spawn(Keeper { critters, hops })
        .kind::<Critter>()
        .kind::<Fence>()
        .dial(Dial::rate::<Critter>(5.0))
        .dial(Dial::group::<Critter>("herd", HERD, 120.0, 10.0))
        .dial(Dial::population::<Critter>(4, critters, 2 * critters))
}
