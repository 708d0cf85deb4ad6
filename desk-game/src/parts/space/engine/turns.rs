//! The bound on the work in one instant.
//!
//! A *turn* is a contact, the end of a mode, or a sample. Nothing else in [`Engine::run`] changes a path, so nothing
//! else can make more work for the same instant. After some free turns, each turn is charged to a body. If that body
//! has had its share, it is pinned instead. A pinned body is in no island, its mode ends at a later time, and its
//! contacts are charged to the other side, so it is never charged again.
//!
//! Invariant: a run with `n` bodies therefore has at most `free + share * n` turns and `n` pins.
//!
//! The counts last for one run. A run leaves nothing due, and no save can fall inside one, so they are not saved.

use desk_core::Time;
use rustc_hash::FxHashMap;

use super::Engine;
use super::rules::{MOST_CONTACTS_TO_LEAVE, MOST_TURNS};
use super::state::{State, Window};

pub(super) struct Turns {
    /// How many more are charged to no body. They spare an ordinary instant the cost of counting.
    free: u64,
    /// How many one body may be charged.
    share: u64,
    charged: FxHashMap<u32, u64>,
}

impl Turns {
    /// An exact space also gets all the contacts that its own cap allows.
    #[inline]
    pub fn new(state: &State) -> Self {
        let share = MOST_TURNS + u64::from(state.exact.unwrap_or(0));
        Self { free: share, share, charged: FxHashMap::default() }
    }
}

impl Engine {
    /// Says whether a turn may be taken. It is that of one body, or a contact with `other`.
    #[inline]
    pub(super) fn take_turn(&mut self, turns: &mut Turns, body: u32, other: Option<u32>, now: Time) -> bool {
        if turns.free == 0 {
            return self.charge_turn(turns, body, other, now);
        }
        turns.free -= 1;
        true
    }

    #[cold]
    fn charge_turn(&mut self, turns: &mut Turns, body: u32, other: Option<u32>, now: Time) -> bool {
        // The side that has had fewer turns pays, so a body is not pinned for being hit by many others at once.
        let rank = |number: u32| {
            (self.state.bodies[number].mode.is_fixed(), turns.charged.get(&number).copied().unwrap_or(0))
        };
        let payer = other.filter(|&other| rank(other) < rank(body)).unwrap_or(body);
        let charged = turns.charged.entry(payer).or_default();
        if *charged < turns.share {
            *charged += 1;
            if *charged >= u64::from(MOST_CONTACTS_TO_LEAVE) {
                self.keep_in_covered_island(payer, now);
            }
            return true;
        }
        let lost = self.state.bodies[payer].moment(now).velocity;
        self.detach(payer);
        self.hold_still(payer, lost, now);
        false
    }

    /// Ends a loop long before a pin has to, and keeps momentum. A body's window misses its contacts between two
    /// samples of a covered island, so a loop of those shows only here.
    fn keep_in_covered_island(&mut self, number: u32, now: Time) {
        let body = &mut self.state.bodies[number];
        // In an exact space, the window of any other body counts toward the space's own cap.
        if self.state.exact.is_none() || body.mode.is_in_island() {
            let contacts = body.contacts_in_window(now).max(MOST_CONTACTS_TO_LEAVE);
            body.window = Window { end: body.window_end(now), contacts };
            body.needs_cover = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use desk_core::Pool;
    use glam::{DVec2, dvec2};

    use super::*;
    use crate::parts::space::engine::shortcuts::tests::{Piece, Scene, any_shape, engine};
    use crate::parts::space::{Space, Wall};

    const BODIES: u32 = 30;

    /// Drops a heap into a box, with no free turns. Gives how many pins there were.
    fn pins_with_a_share_of(share: u64) -> u64 {
        let piece = |number: u32| {
            let at = 0.21 * dvec2(f64::from(number % 5), f64::from(number / 5)) + 0.11;
            Piece::new(any_shape(number, 0.1).at(at + 0.001 * f64::from(number)), 0.0)
        };
        let corner = dvec2(1.1, 2.0);
        let space = Space::new().gravity(dvec2(0.0, -9.81)).wall(Wall::rect(DVec2::ZERO, corner));
        let mut world = Scene { space, pieces: (0..BODIES).map(piece).collect() }.start(true);
        world.advance_to(Time::ZERO).unwrap();
        let mut engine = engine(&world).clone();
        let pool = Pool::new(1);

        let mut now = engine.next(Time::ZERO);
        while now < Time::from_secs(1) {
            let State { samples, pins, .. } = engine.state;
            engine.run_within(Turns { free: 0, share, charged: FxHashMap::default() }, now, &pool);
            assert!(engine.state.samples - samples <= share * u64::from(BODIES), "at {now}");
            assert!(engine.state.pins - pins <= u64::from(BODIES), "at {now}");
            assert!(engine.next(now) > now, "work is left at {now}");
            for (number, body) in engine.state.bodies.iter() {
                let at = body.path.from(now).at;
                assert!(at.cmpgt(DVec2::ZERO).all() && at.cmplt(corner).all(), "{number} is out at {now}");
            }
            now = engine.next(now);
        }
        engine.state.pins
    }

    #[test]
    fn a_body_that_has_had_its_share_of_an_instant_is_pinned_and_time_goes_on() {
        for share in [0, 1, 2] {
            assert!(pins_with_a_share_of(share) > 0, "with a share of {share}");
        }
        assert_eq!(pins_with_a_share_of(MOST_TURNS), 0);
    }
}
