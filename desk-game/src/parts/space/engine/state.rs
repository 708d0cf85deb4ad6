//! All that a space saves.

use desk_core::{Id, Time};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::parts::space::parts::Filter;
use crate::parts::space::path::{Bounds, Path};
use crate::parts::space::slab::Slab;
use crate::parts::space::{Material, Wall, Zone};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::parts::space) struct State {
    pub gravity: DVec2,
    /// In exact mode, the most contacts that a disc may have in one instant.
    pub exact: Option<u32>,
    pub discs: Slab<Mover>,
    pub walls: Slab<Barrier>,
    pub zones: Slab<Area>,
    /// Discs that need a new plan.
    pub dirty: Vec<u32>,
    /// The last version that was given to a path.
    pub versions: u64,
    pub contacts: u64,
    pub pins: u64,
}

/// The fields that are read most come first, in as few cache lines as may be.
#[derive(Clone, Serialize, Deserialize)]
#[repr(C, align(64))]
pub(in crate::parts::space) struct Mover {
    pub path: Path,
    /// How many of its owner's orders have arrived.
    pub orders: u32,
    pub is_dirty: bool,
    /// Whether `pace` is not 1.
    pub is_paced: bool,
    /// Whether its owner handles contacts.
    pub listens: bool,
    pub radius: f64,
    pub lease: Time,
    pub version: u64,
    pub filter: Filter,
    /// Its acceleration in free flight.
    pub pull: DVec2,
    pub gravity: DVec2,
    /// When it was last steered, and so when it is likely to be next.
    pub steered: [Time; 2],
    pub mode: Mode,
    /// How far a lease may let it go.
    pub reach: f64,
    #[serde(skip)]
    pub node: u32,
    pub bounds: Bounds,
    pub plan: Plan,
    pub due: Time,
    /// When its window of contacts ends, and how many are in it.
    pub window: Option<(Time, u32)>,
    /// A place, and how many contacts it has made near it without leaving.
    pub spot: (DVec2, u32),
    /// Where it lay while others may have come to rest on it.
    pub anchor: Option<DVec2>,
    pub inside: Vec<u32>,
    /// The last order that bore on its path, even by way of other discs.
    #[serde(skip)]
    pub cause: Option<(Time, desk_core::Cause)>,
    pub owner: Id,
    /// Its owner's. The path, the pull and gravity are by the world's clock.
    pub pace: f64,
    pub mass: f64,
    pub material: Material,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(in crate::parts::space) enum Mode {
    Free,
    /// On a face. At `until` it comes to the end, or `stops`.
    Sliding {
        wall: u32,
        face: u32,
        until: Time,
        stops: bool,
    },
    /// Held on a face by friction.
    Stopped {
        wall: u32,
        face: u32,
    },
    /// Jammed in a pile.
    Asleep,
    Lodged {
        wall: u32,
    },
    /// Squashed against a wall, or pinned.
    Held {
        wall: Option<u32>,
        until: Time,
        then: DVec2,
    },
}

impl Mode {
    pub fn is_resting(self) -> bool {
        matches!(self, Self::Stopped { .. } | Self::Asleep | Self::Lodged { .. })
    }

    pub fn wall(self) -> Option<u32> {
        match self {
            Self::Sliding { wall, .. } | Self::Stopped { wall, .. } | Self::Lodged { wall } => Some(wall),
            Self::Held { wall, .. } => wall,
            Self::Free | Self::Asleep => None,
        }
    }
}

/// Of two for one nanosecond, the lesser goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::parts::space) enum Plan {
    ModeEnd,
    Cross { zone: u32, version: u64 },
    Face { wall: u32, face: u32, version: u64 },
    Disc { other: u32, version: u64 },
    Stray,
    WindowEnd,
    Renew,
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::parts::space) struct Barrier {
    pub owner: Id,
    /// It came with the space.
    pub is_scenery: bool,
    pub listens: bool,
    pub wall: Wall,
    /// Of its offset.
    pub path: Path,
    /// Where and when its leg ends.
    pub goal: (DVec2, Time),
    pub next_leg: usize,
    pub version: u64,
    #[serde(skip)]
    pub nodes: Vec<u32>,
}

impl Barrier {
    /// A face's ends, at `now`.
    pub fn face(&self, face: u32, now: Time) -> [DVec2; 2] {
        let offset = self.path.from(now).at;
        [0, 1].map(|end| self.wall.points[face as usize + end] + offset)
    }

    pub fn nearest(&self, face: u32, point: DVec2, now: Time) -> DVec2 {
        let [a, b] = self.face(face, now);
        a + (b - a) * ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::parts::space) struct Area {
    pub owner: Id,
    pub zone: Zone,
    pub holds: std::collections::BTreeSet<u32>,
    pub version: u64,
    #[serde(skip)]
    pub node: u32,
}

impl Mover {
    /// Starts to bring from memory what a plan needs.
    #[inline]
    pub fn prefetch(&self) {
        fn fetch<T>(field: &T) {
            prefetch_index::prefetch_index(std::slice::from_ref(field), 0);
        }
        fetch(&self.path);
        fetch(&self.radius);
        fetch(&self.steered);
        fetch(&self.node);
        fetch(&self.window);
        fetch(&self.inside);
    }
}
