//! The player, and the script that plays when there is no window.

use desk_game::prelude::*;
use desk_game::sound::Cue;

use super::maze::{Maze, SIDES};

/// How long the player takes for one tile.
pub const STRIDE: Duration = Duration::from_millis(80);

#[derive(Clone, Serialize, Deserialize)]
struct Walk;

#[derive(Clone, Serialize, Deserialize)]
pub struct Caught;

/// Walks in the direction of the last key, or straight on while that direction is blocked.
#[derive(Clone, Serialize, Deserialize)]
pub struct Player {
    /// The tile that the player is in or is entering.
    pub tile: IVec2,
    /// The step into that tile, and when the step began.
    pub step: (IVec2, Time),
    /// How often a ghost has reached the player.
    pub caught: u32,
    /// The direction of the last key.
    wish: IVec2,
}

impl Player {
    pub(super) fn new(tile: IVec2) -> Self {
        Self { tile, step: (IVec2::ZERO, Time::ZERO), caught: 0, wish: IVec2::ZERO }
    }

    fn steer(&mut self, press: Press, _: &mut Context<Self>) {
        match press.button {
            Button::Right | Button::Key('d') => self.wish = IVec2::X,
            Button::Down | Button::Key('s') => self.wish = IVec2::Y,
            Button::Left | Button::Key('a') => self.wish = IVec2::NEG_X,
            Button::Up | Button::Key('w') => self.wish = IVec2::NEG_Y,
            _ => {}
        }
    }

    fn walk(&mut self, _: Walk, cx: &mut Context<Self>) {
        let Some(maze) = cx.single::<Maze>() else { return };
        let (straight_on, _) = self.step;
        let is_open = |way: &IVec2| maze.map.is_open(self.tile + *way);
        let way = [self.wish, straight_on].into_iter().find(is_open).unwrap_or(IVec2::ZERO);
        self.step = (way, cx.now());
        self.tile += way;
        if way != IVec2::ZERO {
            let is_left_foot = self.tile.element_sum() % 2 == 0;
            Cue::new("step").pitch(if is_left_foot { 1.0 } else { 1.25 }).play(cx);
        }
    }
}

impl Object for Player {
    fn define(kind: &mut Kind<Self>) {
        kind.named("player");
        kind.on("caught", |player, Caught, cx| {
            player.caught += 1;
            Cue::new("caught").play(cx);
        });
        kind.on("press", Self::steer);
        kind.on("walk", Self::walk);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.every(STRIDE, Walk);
    }
}

/// Wanders, and turns back only at a dead end. It holds its last choice, as an index into `SIDES`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Script(pub Option<usize>);

impl Script {
    /// The key for each of `SIDES`.
    const KEYS: [Button; 4] = [Button::Right, Button::Down, Button::Left, Button::Up];

    fn choose(&mut self, _: Walk, cx: &mut Context<Self>) {
        let Self(choice) = self;
        let Some(maze) = cx.single::<Maze>() else { return };
        let Some((player_id, player)) = cx.all::<Player>().next() else { return };

        let first = cx.random(0..4);
        let back = choice.map(|side| (side + 2) % 4);
        let sides = (first..first + 4).map(|side| side % 4);
        let open_sides = sides.filter(|&side| maze.map.is_open(player.tile + SIDES[side]));
        *choice = open_sides.min_by_key(|&side| Some(side) == back);
        cx.send(player_id, Press::new(Self::KEYS[choice.unwrap_or(0)], DVec2::ZERO));
    }
}

impl Object for Script {
    fn define(kind: &mut Kind<Self>) {
        kind.named("script").on("walk", Self::choose);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.every(STRIDE, Walk);
    }
}
