//! A line of a map, along which an enemy or a lift goes to and fro.

use desk_game::Result;
use desk_game::level::MapObject;
use desk_game::prelude::*;

/// A round trip. Its last leg ends where its first begins.
#[derive(Clone, Serialize, Deserialize)]
pub struct Route {
    pub start: DVec2,
    pub legs: Vec<Leg>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Leg {
    pub to: DVec2,
    pub takes: Duration,
}

impl Route {
    /// Goes along the object's points and back, at the object's `speed` or else at the usual one.
    pub fn of(object: &MapObject, usual_speed: f64) -> Result<Self> {
        let speed: f64 = object.get_or("speed", usual_speed)?;
        if !(0.1..=50.0).contains(&speed) {
            return Err(object.error(format!("its speed is {speed}; give 0.1 to 50 tiles a second")));
        }
        let way_out = object.points();
        let way_back = way_out.iter().rev().skip(1);
        let mut stops: Vec<DVec2> = way_out.iter().chain(way_back).copied().collect();
        stops.dedup_by(|stop, previous| stop.distance(*previous) < 0.01);

        let is_line = object.area().is_err();
        if !is_line || stops.len() < 2 {
            return Err(object.error("it has no route; draw it as an open line with the polygon tool"));
        }
        let leg = |ends: &[DVec2]| Leg {
            to: ends[1],
            takes: Duration::from_secs_f64(ends[0].distance(ends[1]) / speed),
        };
        Ok(Self { start: stops[0], legs: stops.windows(2).map(leg).collect() })
    }
}
