//! The ghosts, and the keeper who spawns and despawns them.

use desk_game::Population;
use desk_game::paths::{Moves, Progress, Search, TileMap};
use desk_game::prelude::*;

use super::maze::Maze;
use super::player::{Caught, Player};

const NODES_PER_SAMPLE: u64 = 1000;
/// How many tiles of a path a ghost remembers.
const TILES_AHEAD: usize = 16;
/// A ghost catches the player within this many tiles.
const REACH: f64 = 0.6;
/// The memory that all the ordinary searches may take together.
const FAST_SEARCH_BYTES: usize = 128 << 20;
/// On a larger map, an ordinary search would leave most of its memory unused.
const FAST_SEARCH_TILES: usize = 1 << 20;

/// Walks the last path that it found while it searches for the next.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ghost {
    /// The position, in tiles.
    pub at: DVec2,
    /// In tiles a second.
    pub speed: f64,
    /// The next few tiles, the nearest last.
    ahead: Vec<IVec2>,
    search: Search,
}

impl Ghost {
    fn sample(&mut self, dt: Duration, cx: &mut Context<Self>) {
        let Some(maze) = cx.single::<Maze>() else { return };
        let Some((player_id, player)) = cx.all::<Player>().next() else { return };

        self.at = self.at.move_towards(self.next_tile().as_dvec2(), self.speed * dt.as_secs_f64());
        self.ahead.pop_if(|next| next.as_dvec2() == self.at);
        if self.at.distance(player.tile.as_dvec2()) < REACH {
            cx.send(player_id, Caught);
            self.at = maze.lair.as_dvec2();
            self.ahead.clear();
        }
        self.think(&maze.map, player.tile);
    }

    /// The tile that the ghost is walking to, or standing on.
    fn next_tile(&self) -> IVec2 {
        self.ahead.last().copied().unwrap_or(self.at.round().as_ivec2())
    }

    /// Spends one sample's nodes. Whenever a search ends, the next one begins.
    fn think(&mut self, map: &TileMap, goal: IVec2) {
        let mut nodes_left = NODES_PER_SAMPLE;
        while nodes_left > 0 {
            let nodes_before = self.search.nodes();
            let progress = self.search.run(map, nodes_left);
            nodes_left -= (self.search.nodes() - nodes_before).max(1);
            if progress != Progress::Searching {
                let here = self.next_tile();
                self.join_path(here);
                self.search.begin(map, here, goal);
            }
        }
    }

    /// The ghost has moved since the search began, so it joins the new path at `here`, if the path goes there.
    fn join_path(&mut self, here: IVec2) {
        let path = self.search.path().take(TILES_AHEAD);
        let mut ahead: Vec<_> = path.skip_while(|&tile| tile != here).collect();
        if ahead.is_empty() {
            return;
        }
        ahead.reverse();
        if self.at == here.as_dvec2() {
            ahead.pop();
        }
        self.ahead = ahead;
    }
}

impl Object for Ghost {
    fn define(kind: &mut Kind<Self>) {
        kind.named("ghost").rate(Rate::hz(60)).on_sample(Self::sample);
        kind.parallel().reads::<Maze>().reads::<Player>();
    }
}

/// Keeps the count of ghosts that the governor asks for. It holds that count.
#[derive(Clone, Serialize, Deserialize)]
pub struct Keeper(pub u32);

impl Keeper {
    fn muster(&mut self, population: Population, cx: &mut Context<Self>) {
        *self = Self(population.count);
        let count = population.count as usize;
        for (id, _) in cx.all::<Ghost>().skip(count) {
            cx.despawn_other(id);
        }
        let Some(maze) = cx.single::<Maze>() else { return };
        for number in cx.population::<Ghost>()..count {
            cx.spawn(Ghost {
                at: maze.lair.as_dvec2(),
                speed: cx.random(3.0..11.0),
                ahead: Vec::new(),
                search: new_search(number, &maze.map),
            });
        }
    }
}

/// An ordinary search is faster, but takes 8 bytes for each tile of the map. So only the first ghosts get one.
fn new_search(ghost_number: usize, map: &TileMap) -> Search {
    let tiles = (map.region().width() * map.region().height()) as usize;
    let has_room = tiles <= FAST_SEARCH_TILES && ghost_number < FAST_SEARCH_BYTES / (8 * tiles);
    if has_room { Search::new(Moves::Four) } else { Search::compact(Moves::Four) }
}

impl Object for Keeper {
    fn define(kind: &mut Kind<Self>) {
        kind.named("keeper").on("population", Self::muster);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let Self(count) = *self;
        self.muster(Population::new("ghost", count), cx);
    }
}
