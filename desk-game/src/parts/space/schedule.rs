//! One time for each number, and the earliest of them: a tournament tree.
//!
//! Invariant: each node holds the least `(time, number)` below it, so the answer does not depend on the
//! order in which times were set.

use desk_core::Time;

const NEVER: (Time, u32) = (Time::MAX, u32::MAX);

#[derive(Clone, Default)]
pub(super) struct Schedule(Vec<(Time, u32)>);

impl Schedule {
    #[inline]
    pub fn first(&self) -> (Time, u32) {
        self.0.get(1).copied().unwrap_or(NEVER)
    }

    #[inline]
    pub fn set(&mut self, number: u32, time: Time) {
        if number as usize >= self.0.len() / 2 {
            self.grow((number as usize + 1).next_power_of_two());
        }
        let (mut node, mut best) = (self.0.len() / 2 + number as usize, (time, number));
        while node > 0 && std::mem::replace(&mut self.0[node], best) != best {
            (best, node) = (best.min(self.0[node ^ 1]), node / 2);
        }
    }

    #[cold]
    fn grow(&mut self, leaves: usize) {
        let old = std::mem::replace(&mut self.0, vec![NEVER; 2 * leaves]);
        self.0[leaves..][..old.len() / 2].copy_from_slice(&old[old.len() / 2..]);
        for node in (1..leaves).rev() {
            self.0[node] = self.0[2 * node].min(self.0[2 * node + 1]);
        }
    }
}
