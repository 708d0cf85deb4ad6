//! All that a space knows. `saved/` sorts it into meaning and tuning.

use std::collections::{BTreeMap, BTreeSet};

use desk_core::{Cause, Id, Time};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::parts::space::describe::{Area, Character, Disc, Filter, Material, Shape, Wall};
use crate::parts::space::geometry::{Bounds, Path, resolution};
use crate::parts::space::tables::{Key, Slab};
use crate::parts::space::{Contact, Ground};

#[derive(Clone)]
pub struct State {
    pub gravity: DVec2,
    /// In an exact space, the most contacts that a body may have in one instant.
    pub exact: Option<u32>,
    /// How many times a second an island is sampled.
    pub island_hz: f64,
    pub bodies: Slab<Mover>,
    pub walls: Slab<Barrier>,
    pub zones: Slab<Trigger>,
    /// Bodies that need a new plan.
    pub dirty: Vec<u32>,
    /// Bodies whose islands are to be sampled in this instant.
    pub to_sample: Vec<u32>,
    pub large_islands: Vec<LargeIsland>,
    /// Characters that may have landed or left the ground in this instant.
    pub to_report: Vec<u32>,
    /// The contacts that objects were told of at the time `told_at`, by the body and what it met.
    pub told: BTreeMap<(u32, Key), Told>,
    pub told_at: Time,
    /// The last version that was given to a path.
    pub versions: u64,
    pub contacts: u64,
    pub pins: u64,
    pub samples: u64,
}

impl Default for State {
    fn default() -> Self {
        Self {
            gravity: DVec2::ZERO,
            exact: None,
            island_hz: 60.0,
            bodies: Slab::default(),
            walls: Slab::default(),
            zones: Slab::default(),
            dirty: Vec::new(),
            to_sample: Vec::new(),
            large_islands: Vec::new(),
            to_report: Vec::new(),
            told: BTreeMap::new(),
            told_at: Time::ZERO,
            versions: 0,
            contacts: 0,
            pins: 0,
            samples: 0,
        }
    }
}

/// A body. The fields that are read most come first, in as few cache lines as possible.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Mover {
    pub path: Path,
    /// How many of its owner's orders have arrived.
    pub orders: u32,
    pub is_dirty: bool,
    /// Whether `pace` is not 1.
    pub is_paced: bool,
    /// Whether a zone rides on it.
    pub has_riders: bool,
    /// Whether its last lease overlapped very many others.
    pub is_surrounded: bool,

    pub shape: Shape,
    /// When its lease ends.
    pub lease: Time,
    /// Changes whenever its path does.
    pub version: u64,
    /// A sensor's mask is empty here.
    pub filter: Filter,
    pub driver: Option<Box<Driver>>,

    pub mode: Mode,
    /// Its acceleration in free flight, gravity included.
    pub pull: DVec2,
    pub gravity: DVec2,

    pub steering: Steering,
    /// How far a lease may let it go.
    pub reach: f64,
    /// Holds it until its lease ends.
    pub bounds: Bounds,
    pub node: u32,
    pub is_resting: bool,
    pub wants_sample: bool,
    /// It has had too many contacts, so its next sample must be [`Sampling::Covered`].
    pub needs_cover: bool,
    /// In how many samples in a row it has hardly moved.
    pub calm_samples: u8,

    pub plan: Plan,
    pub due: Time,
    /// What it is passing through.
    pub passes: Vec<Pass>,

    /// The last order that affected its path, even by way of other bodies.
    pub cause: Option<(Time, Cause)>,
    /// When to check the zones near it during this lease.
    pub looks: BTreeSet<Look>,

    pub window: Window,
    pub owner: Id,
    pub mass: f64,
    pub material: Material,
    /// Its owner's pace. The path, the pull and gravity are by the world's clock.
    pub pace: f64,
    /// Its true velocity less its path's. It is zero, except between two samples of a large island.
    pub deferred: DVec2,
    /// The mass of the island for whose next sample it waits.
    pub island_mass: f64,
    /// Its lasting contacts, in the order of their keys. The lower-numbered of two moving bodies holds theirs.
    pub links: Vec<Link>,
    pub ground: Option<Ground>,
    /// The zones that it overlaps.
    pub inside: BTreeSet<u32>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Mode {
    Free,
    /// On walls alone, along a closed-form path. At `until` it comes to the end of a face, or it `stops`.
    Sliding {
        until: Time,
        stops: bool,
    },
    /// It has made a lasting contact, and has no plan until its island is sampled, in this same instant.
    Joining,
    /// In an island, whose next sample is at `until`.
    Sampled {
        until: Time,
        sampling: Sampling,
    },
    /// In an island that is at rest on whatever carries it.
    Asleep,
    Lodged {
        wall: u32,
    },
    /// Squashed against a wall, or pinned for too many contacts. At `until` it leaves with the velocity `then`.
    Held {
        wall: Option<u32>,
        until: Time,
        then: DVec2,
    },
}

/// How a sampled body is kept from overlapping others until its next sample.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Sampling {
    /// The sample took care of its links. Each new contact is predicted, and has the island sampled again.
    Exact,
    /// The sample took care of all the walls and covered bodies that it can reach, so its path does not change.
    Covered,
    /// It keeps clear of covered bodies by changing its own path, and has done so `yields` times.
    Waiting { yields: u8 },
}

impl Mode {
    /// Nothing can move the body for now.
    #[inline]
    pub fn is_fixed(self) -> bool {
        matches!(self, Self::Held { .. } | Self::Lodged { .. })
    }

    #[inline]
    pub fn is_in_island(self) -> bool {
        matches!(self, Self::Joining | Self::Sampled { .. } | Self::Asleep)
    }

    #[inline]
    pub fn is_covered(self) -> bool {
        matches!(self, Self::Sampled { sampling: Sampling::Covered, .. })
    }

    /// The body defers, and is still on the path for which its links were solved.
    #[inline]
    pub fn is_as_solved(self) -> bool {
        matches!(self, Self::Sampled { sampling: Sampling::Covered | Sampling::Waiting { yields: 0 }, .. })
    }

    /// Changes to the body's velocity reach its path only at the next sample.
    #[inline]
    pub fn defers(self) -> bool {
        matches!(self, Self::Sampled { sampling: Sampling::Covered | Sampling::Waiting { .. }, .. })
    }
}

/// Where a large island is, until its next sample.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct LargeIsland {
    pub until: Time,
    pub bounds: Bounds,
    pub members: usize,
    /// How many samples in a row have started from such a note.
    pub age: u32,
}

/// A lasting contact.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Link {
    pub key: Key,
    /// Toward the body that holds the link.
    pub normal: DVec2,
    /// The last sample's force along the normal, from which the next sample starts.
    pub push: f64,
    /// The same for friction.
    pub grip: f64,
    /// A recent strong impulse along the normal, from which the next impacts start.
    pub blow: f64,
}

impl Link {
    pub fn new(key: Key, normal: DVec2) -> Self {
        Self { key, normal, push: 0.0, grip: 0.0, blow: 0.0 }
    }
}

/// Something that a body goes through, until the two have come apart.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Pass {
    pub key: Key,
    pub since: Time,
}

/// A time at which a body may cross a zone's outline.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Look {
    pub time: Time,
    pub zone: u32,
    /// If the body has not crossed by then, the next look is at least this many nanoseconds later.
    pub patience: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Steering {
    pub last: Time,
    /// When the next order is likely to come.
    pub expected: Time,
}

/// A short stretch of time that a contact opens, and the contacts in it.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Window {
    pub end: Time,
    pub contacts: u32,
}

/// What a character wants.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Driver {
    /// By its owner's clock.
    pub wanted: DVec2,
    pub character: Character,
    /// The velocity of the ground that it last stood on, which it keeps in the air.
    pub carried: DVec2,
    /// What its owner was last told.
    pub is_grounded: bool,
}

/// A contact that an object has been told of, as one of its bodies sees it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Told {
    pub contact: Contact,
    /// Whether the body has had an order since.
    pub is_answered: bool,
}

/// A body's next event. Of two in one nanosecond, the lesser goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Plan {
    ModeEnd,
    Face { wall: u32, face: u32, version: u64 },
    Body { other: u32, version: u64 },
    Renew,
}

impl Mover {
    /// A free body with no plan yet.
    pub fn new(owner: Id, disc: &Disc, gravity: DVec2, now: Time) -> Self {
        let gravity = if disc.falls { gravity } else { DVec2::ZERO };
        Self {
            path: Path::steady(now, disc.at, disc.velocity),
            orders: 0,
            is_dirty: false,
            is_paced: false,
            has_riders: false,
            is_surrounded: false,
            shape: disc.shape(),
            lease: now,
            version: 0,
            filter: disc.filter,
            driver: None,
            mode: Mode::Free,
            pull: gravity + disc.acceleration,
            gravity,
            steering: Steering { last: now, expected: now },
            reach: 0.0,
            bounds: Bounds::around(disc.at, disc.shape().extent()),
            node: 0,
            is_resting: false,
            wants_sample: false,
            needs_cover: false,
            calm_samples: 0,
            plan: Plan::Renew,
            due: now,
            passes: Vec::new(),
            cause: None,
            looks: BTreeSet::new(),
            window: Window::default(),
            owner,
            mass: disc.mass,
            material: disc.material,
            pace: 1.0,
            deferred: DVec2::ZERO,
            island_mass: 0.0,
            links: Vec::new(),
            ground: None,
            inside: BTreeSet::new(),
        }
    }

    /// Its place and its true velocity, by the world's clock.
    #[inline]
    pub fn moment(&self, now: Time) -> Path {
        let mut path = self.path.from(now);
        if self.mode.defers() {
            path.velocity += self.deferred;
        }
        path
    }

    /// As its owner sees it: by the owner's clock, and with its own acceleration in place of its path's.
    #[inline(always)]
    pub fn motion(&self, now: Time) -> Path {
        let path = Path { acceleration: self.pull - self.gravity, ..self.moment(now) };
        if self.is_paced { path.at_pace(1.0 / self.pace) } else { path }
    }

    /// Lengths in the rules of lasting contact are shares of this.
    #[inline]
    pub fn size(&self) -> f64 {
        self.shape.inner_radius()
    }

    /// Its gravity, as a share of the Earth's. With none it is 1.
    #[inline]
    pub fn weight(&self) -> f64 {
        if self.gravity == DVec2::ZERO { 1.0 } else { self.gravity.length() / 9.81 }
    }

    /// Speeds in the rules of lasting contact are shares of this. It is 1 m/s for a disc of 0.1 m on Earth, and
    /// scales as free fall does.
    #[inline]
    pub fn speed_unit(&self) -> f64 {
        (10.0 * self.size() * self.weight()).sqrt()
    }

    /// A length too small to matter, but greater than any rounding error where the body is.
    #[inline]
    pub fn slop(&self) -> f64 {
        1e-6 * self.size() + resolution(self.path.at)
    }

    pub fn up(&self) -> Option<DVec2> {
        (-self.gravity).try_normalize()
    }

    /// Whether a surface with this normal is level enough to be its ground.
    pub fn can_stand_on(&self, normal: DVec2) -> bool {
        let least_rise =
            self.driver.as_ref().map_or(Character::USUAL_RISE, |driver| driver.character.least_rise());
        let rise = -normal.dot(self.gravity);
        rise > 0.0 && rise >= least_rise * self.gravity.length()
    }

    #[inline]
    pub fn link(&self, key: Key) -> Option<&Link> {
        let place = self.links.binary_search_by_key(&key, |link| link.key).ok()?;
        Some(&self.links[place])
    }

    #[inline]
    pub fn is_passing(&self, key: Key) -> bool {
        self.passes.iter().any(|pass| pass.key == key)
    }

    /// When it next has work: its plan, or a look at a zone.
    #[inline]
    pub fn next_event(&self) -> Time {
        self.looks.first().map_or(self.due, |look| look.time.min(self.due))
    }

    /// Starts to bring from memory what [`motion`](Self::motion) needs.
    #[inline]
    pub fn prefetch_motion(&self) {
        fetch(&self.path);
        fetch(&self.mode);
    }

    /// The same for an order or a plan.
    #[inline]
    pub fn prefetch(&self) {
        self.prefetch_motion();
        fetch(&self.shape);
        fetch(&self.steering);
        fetch(&self.plan);
        fetch(&self.cause);
    }
}

#[inline]
fn fetch<T>(field: &T) {
    prefetch_index::prefetch_index(std::slice::from_ref(field), 0);
}

/// A wall.
#[derive(Clone, Serialize, Deserialize)]
pub struct Barrier {
    pub owner: Id,
    /// It came with the space.
    pub is_scenery: bool,
    pub wall: Wall,
    /// Of its offset from its first place.
    pub path: Path,
    /// Its offset at the end of its present leg.
    pub goal: DVec2,
    pub arrives: Time,
    pub next_leg: usize,
    #[serde(skip)]
    pub version: u64,
    #[serde(skip)]
    pub nodes: Vec<u32>,
}

impl Barrier {
    /// A face's ends, at `now`.
    #[inline]
    pub fn face(&self, face: u32, now: Time) -> [DVec2; 2] {
        let offset = self.path.from(now).at;
        self.wall.face(face).map(|end| end + offset)
    }

    /// For each face, a box that holds it until the leg ends.
    pub fn boxes(&self) -> Vec<Bounds> {
        let offsets = Bounds::between(self.path.at, self.goal);
        self.wall.faces().map(|[start, end]| Bounds::between(start, end).moved_over(offsets)).collect()
    }
}

/// A zone, an area, or the outline of a sensor.
#[derive(Clone)]
pub struct Trigger {
    pub owner: Id,
    pub area: Area,
    pub is_sensor: bool,
    /// The body that it rides on.
    pub carrier: Option<u32>,
    /// The bodies that overlap it.
    pub holds: BTreeSet<u32>,
    pub node: u32,
}
