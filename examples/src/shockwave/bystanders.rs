//! People and windows, which do nothing until the front reaches them.

use desk_game::acoustics::{Front, Sound};
use desk_game::prelude::*;
use desk_game::{IVec2, Random, Result, ivec2};

use super::city::{City, middle};
use super::debris::{Piece, Rubble};

/// Is knocked down by the front, and gets up again.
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
            (person.fell, person.falls) = (Some(front.arrived), person.falls + 1);
            cx.cancel(person.recovery);
            person.recovery = cx.after(Duration::from_millis(cx.random(700..1200)), GetUp);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.emit(Sound::Listen(self.at, 0.022));
    }
}

impl Object for Pane {
    fn define(kind: &mut Kind<Self>) {
        kind.named("window").on("front", |pane, front: Front, cx| {
            if pane.broken.is_none() {
                pane.broken = Some(front.arrived);
                cx.emit(Sound::StopListening);
                (0..6).for_each(|_| _ = cx.spawn(Rubble(Piece::thrown(middle(pane.at), 14.0, cx))));
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.emit(Sound::Listen(self.at, 0.05));
    }
}

pub(super) fn settle(city: &City, world: &mut World) -> Result {
    let (mut random, reach) = (Random::new(world.seed()), city.side.min(512) as i32 / 2);
    let mut open_cell = || {
        Some(city.centre() + ivec2(random.draw(-reach..reach), random.draw(-reach..reach)))
            .filter(|&cell| !city.is_solid(cell))
    };
    let people = (0..reach * reach / 150).filter_map(|_| open_cell());
    world.spawn_all(people.map(|at| Person { at, fell: None, falls: 0, recovery: Timer::default() }))?;
    let pane = |at: IVec2| {
        let wall = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y]
            .into_iter()
            .find(|&side| city.is_solid(at + side))?;
        Some(Pane { at, wall, broken: None })
    };
    world.spawn_all((0..reach * reach / 3).filter_map(|_| open_cell()).filter_map(pane).take(800))?;
    Ok(())
}
