//! The player and the ghosts.

use desk_game::paths::{Moves, Progress, Search};
use desk_game::prelude::*;
use desk_game::{IVec2, Population};

use super::maze::{Maze, SIDES};

const NODES_PER_SAMPLE: u64 = 1000;
pub const STRIDE: Duration = Duration::from_millis(80);

#[derive(Clone, Serialize, Deserialize)]
struct Walk;
#[derive(Clone, Serialize, Deserialize)]
struct Caught;

/// Walks the way of the last key, and on past a turning that is blocked.
#[derive(Clone, Serialize, Deserialize)]
pub struct Player {
    /// The tile that it is in or is entering.
    pub tile: IVec2,
    /// The step that took it there, and when that began.
    pub step: (IVec2, Time),
    /// How often a ghost has reached it.
    pub caught: u32,
    wish: IVec2,
}

impl Player {
    pub(super) fn new(tile: IVec2) -> Self {
        Self { tile, step: (IVec2::ZERO, Time::ZERO), caught: 0, wish: IVec2::ZERO }
    }
}

impl Object for Player {
    fn define(kind: &mut Kind<Self>) {
        kind.named("player").on("caught", |player, Caught, _| player.caught += 1);
        kind.on("press", |player, press: Press, _| match press.button {
            Button::Right | Button::Key('d') => player.wish = IVec2::X,
            Button::Down | Button::Key('s') => player.wish = IVec2::Y,
            Button::Left | Button::Key('a') => player.wish = IVec2::NEG_X,
            Button::Up | Button::Key('w') => player.wish = IVec2::NEG_Y,
            _ => {}
        });
        kind.on("walk", |player, Walk, cx| {
            let is_open =
                |way: &IVec2| cx.all::<Maze>().all(|(_, maze)| maze.map.is_open(player.tile + *way));
            player.step =
                ([player.wish, player.step.0].into_iter().find(is_open).unwrap_or_default(), cx.now());
            player.tile += player.step.0;
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.every(STRIDE, Walk);
    }
}

/// Walks the last path that it found while it searches for the next.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ghost {
    /// Where it is, in tiles.
    pub at: DVec2,
    /// In tiles a second.
    pub speed: f64,
    /// The next few tiles, the nearest last.
    ahead: Vec<IVec2>,
    search: Search,
}

impl Ghost {
    fn sample(&mut self, dt: Duration, cx: &mut Context<Self>) {
        let (Some((_, maze)), Some((id, player))) = (cx.all::<Maze>().next(), cx.all::<Player>().next())
        else {
            return;
        };
        let next = self.ahead.last().copied().unwrap_or(self.at.round().as_ivec2());
        self.at = self.at.move_towards(next.as_dvec2(), self.speed * dt.as_secs_f64());
        self.ahead.pop_if(|next| next.as_dvec2() == self.at);
        if self.at.distance(player.tile.as_dvec2()) < 0.6 {
            cx.send(id, Caught);
            (self.at, self.ahead) = (maze.lair.as_dvec2(), Vec::new());
        }
        let mut left = NODES_PER_SAMPLE;
        while left > 0 {
            let before = self.search.nodes();
            let progress = self.search.run(&maze.map, left);
            left -= (self.search.nodes() - before).max(1);
            if progress != Progress::Searching {
                // The ghost has moved on since this search began, so it joins the path where it now is.
                let here = self.ahead.last().copied().unwrap_or(self.at.round().as_ivec2());
                let path: Vec<_> = self.search.path().take(16).skip_while(|&tile| tile != here).collect();
                let skipped = usize::from(self.at == here.as_dvec2());
                if !path.is_empty() {
                    self.ahead = path.into_iter().skip(skipped).rev().collect();
                }
                self.search.begin(&maze.map, here, player.tile);
            }
        }
    }
}

impl Object for Ghost {
    fn define(kind: &mut Kind<Self>) {
        kind.named("ghost")
            .rate(Rate::hz(60))
            .on_sample(Self::sample)
            .parallel()
            .reads::<Maze>()
            .reads::<Player>();
    }
}

/// Keeps as many ghosts as it is told to.
#[derive(Clone, Serialize, Deserialize)]
pub struct Keeper(pub u32);

impl Keeper {
    fn muster(&mut self, Population { count, .. }: Population, cx: &mut Context<Self>) {
        self.0 = count;
        cx.all::<Ghost>().skip(count as usize).for_each(|(id, _)| cx.despawn_other(id));
        for (_, maze) in cx.all::<Maze>() {
            for _ in cx.population::<Ghost>()..count as usize {
                cx.spawn(Ghost {
                    at: maze.lair.as_dvec2(),
                    speed: cx.random(3.0..11.0),
                    ahead: Vec::new(),
                    search: Search::new(Moves::Four),
                });
            }
        }
    }
}

impl Object for Keeper {
    fn define(kind: &mut Kind<Self>) {
        kind.named("keeper").on("population", Self::muster);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.muster(Population::new("ghost", self.0), cx);
    }
}

/// Wanders, and turns back only at a dead end. It holds the side that it last chose.
#[derive(Clone, Serialize, Deserialize)]
pub struct Script(pub Option<usize>);

impl Object for Script {
    fn define(kind: &mut Kind<Self>) {
        kind.named("script").on("walk", |script, Walk, cx| {
            let (Some((_, maze)), Some((id, player))) = (cx.all::<Maze>().next(), cx.all::<Player>().next())
            else {
                return;
            };
            let (first, back) = (cx.random(0..4), script.0.map(|side| (side + 2) % 4));
            let open = (first..first + 4)
                .map(|side| side % 4)
                .filter(|&side| maze.map.is_open(player.tile + SIDES[side]));
            script.0 = open.min_by_key(|&side| Some(side) == back);
            let key = [Button::Right, Button::Down, Button::Left, Button::Up][script.0.unwrap_or(0)];
            cx.send(id, Press::new(key, DVec2::ZERO));
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.every(STRIDE, Walk);
    }
}
