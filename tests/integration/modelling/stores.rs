//! Stores and containers, from processes and from handlers.

use desk_core::process::prelude::*;
use desk_core::stats::{Filter, Offer, Put, Stored, Take};
use desk_core::{Context, Object, WorldBuilder};

use super::support::{failure, ms, process, say, story};

#[derive(Clone, Serialize, Deserialize)]
struct MultipleOf(u32);

impl Filter<u32> for MultipleOf {
    fn accepts(&self, item: &u32) -> bool {
        item.is_multiple_of(self.0)
    }
}

type Shelf = Store<u32, MultipleOf>;

process!(Producer { shelf: Id, items: Vec<u32> }, |p| {
    for item in items {
        p.put(shelf, item).await;
        say!(p, "put {item}");
    }
});

process!(Consumer { shelf: Id, delay: u64, divisor: u32, priority: i32 }, |p| {
    p.hold(ms(delay)).await;
    let item: u32 = p.take_with(shelf, Take::matching(MultipleOf(divisor)).priority(priority)).await;
    say!(p, "took {item} for {divisor}");
});

fn builder() -> WorldBuilder {
    World::builder().kind::<Shelf>().kind::<Container>().process::<Producer>().process::<Consumer>()
}

#[test]
fn a_bounded_store_makes_a_producer_wait_and_a_filter_blocks_nobody() {
    let mut world = builder().build().unwrap();
    let shelf = world.spawn(Shelf::bounded(2)).unwrap();
    world.start(Producer { shelf, items: vec![1, 2, 3, 10] }).unwrap();
    for (delay, divisor, priority) in [(10, 5, 0), (15, 10, 1), (20, 2, 0), (30, 1, 0)] {
        world.start(Consumer { shelf, delay, divisor, priority }).unwrap();
    }
    assert_eq!(
        story(&builder(), &mut world, 100),
        "0 put 1, 0 put 2, 0.02 took 2 for 2, 0.02 put 3, 0.03 took 1 for 1, 0.03 put 10, 0.03 took 10 for 10"
    );
    let shelf = world.get::<Shelf>(shelf).unwrap();
    assert_eq!(shelf.items().collect::<Vec<_>>(), [&3]);
    assert_eq!((shelf.waiting_to_take().value(), shelf.put_waits().max()), (1.0, 0.02));
    assert!((shelf.level().mean(world.now()) - 1.3).abs() < 1e-12);
}

#[test]
fn an_item_that_loses_a_race_goes_back_to_its_place() {
    process!(Racer { shelves: [Id; 2] }, |p| {
        say!(p, "{:?}", p.first_of(shelves.map(|shelf| p.take::<u32>(shelf))).await);
        say!(p, "{:?}", p.within(Duration::ZERO, p.take::<u32>(shelves[1])).await);
        say!(p, "{:?}", p.within(Duration::ZERO, p.take::<u32>(shelves[0])).await);
        p.put_with(shelves[1], Put::item(9_u32).priority(1)).await;
    });
    let builder = builder().process::<Racer>();
    let mut world = builder.clone().build().unwrap();
    let shelves = [vec![1], vec![2, 3]].map(|items| world.spawn(Shelf::new().with(items)).unwrap());
    world.start(Racer { shelves }).unwrap();
    assert_eq!(story(&builder, &mut world, 100), "0 (0, 1), 0 Some(2), 0 None");
    assert_eq!(world.get::<Shelf>(shelves[1]).unwrap().items().collect::<Vec<_>>(), [&9, &3]);
}

#[test]
fn a_container_serves_in_order_and_adds_exactly() {
    process!(Drinker { tank: Id, amount: f64 }, |p| {
        p.drain(tank, amount).await;
        say!(p, "drank {amount}, leaving {}", p.read(tank, Container::amount));
    });
    process!(Tap { tank: Id }, |p| {
        p.hold(ms(10)).await;
        p.fill(tank, 0.1).await;
        p.again();
    });
    let builder = builder().process::<Drinker>().process::<Tap>();
    let mut world = builder.clone().build().unwrap();
    let tank = world.spawn(Container::new(1.0, 0.0)).unwrap();
    for amount in [1.0, 0.15] {
        world.start(Drinker { tank, amount }).unwrap();
    }
    world.start(Tap { tank }).unwrap();
    assert_eq!(story(&builder, &mut world, 300), "0.1 drank 1, leaving 0, 0.12 drank 0.15, leaving 0.05");
    let tank = world.get::<Container>(tank).unwrap();
    assert_eq!((tank.amount(), tank.waiting_to_put().value()), (0.95, 1.0));
}

/// Puts two items, takes some fuel, and takes items until it is offered one that it does not like.
#[derive(Clone, Serialize, Deserialize)]
struct Clerk {
    shelf: Id,
    tank: Id,
}

impl Object for Clerk {
    fn define(kind: &mut Kind<Self>) {
        kind.on("stored", |_, Stored, cx| say!(cx, "stored"));
        kind.on("fuel", |_, offer: Offer<f64>, cx| say!(cx, "fuel {}", offer.accept(cx)));
        kind.on("item", |clerk, offer: Offer<u32>, cx| {
            if *offer.goods() == 8 {
                return offer.decline(cx);
            }
            say!(cx, "item {}", offer.accept(cx));
            cx.send(clerk.shelf, Take::any());
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.send(self.shelf, Put::item(7_u32));
        cx.send(self.shelf, Put::item(8_u32));
        cx.send_after(self.shelf, ms(10), Take::any());
        cx.send_after(self.tank, ms(20), Take::amount(2.5));
    }
}

#[test]
fn handlers_put_and_accept_or_decline_offers() {
    let builder = builder().kind::<Clerk>().strict(true);
    let mut world = builder.clone().build().unwrap();
    let shelf = world.spawn(Shelf::bounded(1)).unwrap();
    let tank = world.spawn(Container::new(f64::INFINITY, 2.0)).unwrap();
    world.spawn(Clerk { shelf, tank }).unwrap();
    world.door().send(tank, Time::from_millis(30), Put::amount(1.0));
    assert_eq!(story(&builder, &mut world, 100), "0 stored, 0.01 item 7, 0.01 stored, 0.03 fuel 2.5");
    assert_eq!(world.get::<Shelf>(shelf).unwrap().items().collect::<Vec<_>>(), [&8]);
    assert_eq!(world.get::<Container>(tank).unwrap().amount(), 0.5);
}

#[test]
fn a_part_that_could_never_work_is_an_error() {
    for (shelf, cause) in [(Shelf::bounded(0), "bound is zero"), (Shelf::bounded(1).with([1, 2]), "2 items")]
    {
        let mut world = builder().build().unwrap();
        world.spawn(shelf).unwrap();
        let error = failure(&mut world);
        assert!(error.starts_with("filtered store of u32#0") && error.contains(cause), "{error}");
    }
    for (capacity, amount) in [(0.0, 0.0), (5.0, 6.0), (5.0, -1.0), (f64::NAN, 0.0)] {
        let mut world = builder().build().unwrap();
        world.spawn(Container::new(capacity, amount)).unwrap();
        assert!(failure(&mut world).contains("capacity"));
    }
}
