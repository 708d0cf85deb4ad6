//! Walkers on a map, with no window and no GPU. Each line `X Y` on standard input sends them all to that
//! tile. Between events and inputs the process sleeps.

use std::io::BufRead;
use std::path::PathBuf;

use desk_game::paths::{Search, TileMap};
use desk_game::prelude::*;
use desk_game::{Error, Random, RealTime, Report, Result};

/// Tiles a second.
const SPEED: f64 = 40.0;

/// Walk to each tile `X Y` that is typed.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// How many walkers there are
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    walkers: u32,
    /// A Moving AI map or a PNG mask, in place of a hall of 40 x 40 with pillars
    #[arg(long, value_name = "F.map")]
    map: Option<PathBuf>,
    /// Stop after this long
    #[arg(long, value_name = "S", default_value_t = 10.0, value_parser = crate::between(0.0, 1e9))]
    seconds: f64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Land(TileMap);

impl Object for Land {
    fn define(_: &mut Kind<Self>) {}
}

#[derive(Clone, Serialize, Deserialize)]
struct Walker {
    body: Body,
    /// The tiles ahead, the nearest last.
    route: Vec<IVec2>,
    leg: Timer,
}

#[derive(Clone, Serialize, Deserialize)]
struct Go(IVec2);
#[derive(Clone, Serialize, Deserialize)]
struct Reached;

impl Walker {
    fn go(&mut self, Go(goal): Go, cx: &mut Context<Self>) {
        let Some((_, Land(map))) = cx.all().next() else { return };
        let mut search = Search::default();
        if search.find(map, self.body.position(cx).round().as_ivec2(), goal).is_none() {
            return cx.emit(format!("has no way to {goal}"));
        }
        self.route = search.path().collect();
        self.route.reverse();
        cx.cancel(self.leg);
        self.walk(Reached, cx);
    }

    fn walk(&mut self, _: Reached, cx: &mut Context<Self>) {
        let (at, next) = (self.body.position(cx), self.route.pop());
        let way = next.map_or(DVec2::ZERO, |tile| tile.as_dvec2() - at);
        self.body.set_velocity(SPEED * way.normalize_or_zero(), cx);
        match next {
            Some(_) => self.leg = cx.after(Duration::from_secs_f64(way.length() / SPEED), Reached),
            None => cx.emit(format!("is at {}", at.round().as_ivec2())),
        }
    }
}

impl Object for Walker {
    fn define(kind: &mut Kind<Self>) {
        kind.on("go", Self::go).on("reached", Self::walk);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
    }
}

fn parse(line: &str) -> Option<IVec2> {
    let words = line.split([' ', '\t', ',', '\r', '\u{feff}']).filter(|word| !word.is_empty());
    let numbers: Vec<_> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
    <[i32; 2]>::try_from(numbers).ok().map(IVec2::from)
}

/// Runs it.
pub fn run(flags: Flags) -> Result<Report> {
    let hall = || TileMap::from_fn(40, 40, |tile| tile.x % 6 < 4 || tile.y % 6 < 4);
    let map = flags.map.map_or_else(hall, TileMap::load)?;
    let (open, mut random) =
        (map.region().cells().filter(|&tile| map.is_open(tile)).collect::<Vec<_>>(), Random::new(0));
    if open.is_empty() {
        return Err(Error::other("the map has no open tile"));
    }
    let mut world = World::builder().kind::<Space>().kind::<Land>().kind::<Walker>().build()?;
    world.spawn(Space::new())?;
    world.spawn(Land(map))?;
    world.spawn_all((0..flags.walkers).map(|_| {
        let disc = Disc::new(open[random.draw(0..open.len())].as_dvec2(), 0.3).layers(1, 0);
        Walker { body: Body::new(disc), route: Vec::new(), leg: Timer::default() }
    }))?;

    let (clock, door) = (RealTime::new(&world), world.door());
    let stamps = clock.clone();
    std::thread::spawn(move || {
        for line in std::io::stdin().lock().split(b'\n').map_while(std::io::Result::ok) {
            let line = String::from_utf8_lossy(&line);
            match parse(&line) {
                Some(goal) => door.broadcast(stamps.now(), Go(goal)),
                None if line.trim().is_empty() => {}
                None => eprintln!("`{}` is not a tile; type two whole numbers, such as `12 30`", line.trim()),
            }
        }
    });

    let (end, mut wakes) = (Time::ZERO + Duration::from_secs_f64(flags.seconds), 0);
    while world.now() < end {
        clock.turn(&mut world, end)?;
        wakes += 1;
        for effect in world.take_effects() {
            effect
                .get::<String>()
                .inspect(|text| eprintln!("{}: walker{} {text}", effect.time, effect.emitter));
        }
    }
    let places: Vec<_> = Space::of(&world).bodies().map(|body| body.at.round().as_ivec2()).collect();
    let mut report = Report::default();
    report.set("wakes", wakes).set("events", world.stats().events).set("places", places);
    Ok(report)
}
