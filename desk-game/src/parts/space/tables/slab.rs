//! Things that keep their number while others come and go.

use std::ops::{Index, IndexMut};

/// A removed item stays in place until its number is used again, so that indexing reads no tag.
#[derive(Clone)]
pub struct Slab<T> {
    items: Vec<T>,
    live: Vec<bool>,
    /// The next number to be used is last. The order decides future numbers, so it is saved.
    free: Vec<u32>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { items: Vec::new(), live: Vec::new(), free: Vec::new() }
    }
}

impl<T: Clone> Slab<T> {
    /// The slab that has these free numbers, and these items under the other numbers. `None` if `free`
    /// repeats a number or has one that is too large.
    pub fn restore(items: Vec<T>, free: Vec<u32>) -> Option<Self> {
        let Some(filler) = items.first().cloned() else { return Some(Self::default()) };
        let mut live = vec![true; items.len() + free.len()];
        for &number in &free {
            let is_live = live.get_mut(number as usize).filter(|is_live| **is_live)?;
            *is_live = false;
        }
        let mut items = items.into_iter();
        let place = |&is_live: &bool| if is_live { items.next() } else { Some(filler.clone()) };
        Some(Self { items: live.iter().map(place).collect::<Option<_>>()?, live, free })
    }
}

impl<T> Slab<T> {
    pub fn insert(&mut self, item: T) -> u32 {
        let Some(number) = self.free.pop() else {
            self.items.push(item);
            self.live.push(true);
            return self.items.len() as u32 - 1;
        };
        self[number] = item;
        self.live[number as usize] = true;
        number
    }

    /// When the last item goes, the numbers start again from zero.
    pub fn remove(&mut self, number: u32) {
        self.live[number as usize] = false;
        self.free.push(number);
        if self.free.len() == self.items.len() {
            self.items.clear();
            self.live.clear();
            self.free.clear();
        }
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<&T> {
        self.items.get(number as usize).filter(|_| self.live.get(number as usize) == Some(&true))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// More than any number in use.
    pub fn end(&self) -> usize {
        self.items.len()
    }

    pub fn free(&self) -> &[u32] {
        &self.free
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..self.items.len() as u32).filter_map(|number| Some((number, self.get(number)?)))
    }

    pub fn numbers(&self) -> Vec<u32> {
        self.iter().map(|(number, _)| number).collect()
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
