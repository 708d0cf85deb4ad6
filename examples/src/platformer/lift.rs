//! A shelf that moves. The space patrols it and carries whoever stands on it, so it needs no handlers.

use desk_game::Result;
use desk_game::level::MapObject;
use desk_game::prelude::*;

use super::route::Route;

pub const WIDTH: f64 = 3.0;
const SPEED: f64 = 3.5;
/// It waits at each point of its route, to be boarded.
const WAIT: Duration = Duration::from_millis(700);

#[derive(Clone, Serialize, Deserialize)]
pub struct Lift {
    /// The way that the middle of its top goes.
    pub route: Route,
}

impl Lift {
    pub fn of(object: &MapObject) -> Result<Self> {
        Ok(Self { route: Route::of(object, SPEED)? })
    }
}

impl Object for Lift {
    fn define(kind: &mut Kind<Self>) {
        kind.named("lift");
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let start = self.route.start;
        let mut patrol = Vec::new();
        for leg in &self.route.legs {
            patrol.push((leg.to - start, leg.takes));
            patrol.push((leg.to - start, WAIT));
        }
        let half = dvec2(WIDTH / 2.0, 0.0);
        Wall::segment(start - half, start + half).one_way(DVec2::Y).patrol(patrol).enter(cx);
    }
}
