//! One rank's objects of a divided kind.
//!
//! The objects are packed in an ordinary arena, by row. The code that calls handlers knows nothing of rows: it
//! takes an object's slot to be a base plus its index. So the base is moved before each call, and a world that
//! is not sharded pays nothing for this.

use std::any::Any;
use std::collections::{HashMap, HashSet};

use crate::base::Id;
use crate::base::digest::Digester;
use crate::format::{Loading, Versions};
use crate::object::{Arena, Columns, LoneEnd, LoneRun, Object, Part, Store, Work, WorldView};
use crate::storage::{Event, IdAllocator, Ring, RoundOutput, Share};

/// The generation that stands for a vacant slot.
const VACANT: u32 = 0;

/// It also knows which objects of other ranks exist, so that all ranks apply a round's changes alike.
pub(crate) struct ShardStore {
    kind: usize,
    /// The ids in this arena have rows in place of slots.
    arena: Box<dyn Store>,
    pub(super) share: Share,
    /// The generation in each slot of another rank, unless it is the first.
    generations: HashMap<u32, u32>,
    /// The objects of other ranks that are about to be removed.
    condemned: HashSet<Id>,
}

impl ShardStore {
    pub(super) fn new(kind: usize, arena: Box<dyn Store>) -> Self {
        Self { kind, arena, share: Share::default(), generations: HashMap::new(), condemned: HashSet::new() }
    }

    pub fn of(store: &dyn Store) -> Option<&Self> {
        (store as &dyn Any).downcast_ref()
    }

    pub(super) fn of_mut(store: &mut dyn Store) -> &mut Self {
        (store as &mut dyn Any).downcast_mut().expect("a divided kind has such a store")
    }

    /// The object `id`, if this rank holds it.
    pub fn get<T: Object>(&self, id: Id) -> Option<&T> {
        Arena::<T>::of(&*self.arena)?.get(self.by_row(id)?)
    }

    /// This rank's objects. Their ids have rows in place of slots.
    pub fn arena(&self) -> &dyn Store {
        &*self.arena
    }

    /// The real id for one from the [arena](Self::arena).
    pub fn by_slot(&self, id: Id) -> Id {
        Id::new(self.kind, self.share.slot(id.slot()), id.generation())
    }

    /// Adds an object whose slot has a row. `carrier` is an empty allocator for its type.
    pub(super) fn put<T: Object>(&mut self, id: Id, object: T, carrier: &mut IdAllocator) {
        let id = self.by_row(id).expect("the slot has a row");
        carrier.fresh = self.share.rows();
        carrier.waiting().push((id, object));
        self.arena.install(carrier);
    }

    /// Notes what a slot of another rank holds. Generation zero is nothing.
    pub(super) fn note(&mut self, slot: u32, generation: u32) {
        if generation != 1 {
            self.generations.insert(slot, generation);
        }
    }

    fn row(&self, slot: u32) -> Option<u32> {
        self.share.find(slot).ok()
    }

    fn by_row(&self, id: Id) -> Option<Id> {
        self.row(id.slot()).map(|row| Id::new(self.kind, row, id.generation()))
    }
}

impl Store for ShardStore {
    fn run(&mut self, work: Work, columns: Columns, view: &WorldView, output: &mut RoundOutput) {
        self.split(&[usize::MAX], columns)[0].run(work, view, output);
    }

    fn run_lone_events(&mut self, _: LoneRun, _: Columns, _: &mut WorldView, _: &mut RoundOutput) -> LoneEnd {
        unreachable!("a rank cannot know that an event is alone in its round")
    }

    fn split<'a>(&'a mut self, ends: &[usize], columns: Columns<'a>) -> Vec<Box<dyn Part + 'a>> {
        let share = &self.share;
        let rows_before = |&end: &usize| {
            let (Ok(rows) | Err(rows)) = share.find(end.min(Id::LAST_SLOT as usize) as u32);
            rows as usize
        };
        let row_ends: Vec<_> = ends.iter().map(rows_before).collect();
        let first_rows = [0].into_iter().chain(row_ends.iter().copied());
        let wrap = |(rows, first_row)| Box::new(ShardPart { rows, share, first_row, base: first_row }) as _;
        self.arena.split(&row_ends, columns).into_iter().zip(first_rows).map(wrap).collect()
    }

    fn prefetch(&self, slot: usize) {
        if let Some(row) = self.row(slot as u32) {
            self.arena.prefetch(row as usize);
        }
    }

    fn slot_count(&self) -> u32 {
        self.share.slot_count
    }

    fn id_at(&self, slot: u32) -> Option<Id> {
        let generation = match self.row(slot) {
            Some(row) => self.arena.id_at(row)?.generation(),
            None if slot < self.share.slot_count => self.generations.get(&slot).copied().unwrap_or(1),
            None => VACANT,
        };
        (generation != VACANT).then(|| Id::new(self.kind, slot, generation))
    }

    fn install(&mut self, _: &mut IdAllocator) {
        unreachable!("no handler of a sharded world may spawn")
    }

    fn stays(&self, id: Id) -> bool {
        match self.by_row(id) {
            Some(id) => self.arena.stays(id),
            None => self.id_at(id.slot()) == Some(id) && !self.condemned.contains(&id),
        }
    }

    fn condemn(&mut self, id: Id) {
        match self.by_row(id) {
            Some(id) => self.arena.condemn(id),
            None => _ = self.condemned.insert(id),
        }
    }

    fn remove(&mut self, id: Id) {
        if let Some(id) = self.by_row(id) {
            return self.arena.remove(id);
        }
        self.condemned.remove(&id);
        self.note(id.slot(), VACANT);
    }

    fn digest(&self, slot: u32, digester: &mut Digester) {
        if let Some(row) = self.row(slot) {
            self.arena.digest(row, digester);
        }
    }

    fn show(&self, slot: u32) -> String {
        self.row(slot).map_or_else(|| "(on another rank)".to_owned(), |row| self.arena.show(row))
    }

    fn versions(&self) -> Versions {
        self.arena.versions()
    }

    fn encode(&self, slot: u32, into: &mut Vec<u8>) -> Result<(), String> {
        self.arena.encode(self.row(slot).ok_or("it is on another rank")?, into)
    }

    fn decode(&mut self, id: Option<(Id, bool)>, bytes: &mut &[u8], loading: Loading) -> Result<(), String> {
        self.arena.decode(id, bytes, loading)
    }

    fn admit(&self, _: &mut &[u8], _: Loading, _: &mut IdAllocator, _: usize, _: bool) -> Result<Id, String> {
        unreachable!("a sharded world plays no journal")
    }

    fn blank(&self) -> Box<dyn Store> {
        Box::new(Self::new(self.kind, self.arena.blank()))
    }

    fn copy_from(&mut self, other: &dyn Store) {
        let other = Self::of(other).expect("snapshots have the same kinds");
        self.arena.copy_from(&*other.arena);
        self.share.clone_from(&other.share);
        self.generations.clone_from(&other.generations);
        self.condemned.clone_from(&other.condemned);
    }
}

/// Some rows of a [`ShardStore`], which one thread may work on.
struct ShardPart<'a> {
    rows: Box<dyn Part + 'a>,
    share: &'a Share,
    first_row: usize,
    /// The slot that `rows` now takes its first object to have.
    base: usize,
}

impl ShardPart<'_> {
    /// The index of `slot` in this part.
    #[inline]
    fn index(&self, slot: u32) -> Option<usize> {
        self.share.find(slot).ok().map(|row| row as usize - self.first_row)
    }

    /// Makes `rows` find `slot` in its row. An event may be for a slot that does not exist. Base zero then puts
    /// that slot past the end.
    #[inline]
    fn aim_at(&mut self, slot: u32) {
        let base = self.index(slot).map_or(0, |index| slot as usize - index);
        if base != self.base {
            self.rebase(base);
        }
    }
}

impl Part for ShardPart<'_> {
    fn run(&mut self, work: Work, view: &WorldView, output: &mut RoundOutput) {
        let mut rest = Some(work);
        while let Some(work) = rest {
            let (one_object, others) = work.split(1);
            self.aim_at(one_object.slot(0));
            self.rows.run(one_object, view, output);
            rest = others;
        }
    }

    fn deliver(&mut self, event: &mut Event, view: &WorldView, output: &mut RoundOutput) {
        self.aim_at(event.target.slot());
        self.rows.deliver(event, view, output);
    }

    fn ring(&mut self, event: &Event, view: &WorldView, output: &mut RoundOutput) -> Ring {
        self.aim_at(event.target.slot());
        self.rows.ring(event, view, output)
    }

    fn id_at(&self, kind: usize, slot: u32) -> Option<Id> {
        let found = self.rows.id_at(kind, (self.base + self.index(slot)?) as u32)?;
        Some(Id::new(kind, slot, found.generation()))
    }

    fn handler_of(&mut self, event: &Event, view: &WorldView, output: &mut RoundOutput) -> u16 {
        self.aim_at(event.target.slot());
        self.rows.handler_of(event, view, output)
    }

    fn timer_count(&mut self, slot: u32, view: &WorldView, output: &mut RoundOutput) -> usize {
        self.aim_at(slot);
        self.rows.timer_count(slot, view, output)
    }

    fn prefetch(&self, slot: u32) {
        if let Some(index) = self.index(slot) {
            self.rows.prefetch((self.base + index) as u32);
        }
    }

    fn rebase(&mut self, base: usize) {
        self.base = base;
        self.rows.rebase(base);
    }
}
