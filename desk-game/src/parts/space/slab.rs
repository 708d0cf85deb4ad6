//! Things that keep their number while others come and go.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// What has been removed stays until its number is used again, so that indexing reads no tag.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Slab<T> {
    items: Vec<T>,
    live: Vec<bool>,
    free: Vec<u32>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { items: Vec::new(), live: Vec::new(), free: Vec::new() }
    }
}

impl<T> Slab<T> {
    pub fn insert(&mut self, item: T) -> u32 {
        let Some(number) = self.free.pop() else {
            self.items.push(item);
            self.live.push(true);
            return self.items.len() as u32 - 1;
        };
        (self[number], self.live[number as usize]) = (item, true);
        number
    }

    pub fn remove(&mut self, number: u32) {
        self.live[number as usize] = false;
        self.free.push(number);
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<&T> {
        self.items.get(number as usize).filter(|_| self.live.get(number as usize) == Some(&true))
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..self.items.len() as u32).filter_map(|number| Some((number, self.get(number)?)))
    }
}

impl<T> Index<u32> for Slab<T> {
    type Output = T;

    #[inline]
    fn index(&self, number: u32) -> &T {
        &self.items[number as usize]
    }
}

impl<T> IndexMut<u32> for Slab<T> {
    #[inline]
    fn index_mut(&mut self, number: u32) -> &mut T {
        &mut self.items[number as usize]
    }
}
