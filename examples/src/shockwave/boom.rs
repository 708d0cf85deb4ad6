//! When and how the player hears a blast.
//!
//! The wave's front takes the shortest way around the buildings, so the boom is timed by that way. Listening for the
//! front would find only the first blast: the streets then ring for many seconds, as loudly as a distant new one.

use desk_game::paths::{Moves, Search, TileMap};
use desk_game::prelude::*;
use desk_game::sound::Cue;

use super::city::{City, middle};

/// The wave's speed, in metres a second.
const SPEED: f64 = 343.0;
/// A blast has its full volume within this many metres.
const NEAR: f64 = 50.0;
/// A blast is not heard from further than this.
const FAR: f64 = 600.0;
/// The way is looked for this many cells beyond the box that holds the blast and the player.
const MARGIN: i32 = 48;

/// Plays the boom of a blast that goes off now in the cell `from`, for when its front gets to the cell `to`.
pub fn play<T: Object>(city: &City, from: IVec2, to: IVec2, frequency: f64, cx: &mut Context<T>) {
    let Some(way) = shortest_way(city, from, to) else { return };
    let length: f64 = way.windows(2).map(|leg| middle(leg[0]).distance(middle(leg[1]))).sum();
    // A pulse takes one period to build up.
    let Ok(delay) = Duration::try_from_secs_f64(length / SPEED + 1.0 / frequency) else { return };

    // The sound comes from the last corner, and is duller if there was one.
    let last_leg = (way[way.len() - 2] - to).as_dvec2();
    let pitch = if way.len() > 2 { 0.7 } else { 1.0 };
    let boom = Cue::new("boom").volume((NEAR / length).min(1.0)).pitch(pitch);
    boom.pan(0.6 * last_leg.normalize_or_zero().x).timed(cx.now() + delay).play(cx);
}

/// The cells at which the shortest way starts, turns and ends.
fn shortest_way(city: &City, from: IVec2, to: IVec2) -> Option<Vec<IVec2>> {
    if middle(from).distance(middle(to)) > FAR {
        return None;
    }
    let corner = from.min(to) - MARGIN;
    let size = (from.max(to) + MARGIN - corner).as_uvec2();
    let map = TileMap::from_fn(size.x, size.y, |tile| !city.is_solid(corner + tile)).ok()?;
    let mut search = Search::new(Moves::Eight);
    search.find(&map, from - corner, to - corner)?;

    // A path of tiles zigzags, so it is pulled tight: each leg goes as far along it as can be seen.
    let path: Vec<_> = search.path().collect();
    let mut way = vec![from];
    let mut reached = 0;
    while way.len() == 1 || reached + 1 < path.len() {
        let is_in_sight = |&index: &usize| is_clear(&map, path[reached], path[index]);
        reached = (reached..path.len()).rev().find(is_in_sight)?;
        way.push(corner + path[reached]);
    }
    Some(way)
}

/// Whether the straight line between two tiles crosses only open ones. It does for neighbours on a path.
fn is_clear(map: &TileMap, from: IVec2, to: IVec2) -> bool {
    let steps = (to - from).abs().max_element();
    let tile_at = |step| middle(from).lerp(middle(to), f64::from(step) / f64::from(steps)).floor().as_ivec2();
    (1..steps).all(|step| map.is_open(tile_at(step)))
}
