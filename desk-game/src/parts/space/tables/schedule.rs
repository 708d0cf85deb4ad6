//! One time for each number, and the earliest of them: a tournament tree.
//!
//! Invariant: each node holds the least entry below it, so the answer does not depend on the order in which
//! times were set.

use desk_core::Time;

/// A time above a number, so that two are compared without a branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry(u128);

const NEVER: Entry = Entry::new(Time::MAX, u32::MAX);

impl Entry {
    #[inline]
    const fn new(time: Time, number: u32) -> Self {
        Self((time.as_nanos() as u128) << 64 | number as u128)
    }

    #[inline]
    fn time(self) -> Time {
        Time::from_nanos((self.0 >> 64) as u64)
    }

    #[inline]
    fn number(self) -> u32 {
        self.0 as u32
    }
}

#[derive(Clone, Default)]
pub struct Schedule {
    /// The root is node 1, and the leaves are the second half.
    nodes: Vec<Entry>,
}

impl Schedule {
    /// The earliest time.
    #[inline]
    pub fn next(&self) -> Time {
        self.nodes.get(1).map_or(Time::MAX, |root| root.time())
    }

    /// The number with the earliest time, if that time has come. Of two with one time, the lower is first.
    #[inline]
    pub fn due(&self, now: Time) -> Option<u32> {
        let root = self.nodes.get(1)?;
        (root.time() <= now && root.time() < Time::MAX).then_some(root.number())
    }

    /// To put off many numbers that have one time, start from the highest. The earliest entry then changes only once.
    #[inline]
    pub fn set(&mut self, number: u32, time: Time) {
        if number as usize >= self.nodes.len() / 2 {
            self.grow((number as usize + 1).next_power_of_two());
        }
        let mut node = self.nodes.len() / 2 + number as usize;
        let mut least = Entry::new(time, number);
        while node > 0 && self.nodes[node] != least {
            self.nodes[node] = least;
            least = least.min(self.nodes[node ^ 1]);
            node /= 2;
        }
    }

    #[cold]
    fn grow(&mut self, leaves: usize) {
        let old = std::mem::replace(&mut self.nodes, vec![NEVER; 2 * leaves]);
        let old_leaves = &old[old.len() / 2..];
        self.nodes[leaves..][..old_leaves.len()].copy_from_slice(old_leaves);
        for node in (1..leaves).rev() {
            self.nodes[node] = self.nodes[2 * node].min(self.nodes[2 * node + 1]);
        }
    }
}
