//! Where the wave's buildings, ears and centre were at each time, so that a seek can put them back.

use std::collections::VecDeque;

use desk_core::{Id, Time};
use desk_gpu::wave::{Region, Walls};
use glam::IVec2;

use super::Sound;

/// One object's wish to listen at one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Post {
    pub owner: Id,
    pub at: IVec2,
    pub threshold: f32,
}

/// All that handlers have done to the wave, apart from its pulses.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub extent: Region,
    pub walls: Walls,
    pub posts: Vec<Post>,
    pub centre: IVec2,
}

#[derive(Debug)]
struct Change {
    time: Time,
    emitter: Id,
    sound: Sound,
}

impl Layout {
    fn apply(&mut self, change: &Change) {
        let owner = change.emitter;
        match change.sound {
            Sound::Pulse(_) => {}
            Sound::Listen(at, threshold) => self.posts.push(Post { owner, at, threshold }),
            Sound::StopListening => self.posts.retain(|post| post.owner != owner),
            Sound::Build(region) => self.walls.set(region.overlap(self.extent), true),
            Sound::Demolish(region) => self.walls.set(region.overlap(self.extent), false),
            Sound::Centre(cell) => self.centre = cell,
        }
    }
}

/// The layout at the start of the world's history, and the changes since.
#[derive(Debug)]
pub(super) struct Layouts {
    first: Layout,
    changes: VecDeque<Change>,
    /// The time that the world has sought. The later changes stay until it goes on, because it may seek forwards.
    sought: Option<Time>,
}

impl Layouts {
    pub fn new(first: Layout) -> Self {
        Self { first, changes: VecDeque::new(), sought: None }
    }

    pub fn note(&mut self, time: Time, emitter: Id, sound: Sound) {
        self.drop_the_future();
        self.changes.push_back(Change { time, emitter, sound });
    }

    /// The world has gone on, and can seek no further back than `earliest`.
    pub fn forget_before(&mut self, earliest: Time) {
        self.drop_the_future();
        while let Some(change) = self.changes.pop_front_if(|change| change.time <= earliest) {
            self.first.apply(&change);
        }
    }

    /// The layout at `time`, which the world has sought.
    pub fn seek(&mut self, time: Time) -> Layout {
        self.sought = Some(time);
        let mut layout = self.first.clone();
        for change in self.changes.iter().take_while(|change| change.time <= time) {
            layout.apply(change);
        }
        layout
    }

    fn drop_the_future(&mut self) {
        if let Some(sought) = self.sought.take() {
            self.changes.retain(|change| change.time <= sought);
        }
    }
}
