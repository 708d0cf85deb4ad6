//! Walkers on a map, with no window and no GPU. Each line `X Y` on standard input sends them all to that
//! tile. Between events and inputs the process sleeps.

use std::io::{self, BufRead, Read};
use std::path::PathBuf;

use desk_game::paths::{Search, TileMap};
use desk_game::prelude::*;
use desk_game::{BoundedDoor, Error, Random, RealTime, Report, Result};

/// Tiles a second.
const SPEED: f64 = 40.0;
/// How many lines may wait for the world. While that many do, no more are read.
const WAITING_LINES: usize = 64;
/// The rest of a longer line is not kept.
const LONGEST_LINE: usize = 200;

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
    #[arg(long, value_name = "S", default_value_t = 10.0, value_parser = desk_examples::between(0.0, 1e9))]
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
    /// Fires when the walker reaches the next tile.
    leg: Timer,
}

#[derive(Clone, Serialize, Deserialize)]
struct Go(IVec2);

#[derive(Clone, Serialize, Deserialize)]
struct Reached;

impl Walker {
    fn go(&mut self, Go(goal): Go, cx: &mut Context<Self>) {
        let Some(Land(map)) = cx.single() else { return };
        let mut search = Search::default();
        let start = self.body.position(cx).round().as_ivec2();
        if search.find(map, start, goal).is_none() {
            cx.emit(format!("has no way to {goal}"));
            return;
        }
        self.route = search.path().collect();
        self.route.reverse();
        cx.cancel(self.leg);
        self.walk(Reached, cx);
    }

    fn walk(&mut self, _: Reached, cx: &mut Context<Self>) {
        let at = self.body.position(cx);
        let next = self.route.pop();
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

fn parse_tile(line: &str) -> Option<IVec2> {
    let words = line.split([' ', '\t', ',', '\r', '\n', '\u{feff}']).filter(|word| !word.is_empty());
    let [x, y] = words.collect::<Vec<_>>()[..] else { return None };
    Some(ivec2(x.parse().ok()?, y.parse().ok()?))
}

/// The next line, or `None` at the end of the input. A line that is too long is cut, and ends in `...`.
fn read_line(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    input.take(LONGEST_LINE as u64).read_until(b'\n', &mut line)?;
    if line.len() == LONGEST_LINE && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        line.extend(b"...");
    }
    Ok((!line.is_empty()).then(|| String::from_utf8_lossy(&line).into_owned()))
}

/// Passes standard input into the world, until either of them ends.
fn forward_input(door: &BoundedDoor, clock: &RealTime) {
    let mut input = io::stdin().lock();
    while let Ok(Some(line)) = read_line(&mut input) {
        if let Some(goal) = parse_tile(&line) {
            if door.broadcast(clock.now(), Go(goal)).is_err() {
                return;
            }
        } else if !line.trim().is_empty() {
            eprintln!(
                "`{}` is not a tile; type two whole numbers, such as `12 30`",
                line.trim().escape_debug()
            );
        }
    }
}

fn build_world(map: TileMap, walkers: u32) -> Result<World> {
    let open_tiles: Vec<_> = map.region().cells().filter(|&tile| map.is_open(tile)).collect();
    if open_tiles.is_empty() {
        return Err(Error::other("the map has no open tile"));
    }
    let mut world = World::builder().kind::<Space>().kind::<Land>().kind::<Walker>().build()?;
    world.spawn(Space::new())?;
    world.spawn(Land(map))?;
    let mut random = Random::new(0);
    for _ in 0..walkers {
        let tile = open_tiles[random.draw(0..open_tiles.len())];
        // Walkers pass through each other.
        let disc = Disc::new(tile.as_dvec2(), 0.3).layers(1, 0);
        world.spawn(Walker { body: Body::new(disc), route: Vec::new(), leg: Timer::default() })?;
    }
    Ok(world)
}

/// Runs the server until its time is up.
pub fn run(flags: Flags) -> Result<Report> {
    let map = match flags.map {
        Some(path) => TileMap::load(path)?,
        None => TileMap::from_fn(40, 40, |tile| tile.x % 6 < 4 || tile.y % 6 < 4)?,
    };
    let mut world = build_world(map, flags.walkers)?;

    let clock = RealTime::new(&world);
    let door = world.door().bounded(WAITING_LINES);
    let stamps = clock.clone();
    std::thread::spawn(move || forward_input(&door, &stamps));

    let end = Time::from_secs_f64(flags.seconds);
    let mut wakes = 0;
    while world.now() < end {
        clock.turn(&mut world, end)?;
        wakes += 1;
        for effect in world.take_effects() {
            if let Some(text) = effect.get::<String>() {
                eprintln!("{}: walker{} {text}", effect.time, effect.emitter);
            }
        }
    }

    let places: Vec<_> = Space::of(&world).bodies().map(|body| body.at.round().as_ivec2()).collect();
    let mut report = Report::default();
    report.set("wakes", wakes).set("events", world.stats().events).set("places", places);
    Ok(report)
}
