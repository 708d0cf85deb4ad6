//! The objects of one kind, side by side in one vector.

use std::any::Any;
use std::num::NonZeroU32;
use std::sync::Arc;

use super::kind::Handlers;
use super::run::{Part, Rows};
use super::{Columns, LoneEnd, LoneRun, Object, Work, WorldView};
use crate::base::Id;
use crate::base::digest::Digester;
use crate::format::{self, Loading, Versions};
use crate::storage::prefetch::prefetch_item;
use crate::storage::{IdAllocator, RoundOutput};

/// An object's generation and stage of life. It is never zero, so a vacant slot costs no extra byte.
#[derive(Clone, Copy)]
pub(super) struct Stamp(NonZeroU32);

impl Stamp {
    /// The object's `spawned` hook has not run yet.
    pub const UNBORN: u32 = 1 << 30;
    /// The round is ending, and the object is on the list to be removed.
    const CONDEMNED: u32 = 1 << 29;
    /// The object has despawned itself, so it handles nothing more.
    pub const DOOMED: u32 = 1 << 31;

    fn new(bits: u32) -> Self {
        Self(NonZeroU32::new(bits).unwrap_or(NonZeroU32::MIN))
    }

    #[inline]
    pub fn generation(self) -> u32 {
        self.0.get() & Id::LAST_GENERATION
    }

    #[inline]
    pub fn has(self, flag: u32) -> bool {
        self.0.get() & flag != 0
    }

    #[inline]
    pub fn set(&mut self, flag: u32) {
        self.0 |= flag;
    }

    #[inline]
    pub fn clear(&mut self, flag: u32) {
        *self = Self::new(self.0.get() & !flag);
    }
}

pub(super) struct Entry<T> {
    pub stamp: Stamp,
    pub object: T,
}

impl<T: Clone> Clone for Entry<T> {
    fn clone(&self) -> Self {
        Self { stamp: self.stamp, object: self.object.clone() }
    }

    /// A derived `clone_from` would not let the object reuse its memory.
    #[inline]
    fn clone_from(&mut self, other: &Self) {
        self.stamp = other.stamp;
        self.object.clone_from(&other.object);
    }
}

pub(super) type Slot<T> = Option<Entry<T>>;

#[inline]
pub(super) fn occupant<T>(slot: Option<&Slot<T>>, id: Id) -> Option<&T> {
    slot?.as_ref().filter(|entry| entry.stamp.generation() == id.generation()).map(|entry| &entry.object)
}

/// The occupants of `slots`, the first of which is slot `base`.
pub(super) fn occupants<T>(kind: usize, base: usize, slots: &[Slot<T>]) -> impl Iterator<Item = (Id, &T)> {
    slots.iter().enumerate().filter_map(move |(index, slot)| {
        let entry = slot.as_ref()?;
        Some((Id::new(kind, (base + index) as u32, entry.stamp.generation()), &entry.object))
    })
}

/// Every object in `store`, in id order, if it holds kind `T`.
pub(crate) fn objects<T: Object>(store: Option<&dyn Store>) -> impl Iterator<Item = (Id, &T)> {
    let arena = store.and_then(Arena::<T>::of);
    let kind = arena.map_or(0, |arena| arena.kind);
    let slots = arena.map_or(&[][..], |arena| &arena.slots);
    occupants(kind, 0, slots)
}

pub(crate) struct Arena<T> {
    kind: usize,
    slots: Vec<Slot<T>>,
    code: Arc<Handlers<T>>,
}

impl<T: Object> Arena<T> {
    pub(super) fn new(kind: usize, code: Arc<Handlers<T>>) -> Self {
        Self { kind, slots: Vec::new(), code }
    }

    #[inline]
    pub fn of(store: &dyn Store) -> Option<&Self> {
        (store as &dyn Any).downcast_ref()
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<&T> {
        occupant(self.slots.get(id.slot() as usize), id)
    }
}

/// An [`Arena`] of any kind.
pub(crate) trait Store: Any + Send + Sync {
    fn run(&mut self, work: Work, columns: Columns, view: &WorldView, output: &mut RoundOutput);

    /// Handles events that are alone in their rounds, for as long as they are for this kind.
    fn run_lone_events(
        &mut self,
        run: LoneRun,
        columns: Columns,
        view: &mut WorldView,
        output: &mut RoundOutput,
    ) -> LoneEnd;

    /// Cuts the arena into parts. Each part ends before one of the slots in `ends`, which are sorted.
    fn split<'a>(&'a mut self, ends: &[usize], columns: Columns<'a>) -> Vec<Box<dyn Part + 'a>>;

    /// Prefetches a slot.
    fn prefetch(&self, slot: usize);

    fn id_at(&self, slot: u32) -> Option<Id>;

    fn slot_count(&self) -> u32;

    /// Moves in the objects that wait in `allocator`.
    fn install(&mut self, allocator: &mut IdAllocator);

    /// Whether `id` is here and is not on the list to be removed.
    fn stays(&self, id: Id) -> bool;

    /// Marks `id` as being on the list to be removed.
    fn condemn(&mut self, id: Id);

    fn remove(&mut self, id: Id);

    /// Hashes the object in `slot`.
    fn digest(&self, slot: u32, digester: &mut Digester);

    fn show(&self, slot: u32) -> String;

    fn versions(&self) -> Versions;

    /// Writes the object in `slot`, if there is one.
    fn encode(&self, slot: u32, into: &mut Vec<u8>) -> Result<(), String>;

    /// Adds a slot: a vacant one, or one for the object with this id, which may be unborn.
    fn decode(&mut self, id: Option<(Id, bool)>, bytes: &mut &[u8], loading: Loading) -> Result<(), String>;

    /// Reads an object into `allocator`.
    fn admit(
        &self,
        bytes: &mut &[u8],
        loading: Loading,
        allocator: &mut IdAllocator,
        limit: usize,
        is_fresh: bool,
    ) -> Result<Id, String>;

    /// An empty arena for the same kind.
    fn blank(&self) -> Box<dyn Store>;

    fn copy_from(&mut self, other: &dyn Store);
}

impl dyn Store {
    pub fn contains(&self, id: Id) -> bool {
        self.id_at(id.slot()) == Some(id)
    }
}

impl<T: Object> Store for Arena<T> {
    fn run(&mut self, work: Work, columns: Columns, view: &WorldView, output: &mut RoundOutput) {
        Rows { code: &self.code, base: 0, slots: &mut self.slots, columns }.run(work, view, output);
    }

    fn run_lone_events(
        &mut self,
        run: LoneRun,
        columns: Columns,
        view: &mut WorldView,
        output: &mut RoundOutput,
    ) -> LoneEnd {
        Rows { code: &self.code, base: 0, slots: &mut self.slots, columns }.run_lone_events(run, view, output)
    }

    fn split<'a>(&'a mut self, ends: &[usize], columns: Columns<'a>) -> Vec<Box<dyn Part + 'a>> {
        let mut rest = Rows { code: &self.code, base: 0, slots: &mut self.slots, columns };
        ends.iter().map(|&end| Box::new(rest.take_until(end)) as Box<dyn Part>).collect()
    }

    fn prefetch(&self, slot: usize) {
        prefetch_item(&self.slots, slot);
    }

    fn slot_count(&self) -> u32 {
        self.slots.len() as u32
    }

    fn id_at(&self, slot: u32) -> Option<Id> {
        let entry = self.slots.get(slot as usize)?.as_ref()?;
        Some(Id::new(self.kind, slot, entry.stamp.generation()))
    }

    fn install(&mut self, allocator: &mut IdAllocator) {
        if self.slots.len() != allocator.fresh as usize {
            self.slots.resize_with(allocator.fresh as usize, || None);
        }
        let waiting = allocator.waiting::<T>();
        while let Some((id, object)) = waiting.pop() {
            let stamp = Stamp::new(id.generation() | Stamp::UNBORN);
            self.slots[id.slot() as usize] = Some(Entry { stamp, object });
        }
        waiting.shrink_to(crate::storage::SPARE_ROOM);
    }

    fn stays(&self, id: Id) -> bool {
        let entry = self.slots.get(id.slot() as usize).and_then(Option::as_ref);
        entry.is_some_and(|entry| {
            entry.stamp.generation() == id.generation() && !entry.stamp.has(Stamp::CONDEMNED)
        })
    }

    fn condemn(&mut self, id: Id) {
        if let Some(entry) = &mut self.slots[id.slot() as usize] {
            entry.stamp.set(Stamp::CONDEMNED);
        }
    }

    fn remove(&mut self, id: Id) {
        self.slots[id.slot() as usize] = None;
    }

    fn digest(&self, slot: u32, digester: &mut Digester) {
        self.code.form.digest(self.slots[slot as usize].as_ref().map(|entry| &entry.object), digester);
    }

    fn show(&self, slot: u32) -> String {
        self.slots[slot as usize].as_ref().map_or_else(String::new, |entry| format::show(&entry.object))
    }

    fn versions(&self) -> Versions {
        self.code.form.versions()
    }

    fn encode(&self, slot: u32, into: &mut Vec<u8>) -> Result<(), String> {
        match &self.slots[slot as usize] {
            Some(entry) => self.code.form.encode(&entry.object, into),
            None => Ok(()),
        }
    }

    fn decode(&mut self, id: Option<(Id, bool)>, bytes: &mut &[u8], loading: Loading) -> Result<(), String> {
        let Some((id, is_unborn)) = id else {
            self.slots.push(None);
            return Ok(());
        };
        let mut stamp = Stamp::new(id.generation());
        if is_unborn {
            stamp.set(Stamp::UNBORN);
        }
        self.slots.push(Some(Entry { stamp, object: self.code.form.decode(bytes, loading)? }));
        Ok(())
    }

    fn admit(
        &self,
        bytes: &mut &[u8],
        loading: Loading,
        allocator: &mut IdAllocator,
        limit: usize,
        is_fresh: bool,
    ) -> Result<Id, String> {
        let object: T = self.code.form.decode(bytes, loading)?;
        let admitted =
            if is_fresh { allocator.admit_fresh(object, limit) } else { allocator.admit(object, limit) };
        admitted.map_err(|fault| fault.to_string())
    }

    fn blank(&self) -> Box<dyn Store> {
        Box::new(Self::new(self.kind, Arc::clone(&self.code)))
    }

    fn copy_from(&mut self, other: &dyn Store) {
        self.slots.clone_from(&Self::of(other).expect("snapshots have the same kinds").slots);
    }
}
