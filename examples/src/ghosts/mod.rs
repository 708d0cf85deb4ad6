//! A chase in a maze. Each ghost runs its own A* toward the player, a fixed number of nodes in each
//! sample, so the load follows their count, and the governor finds the count that the machine can carry.

mod chase;
mod maze;
mod picture;
mod player;

use std::path::PathBuf;

pub use chase::Ghost;
use chase::Keeper;
use desk_game::paths::{Query, Search, TileMap};
use desk_game::prelude::*;
use desk_game::{Error, Result};
use maze::Maze;
pub use player::Player;
use player::Script;

use desk_examples::sounds::{self, Note, Timbre};

const MOST: u32 = 100_000;

/// Run from the ghosts with the arrow keys.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// How many ghosts there are at the start
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST)))]
    ghosts: u32,
    /// A Moving AI map or a PNG mask, in place of a generated maze
    #[arg(long, value_name = "F.map")]
    map: Option<PathBuf>,
    /// Solve the queries of this Moving AI scenario on the map, and stop
    #[arg(long, value_name = "F.scen", requires = "map")]
    scen: Option<PathBuf>,
}

/// The game.
pub fn game(flags: Flags, options: &mut Options) -> Result<Game> {
    for (flag, path) in [("--map", &flags.map), ("--scen", &flags.scen)] {
        if let Some(path) = path {
            options.files.reads(flag, path);
        }
    }
    let map = match &flags.map {
        Some(path) => TileMap::load(path)?,
        None => maze::generate(options.seed)?,
    };
    let queries = flags.scen.map(|path| Query::load(path, &map)).transpose()?;
    if queries.is_some() {
        options.headless = true;
        options.seconds = Some(Duration::ZERO);
    }
    // A compact search of the whole map takes about half a byte a tile, so the ghosts stay under 1 GB.
    let most = ((1 << 30) / (map.region().width() * map.region().height())).min(MOST);
    if flags.ghosts > most {
        return Err(Error::other(format!(
            "a map of this size has room for {most} ghosts; give --ghosts no more"
        )));
    }
    let maze = Maze::new(map);
    if !maze.map.is_open(maze.start) && queries.is_none() {
        return Err(Error::other("the map has no open tile"));
    }
    let mut overview = picture::Overview::default();
    Ok(Game::new("ghosts")
        .spawn(Player::new(maze.start))
        .spawn(maze)
        .spawn(Keeper(flags.ghosts))
        .kind::<Ghost>()
        .script(Script(None))
        .dial(Dial::population::<Ghost>(1, flags.ghosts, most))
        // A ghost that thinks a little late does no harm, and a crowd must not make one frame last for ever.
        .catch_up(Duration::from_millis(34))
        .sound("step", sounds::clip([Note::new(Timbre::Triangle, 260.0, 0.05).to(380.0).volume(0.1)]))
        .sound("caught", sounds::hurt())
        .draw(move |view, canvas| picture::draw(view, canvas, &mut overview))
        .report(move |view, report| {
            report.set("ghosts", view.population::<Ghost>());
            report.set("caught", view.single::<Player>().map_or(0, |player| player.caught));
            if let Some(queries) = &queries
                && let Some(maze) = view.single::<Maze>()
            {
                report.set("lengths", solve(queries, &maze.map, view));
            }
            Ok(())
        }))
}

/// The length of each query's path, worked out on the world's threads.
fn solve(queries: &[Query], map: &TileMap, world: &World) -> Vec<Option<f64>> {
    let mut lengths = vec![None; queries.len()];
    world.pool().for_each(queries.chunks(100).zip(lengths.chunks_mut(100)), |(queries, lengths)| {
        let mut search = Search::default();
        for (query, length) in queries.iter().zip(lengths) {
            *length = search.find(map, query.start, query.goal);
        }
    });
    lengths
}
