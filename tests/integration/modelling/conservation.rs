//! No unit, item or amount is lost or made, whatever happens in one instant.
//!
//! Random processes and handlers act at whole milliseconds, so ties are the rule. Each reports what it believes
//! that it has got or given, and a ledger of those reports must match the parts at the end of every instant.

use std::collections::{BTreeMap, BTreeSet};

use desk_core::process::Interrupt;
use desk_core::process::prelude::*;
use desk_core::stats::{
    Acquire, Filter, FreeUnits, GaveUp, Granted, Offer, Preempted, Put, Refused, SetCapacity, Take, Withdraw,
};
use desk_core::{Context, Effect, Object, Random, WorldBuilder};

use super::support::ms;

const SHELF_BOUND: usize = 3;
const TANK_CAPACITY: f64 = 12.0;

#[derive(Clone, Serialize, Deserialize)]
struct IsEven(bool);

impl Filter<u64> for IsEven {
    fn accepts(&self, item: &u64) -> bool {
        item.is_multiple_of(2) == self.0
    }
}

type Shelf = Store<u64, IsEven>;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Parts {
    desks: Id,
    shelf: Id,
    tank: Id,
}

#[derive(Clone, Copy, Debug)]
enum Report {
    /// How many units the emitter now holds.
    Holds(u32),
    Put(u64),
    Took(u64),
    Poured(f64),
}

/// Reports that the units are gone when its scope ends, as the `HeldUnits` beside it does.
struct Holding(Proc<Rogue>);

impl Drop for Holding {
    fn drop(&mut self) {
        self.0.emit(Report::Holds(0));
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Rogue {
    parts: Parts,
}

impl Rogue {
    async fn use_desks(&self, p: Proc<Self>) {
        let units = p.draw(1..=2);
        let request = p.acquire(self.parts.desks).units(units).priority(p.draw(0..3));
        let Ok(_desks) = request.within(ms(p.draw(0..4))).await else { return };
        p.emit(Report::Holds(units));
        let _holding = Holding(p);
        let _ = p.work(ms(p.draw(0..4))).await;
    }

    async fn move_goods(&self, p: Proc<Self>) {
        let Parts { shelf, tank, .. } = self.parts;
        let amount = f64::from(p.draw(0..5));
        let item = p.draw(0..u64::MAX);
        match p.draw(0..5) {
            0 => p.emit(Report::Took(p.take(shelf).await)),
            1 => p.emit(Report::Took(p.take_with(shelf, Take::matching(IsEven(amount > 2.0))).await)),
            2 => {
                p.put(shelf, item).await;
                p.emit(Report::Put(item));
            }
            3 => {
                p.fill(tank, amount).await;
                p.emit(Report::Poured(amount));
            }
            _ => {
                p.drain(tank, amount).await;
                p.emit(Report::Poured(-amount));
            }
        }
    }
}

impl Process for Rogue {
    async fn run(&mut self, p: Proc<Self>) {
        let this = &*self;
        let something = async {
            match p.draw(0..4) {
                0 => this.use_desks(p).await,
                1 => drop(p.first(this.use_desks(p), this.move_goods(p)).await),
                2 => drop(p.first(this.move_goods(p), this.move_goods(p)).await),
                _ => drop(p.all(this.move_goods(p), this.use_desks(p)).await),
            }
        };
        let _ = p.interruptible(p.within(ms(p.draw(0..5)), something)).await;
        p.hold(ms(p.draw(0..2))).await;
        p.again();
    }
}

/// The same from handlers. It has at most one request for desks at a time.
#[derive(Clone, Serialize, Deserialize)]
struct Handler {
    parts: Parts,
    holds: u32,
    is_asking: bool,
}

impl Handler {
    fn set_holds(&mut self, holds: u32, cx: &mut Context<Self>) {
        self.holds = holds;
        self.is_asking = false;
        cx.emit(Report::Holds(holds));
    }

    fn act(&mut self, (): (), cx: &mut Context<Self>) {
        let Parts { desks, shelf, tank } = self.parts;
        match cx.random(0..7) {
            0 | 1 if self.holds > 0 => {
                cx.send(desks, FreeUnits(self.holds));
                self.set_holds(0, cx);
            }
            0 | 1 if !self.is_asking => {
                self.is_asking = true;
                let request = Acquire::new().units(cx.random(1..=2)).priority(cx.random(0..3));
                let request = if cx.random(Chance(0.5)) { request.order(cx.random(0..9)) } else { request };
                cx.send(desks, request.patience(ms(cx.random(0..4))));
            }
            2 => cx.send(shelf, Take::any()),
            3 => cx.send(tank, Take::amount(cx.random(0..5).into())),
            4 => cx.send(if cx.random(Chance(0.5)) { shelf } else { tank }, Withdraw),
            5 if cx.random(Chance(0.3)) => {
                let item = cx.random(0..u64::MAX);
                cx.send(shelf, Put::item(item));
                cx.emit(Report::Put(item));
            }
            _ => {}
        }
        cx.after(ms(cx.random(1..3)), ());
    }
}

impl Object for Handler {
    fn define(kind: &mut Kind<Self>) {
        kind.on("act", Self::act);
        kind.on("granted", |handler, granted: Granted, cx| handler.set_holds(granted.units, cx));
        kind.on("gave up", |handler, GaveUp, cx| handler.set_holds(0, cx));
        kind.on("refused", |handler, Refused, cx| handler.set_holds(0, cx));
        kind.on("preempted", |handler, _: Preempted, cx| handler.set_holds(0, cx));
        kind.on("item", |_, offer: Offer<u64>, cx| {
            if cx.random(Chance(0.3)) {
                return offer.decline(cx);
            }
            let item = offer.accept(cx);
            cx.emit(Report::Took(item));
        });
        kind.on("amount", |_, offer: Offer<f64>, cx| {
            let amount = offer.accept(cx);
            cx.emit(Report::Poured(-amount));
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(ms(1), ());
    }
}

/// Interrupts or despawns an object a few microsteps into an instant.
#[derive(Clone, Serialize, Deserialize)]
struct Saboteur {
    victim: Id,
}

impl Process for Saboteur {
    async fn run(&mut self, p: Proc<Self>) {
        let victim = self.victim;
        p.hold_until(Time::from_millis(p.now().as_nanos() / 1_000_000 + 1)).await;
        for _ in 0..p.draw(0..6) {
            p.hold(Duration::ZERO).await;
        }
        if p.draw(Chance(0.5)) {
            p.send(victim, Interrupt);
        } else {
            p.act(|cx| cx.despawn_other(victim));
        }
    }
}

/// Starts the actors at a whole millisecond.
#[derive(Clone, Serialize, Deserialize)]
struct Recruiter {
    parts: Parts,
}

impl Process for Recruiter {
    async fn run(&mut self, p: Proc<Self>) {
        let parts = self.parts;
        if p.act(|cx| cx.population::<Running<Rogue>>() < 6) {
            p.start(Rogue { parts });
        }
        if p.act(|cx| cx.population::<Handler>() < 2) {
            p.act(|cx| cx.spawn(Handler { parts, holds: 0, is_asking: false }));
        }
        p.hold(ms(1)).await;
        p.again();
    }
}

#[derive(Default)]
struct Ledger {
    /// Reports that were taken from a world before it was replaced.
    pending: Vec<Effect>,
    holds: BTreeMap<Id, u32>,
    put: BTreeSet<u64>,
    taken: BTreeSet<u64>,
    amount: f64,
}

impl Ledger {
    fn check(&mut self, world: &mut World, parts: Parts, place: &str) {
        for effect in self.pending.drain(..).chain(world.take_effects()) {
            match *effect.get::<Report>().unwrap() {
                Report::Holds(units) => drop(self.holds.insert(effect.emitter, units)),
                Report::Put(item) => assert!(self.put.insert(item), "{place}"),
                Report::Took(item) => assert!(self.taken.insert(item), "{place}: {item} was taken twice"),
                Report::Poured(amount) => self.amount += amount,
            }
        }
        self.holds.retain(|&id, _| world.exists(id));
        let desks = world.get::<Resource>(parts.desks).unwrap();
        assert_eq!(desks.busy().value(), f64::from(self.holds.values().sum::<u32>()), "{place}");
        let could_serve_anyone = desks.busy().value() + 2.0 <= desks.capacity().into();
        assert!(desks.waiting().value() == 0.0 || !could_serve_anyone, "{place}: a request is stuck");

        let shelf = world.get::<Shelf>(parts.shelf).unwrap();
        let inside: BTreeSet<u64> = self.put.difference(&self.taken).copied().collect();
        assert!(
            self.taken.is_subset(&self.put) && shelf.items().all(|item| inside.contains(item)),
            "{place}"
        );
        // A handler reports its item when it sends it, so the item may still wait for room.
        let outside = (inside.len() - shelf.items().count()) as f64;
        assert!(outside <= shelf.waiting_to_put().value(), "{place}: an item is lost");
        assert!(shelf.waiting_to_put().value() == 0.0 || shelf.items().count() == SHELF_BOUND, "{place}");
        assert_eq!(shelf.level().value(), shelf.items().count() as f64, "{place}");

        assert_eq!(world.get::<Container>(parts.tank).unwrap().amount(), self.amount, "{place}");
        assert!((0.0..=TANK_CAPACITY).contains(&self.amount), "{place}");
    }
}

fn builder() -> WorldBuilder {
    let parts = World::builder().process::<Rogue>().kind::<Resource>().kind::<Shelf>().kind::<Container>();
    parts.kind::<Handler>().process::<Saboteur>().process::<Recruiter>().threads(1)
}

/// Runs one random scene, and checks the ledger at every instant. `is_forked` replaces the world with a fork
/// after every round, and now and then with a loaded save.
fn run(seed: u64, is_forked: bool) -> (World, Ledger) {
    let mut world = builder().seed(seed).build().unwrap();
    let parts = Parts {
        desks: world.spawn(Resource::new(3).preemptive().queue_limit(3)).unwrap(),
        shelf: world.spawn(Shelf::bounded(SHELF_BOUND)).unwrap(),
        tank: world.spawn(Container::new(TANK_CAPACITY, 0.0)).unwrap(),
    };
    world.start(Recruiter { parts }).unwrap();
    let mut random = Random::new(seed);
    let mut ledger = Ledger::default();
    for millis in 0..150 {
        let now = Time::from_millis(millis);
        let actors: Vec<Id> = world.ids("Rogue").chain(world.ids("Handler")).collect();
        if !actors.is_empty() && random.draw(Chance(0.7)) {
            world.start(Saboteur { victim: actors[random.draw(0..actors.len())] }).unwrap();
        }
        if random.draw(Chance(0.1)) {
            world.door().send(parts.desks, now, SetCapacity(random.draw(0..5)));
        }
        while is_forked && world.next_deadline().is_some_and(|time| time <= now) {
            world.step().unwrap();
            ledger.pending.extend(world.take_effects());
            world = world.fork_with_inputs();
        }
        world.advance_to(now).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        ledger.check(&mut world, parts, &format!("seed {seed} at {now}"));
        if is_forked && millis % 10 == 0 {
            world = builder().load(&world.save().unwrap()).unwrap();
        }
    }
    (world, ledger)
}

#[test]
fn nothing_is_lost_or_made_whatever_despawns_gives_up_or_is_interrupted() {
    let mut totals = [0; 5];
    for seed in 0..60 {
        let (world, ledger) = run(seed, false);
        let desks = world.single::<Resource>().unwrap();
        let withdrawn = world.single::<Shelf>().unwrap().gave_up().count();
        let counts = [
            ledger.taken.len() as u64,
            withdrawn,
            desks.preemptions(),
            desks.refusals(),
            desks.waits().count(),
        ];
        for (total, count) in totals.iter_mut().zip(counts) {
            *total += count;
        }
    }
    assert!(totals.iter().all(|&total| total > 300), "too tame: {totals:?}");
}

#[test]
fn the_same_scenes_can_be_rebuilt_after_every_round() {
    for seed in 0..3 {
        assert_eq!(run(seed, true).0.digest(), run(seed, false).0.digest(), "seed {seed}");
    }
}
