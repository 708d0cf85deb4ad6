//! People and windows, which do nothing until the front reaches them.

use desk_game::acoustics::{Front, Sound};
use desk_game::prelude::*;
use desk_game::{IVec2, Random, Result, ivec2};

use super::city::{City, SIDES, middle};
use super::debris::{Piece, Rubble};

/// The pressure that knocks a person down.
const FELLING_PRESSURE: f32 = 0.022;
/// The pressure that breaks a window.
const BREAKING_PRESSURE: f32 = 0.05;
const SHARDS_PER_PANE: usize = 6;
const MOST_PANES: usize = 800;

/// A person, who is knocked down by the front and gets up again.
#[derive(Clone, Serialize, Deserialize)]
pub struct Person {
    /// The cell that they stand in.
    pub at: IVec2,
    /// When the front arrived, while they are down.
    pub fell: Option<Time>,
    /// How often that has happened.
    pub falls: u32,
    recovery: Timer,
}

/// A window, which breaks for good.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pane {
    /// The open cell in front of it.
    pub at: IVec2,
    /// The step from there into the wall.
    pub wall: IVec2,
    /// When the front arrived.
    pub broken: Option<Time>,
}

#[derive(Clone, Serialize, Deserialize)]
struct GetUp;

impl Object for Person {
    fn define(kind: &mut Kind<Self>) {
        kind.named("person").on("get up", |person, GetUp, _| person.fell = None);
        kind.on("front", |person, front: Front, cx| {
            person.fell = Some(front.arrived);
            person.falls += 1;
            cx.cancel(person.recovery);
            person.recovery = cx.after(Duration::from_millis(cx.random(700..1200)), GetUp);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.emit(Sound::Listen(self.at, FELLING_PRESSURE));
    }
}

impl Object for Pane {
    fn define(kind: &mut Kind<Self>) {
        kind.named("window").on("front", |pane, front: Front, cx| {
            if pane.broken.is_none() {
                pane.broken = Some(front.arrived);
                cx.emit(Sound::StopListening);
                for _ in 0..SHARDS_PER_PANE {
                    cx.spawn(Rubble(Piece::thrown(middle(pane.at), 14.0, cx)));
                }
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.emit(Sound::Listen(self.at, BREAKING_PRESSURE));
    }
}

impl Pane {
    /// A window in a wall next to the cell `at`, if there is such a wall.
    fn beside(at: IVec2, city: &City) -> Option<Self> {
        let wall = SIDES.into_iter().find(|&side| city.is_solid(at + side))?;
        Some(Self { at, wall, broken: None })
    }
}

/// Scatters people and windows around the centre of the city.
pub(super) fn settle(city: &City, world: &mut World) -> Result {
    let mut random = Random::new(world.seed());
    let reach = city.side.min(512) as i32 / 2;
    let mut try_open_cell = || {
        let cell = city.centre() + ivec2(random.draw(-reach..reach), random.draw(-reach..reach));
        (!city.is_solid(cell)).then_some(cell)
    };

    let places = (0..reach * reach / 150).filter_map(|_| try_open_cell());
    world.spawn_all(places.map(|at| Person { at, fell: None, falls: 0, recovery: Timer::default() }))?;

    let places = (0..reach * reach / 3).filter_map(|_| try_open_cell());
    world.spawn_all(places.filter_map(|at| Pane::beside(at, city)).take(MOST_PANES))?;
    Ok(())
}
