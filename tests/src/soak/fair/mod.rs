//! A game that mixes at random what the [`arena`](super::arena) lacks: scenes, held input, characters, sound, the
//! camera, processes, stores, measures and a kind with a look-ahead.
//!
//! The fixtures hold a save and a journal of it, so what it does must stay as it is. Nothing that happens in the space
//! reaches the visitors or the beacons, so their measures do not depend on the solver.

mod beacon;
mod visitor;
mod walker;

use desk_game::CameraRig;
use desk_game::prelude::*;
use desk_game::sound::{Clip, Cue, Listener, Speaker};
use desk_game::stats::{Assign, Container, Resource, SetCapacity, Store, Variable};

use beacon::Beacon;
use visitor::{Child, Stalls, Visitor};
use walker::{Go, Lift, Walker};

const HALF: f64 = 12.0;

/// Lays out a scene, changes it now and then, and at last goes to the next.
#[derive(Clone, Serialize, Deserialize)]
pub struct Day {
    /// The first day is 1.
    pub number: u32,
    walkers: u32,
    stalls: Option<Stalls>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Tick;

#[derive(Clone, Serialize, Deserialize)]
struct Dusk;

fn moment(cx: &Context<impl Object>) -> Duration {
    Duration::from_millis(10 * cx.random(1..30))
}

fn grounds() -> Space {
    let fence = Wall::rect(DVec2::splat(-HALF), DVec2::splat(HALF));
    let shelf = Wall::segment(dvec2(-8.0, 2.0 - HALF), dvec2(-2.0, 2.0 - HALF)).one_way(DVec2::Y);
    let ramp = Wall::polygon([dvec2(4.0, -HALF), dvec2(HALF, -HALF), dvec2(HALF, 3.0 - HALF)]);
    let step = Wall::rect(dvec2(0.0, -HALF), dvec2(2.0, 0.2 - HALF));
    Space::new().gravity(dvec2(0.0, -9.81)).walls([fence, shelf, ramp, step])
}

impl Day {
    fn tick(&mut self, _: Tick, cx: &mut Context<Self>) {
        let Some(stalls) = self.stalls else { return };
        cx.send(stalls.is_open, Assign(cx.random(Chance(0.7))));
        cx.send(stalls.rides, SetCapacity(cx.random(2..6)));
        for _ in 0..cx.random(0..self.walkers) {
            cx.start(Visitor::new(stalls));
        }
    }
}

impl Object for Day {
    fn define(kind: &mut Kind<Self>) {
        kind.named("day").on("tick", Self::tick).on("dusk", |day, Dusk, cx| {
            cx.go_to(Day { number: day.number + 1, walkers: day.walkers, stalls: None });
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.spawn(grounds());
        cx.spawn(CameraRig::new(Camera::around(DVec2::ZERO, dvec2(16.0, 9.0))));
        cx.spawn(Listener::new(DVec2::ZERO, 2.0, 30.0));
        cx.spawn(Lift);
        for _ in 0..self.walkers {
            cx.spawn(Walker::new(cx));
        }
        self.stalls = Some(Stalls {
            rides: cx.spawn(Resource::new(3).preemptive().queue_limit(8)),
            prizes: cx.spawn(Store::<u32>::bounded(4)),
            lemonade: cx.spawn(Container::new(5.0, 2.0)),
            is_open: cx.spawn(Variable::new(true)),
        });
        let tune = ["hum", "ping"][cx.random(0..2)];
        Cue::new(tune).music().looped().fade_in(moment(cx)).start(cx);
        cx.every(moment(cx), Tick);
        cx.after(Duration::from_secs(1) + 10 * moment(cx), Dusk);
    }
}

fn tone(radians_per_second: f64) -> Clip {
    Clip::from_fn(Duration::from_millis(100), move |time| 0.2 * math::sin(radians_per_second * time))
}

/// With this many walkers in each scene, and ten times as many beacons.
pub fn game(walkers: u32) -> Game {
    let keys = [
        (Go::Left, Button::Key('a')),
        (Go::Left, Button::Pad(0, PadButton::LeftStickLeft)),
        (Go::Right, Button::Key('d')),
        (Go::Right, Button::Pad(0, PadButton::LeftStickRight)),
        (Go::Up, Button::Space),
    ];
    Game::new("fair")
        .world(|world| world.parallel_threshold(Duration::from_micros(20)).warm_up(Time::from_millis(300)))
        .input(Bindings::new(keys))
        .sound("hum", tone(700.0))
        .sound("ping", tone(5000.0))
        .kind::<Space>()
        .kind::<CameraRig>()
        .kind::<Listener>()
        .kind::<Speaker>()
        .kind::<Lift>()
        .kind::<Walker>()
        .kind::<Resource>()
        .kind::<Store<u32>>()
        .kind::<Container>()
        .kind::<Variable<bool>>()
        .process::<Visitor>()
        .process::<Child>()
        .keep::<Beacon>()
        .setup(move |world| beacon::light(10 * walkers as usize, world))
        .spawn(Day { number: 1, walkers, stalls: None })
        .dial(Dial::islands(60.0, 20.0))
        .dial(Dial::rate::<Walker>(5.0))
}
