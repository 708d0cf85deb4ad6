//! Resources, from handlers, sequences and processes.

use desk_core::process::prelude::*;
use desk_core::stats::{
    Acquire, Free, FreeUnits, GaveUp, Granted, Preempted, Refused, SetCapacity, Withdraw,
};
use desk_core::{Context, Object, Sequence, WorldBuilder};

use super::support::{failure, ms, process, say, story};

/// Sends its request after `delay` milliseconds, and holds what it gets for 100.
#[derive(Clone, Serialize, Deserialize)]
struct Patient {
    name: char,
    delay: u64,
    request: Acquire,
    is_preempted: bool,
}

#[derive(Clone, Serialize, Deserialize)]
enum Order {
    Finish(u32),
    Withdraw,
}

impl Object for Patient {
    fn define(kind: &mut Kind<Self>) {
        kind.on("granted", |patient, granted: Granted, cx| {
            say!(cx, "{} after {:?}", patient.name, granted.waited);
            cx.after(ms(100), Order::Finish(granted.units));
        });
        kind.on("gave up", |patient, GaveUp, cx| say!(cx, "{} left", patient.name));
        kind.on("refused", |patient, Refused, cx| say!(cx, "{} refused", patient.name));
        kind.on("preempted", |patient, preempted: Preempted, cx| {
            patient.is_preempted = true;
            say!(cx, "{} lost {}", patient.name, preempted.units);
        });
        kind.on("order", |patient, order, cx| match order {
            Order::Finish(_) if patient.is_preempted => {}
            Order::Finish(units) => cx.send(cx.only::<Resource>().unwrap(), FreeUnits(units)),
            Order::Withdraw => cx.send(cx.only::<Resource>().unwrap(), Withdraw),
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.send_after(cx.only::<Resource>().unwrap(), ms(self.delay), self.request);
    }
}

/// Patients `a`, `b` and so on, each with the millisecond of its request.
fn ward(resource: Resource, requests: &[(u64, Acquire)]) -> (World, Vec<Id>) {
    let mut world = builder().build().unwrap();
    world.spawn(resource).unwrap();
    let mut patients = Vec::new();
    for (name, &(delay, request)) in ('a'..).zip(requests) {
        patients.push(world.spawn(Patient { name, delay, request, is_preempted: false }).unwrap());
    }
    (world, patients)
}

fn builder() -> WorldBuilder {
    World::builder().kind::<Resource>().kind::<Patient>().process::<Job>()
}

fn resource(world: &World) -> &Resource {
    world.single().unwrap()
}

fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

process!(Job { number: u64, server: Id }, |p| {
    let _server = p.acquire(server).await;
    say!(p, "{number}");
    // An interrupt ends the job, whether it holds the server or not.
    let _ = p.work(ms(10)).await;
});

#[test]
fn a_resource_serves_by_priority_and_then_by_arrival_and_lets_the_impatient_and_the_dead_go() {
    let plain = Acquire::new();
    let requests =
        [plain, plain, plain, plain.patience(ms(50)), plain.priority(1), plain.patience(ms(500)), plain];
    let requests: Vec<_> = (0..).step_by(10).zip(requests).collect();
    let (mut world, patients) = ward(Resource::new(2), &requests);
    world.door().despawn(patients[6], Time::from_millis(70));
    assert_eq!(
        story(&builder(), &mut world, 1000),
        "0 a after 0ns, 0.01 b after 0ns, 0.08 d left, 0.1 e after 60ms, 0.11 c after 90ms, 0.2 f after 150ms"
    );
    let beds = resource(&world);
    assert_near(beds.utilisation(world.now()), 0.25);
    assert_near(beds.waits().mean(), 0.06);
    assert_near(beds.waiting().mean(world.now()), 0.36);
    assert_eq!(beds.gave_up().count(), 1);
}

#[test]
fn a_despawned_holder_frees_its_unit_and_freeing_nothing_is_an_error() {
    let (mut world, patients) = ward(Resource::new(1), &[0, 10, 200].map(|delay| (delay, Acquire::new())));
    for gone in [patients[0], patients[2]] {
        world.door().despawn(gone, Time::from_millis(30));
    }
    assert_eq!(story(&builder(), &mut world, 1000), "0 a after 0ns, 0.03 b after 20ms");
    assert_eq!(resource(&world).busy().value(), 0.0);
    world.door().broadcast(world.now(), Free);
    assert!(failure(&mut world).contains("holds none"));
}

#[test]
fn waiters_that_despawn_together_with_the_holder_are_not_served() {
    let (handlers, patients) = ward(Resource::new(1), &[(0, Acquire::new()); 5]);
    let (mut processes, _) = ward(Resource::new(1), &[]);
    let server = processes.only::<Resource>().unwrap();
    let jobs = (0..5).map(|number| processes.start(Job { number, server }).unwrap()).collect();
    for (mut world, users) in [(handlers, patients), (processes, jobs)] {
        for user in users {
            world.door().despawn(user, Time::from_millis(5));
        }
        story(&builder(), &mut world, 1000);
        let waits = resource(&world).waits();
        assert_eq!((waits.count(), waits.mean()), (1, 0.0));
        assert_eq!(resource(&world).busy().value() + resource(&world).waiting().value(), 0.0);
    }
}

#[test]
fn waiters_that_are_interrupted_together_with_the_holder_are_not_served() {
    process!(Drilled { server: Id }, |p| {
        let work = async {
            let _server = p.acquire(server).await;
            p.hold(ms(100)).await;
        };
        p.interruptible(work).await.unwrap_err();
        p.hold(ms(100)).await;
    });
    let builder = builder().process::<Drilled>();
    let mut world = builder.clone().build().unwrap();
    let server = world.spawn(Resource::new(1)).unwrap();
    for _ in 0..5 {
        world.start(Drilled { server }).unwrap();
    }
    world.door().broadcast(Time::from_millis(5), desk_core::process::Interrupt);
    story(&builder, &mut world, 1000);
    assert_eq!((resource(&world).waits().count(), resource(&world).gave_up().count()), (1, 4));
}

/// Waits 50 ms for a grant, and then lives on.
#[derive(Clone, Serialize, Deserialize)]
struct Hasty {
    withdraws: bool,
    steps: Sequence,
}

impl Object for Hasty {
    fn define(kind: &mut Kind<Self>) {
        kind.sequence(
            "ask",
            |hasty| &mut hasty.steps,
            |steps| {
                let ask = |_: &mut Self, cx: &mut Context<Self>| {
                    cx.send(cx.only::<Resource>().unwrap(), Acquire::new());
                };
                steps.run(ask).wait_for("granted", ms(50), |hasty, granted: Option<Granted>, cx| {
                    if granted.is_none() && hasty.withdraws {
                        cx.send(cx.only::<Resource>().unwrap(), Withdraw);
                    }
                })
            },
        );
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.steps.start(cx);
    }
}

#[test]
fn a_request_that_timed_out_can_be_withdrawn_and_a_late_grant_is_never_swallowed() {
    let scene = |withdraws, is_strict| {
        let mut world = builder().kind::<Hasty>().strict(is_strict).build().unwrap();
        world.spawn(Resource::new(1)).unwrap();
        world.spawn(Patient { name: 'a', delay: 0, request: Acquire::new(), is_preempted: false }).unwrap();
        world.spawn(Hasty { withdraws, steps: Sequence::default() }).unwrap();
        world
    };
    for (withdraws, served, unhandled) in [(true, 1, 0), (false, 2, 1)] {
        let mut world = scene(withdraws, withdraws);
        story(&builder().kind::<Hasty>(), &mut world, 1000);
        assert_eq!(resource(&world).busy().value(), 0.0);
        assert_eq!((resource(&world).waits().count(), world.stats().unhandled), (served, unhandled));
    }
    let error = failure(&mut scene(false, true));
    assert!(error.contains("Hasty#0 has no handler for `Granted`"), "{error}");
}

#[test]
fn jobs_that_ask_together_are_served_in_order_of_creation_however_slots_are_reused() {
    process!(Batches { server: Id }, |p| {
        for number in 1..=5 {
            p.start(Job { number, server });
        }
        p.hold(ms(100)).await;
        p.again();
    });
    let builder = builder().process::<Batches>();
    let served = |world: &mut World, millis| {
        let lines = story(&builder, world, millis);
        lines.split(", ").map(|line| line.chars().last().unwrap()).collect::<String>()
    };
    let mut world = builder.clone().build().unwrap();
    let server = world.spawn(Resource::new(1)).unwrap();
    let batches = world.start(Batches { server }).unwrap();
    assert_eq!(served(&mut world, 299), "123451234512345");

    world.despawn(batches);
    for round in 4..6 {
        for number in 1..=5 {
            world.start(Job { number, server }).unwrap();
        }
        assert_eq!(served(&mut world, 100 * round), "12345", "started from outside");
    }

    let (mut handlers, _) =
        ward(Resource::new(1), &[2, 0, 1].map(|number| (0, Acquire::new().order(number))));
    assert_eq!(story(&builder, &mut handlers, 1000), "0 b after 0ns, 0.1 c after 100ms, 0.2 a after 200ms");
}

#[test]
fn preemption_takes_the_lowest_priority_and_the_latest_holder_first() {
    let plain = Acquire::new();
    let requests = [
        (0, plain),
        (10, plain),
        (20, plain.priority(1)),
        (30, plain.priority(2)),
        (40, plain.priority(2).units(2)),
        (50, plain.priority(9).without_preempting()),
    ];
    let (mut world, _) = ward(Resource::new(3).preemptive(), &requests);
    assert_eq!(
        story(&builder(), &mut world, 1000),
        "0 a after 0ns, 0.01 b after 0ns, 0.02 c after 0ns, 0.03 b lost 1, 0.03 d after 0ns, 0.04 a lost 1, \
         0.04 c lost 1, 0.04 e after 0ns, 0.13 f after 80ms"
    );
    assert_eq!(resource(&world).preemptions(), 3);

    // The holder frees its unit in the very round in which it is preempted.
    let (mut world, _) = ward(Resource::new(1).preemptive(), &[(0, plain), (100, plain.priority(1))]);
    assert_eq!(story(&builder(), &mut world, 1000), "0 a after 0ns, 0.1 a lost 1, 0.1 b after 0ns");
    assert_eq!(resource(&world).busy().value(), 0.0);
}

#[test]
fn a_large_request_is_not_overtaken_and_a_full_queue_refuses() {
    let plain = Acquire::new();
    let requests = [(0, plain.units(2)), (10, plain.units(3)), (20, plain), (30, plain), (60, plain)];
    let (mut world, patients) = ward(Resource::new(3).queue_limit(2), &requests);
    world.door().send(patients[1], Time::from_millis(50), Order::Withdraw);
    assert_eq!(
        story(&builder(), &mut world, 1000),
        "0 a after 0ns, 0.03 d refused, 0.05 c after 30ms, 0.1 e after 40ms"
    );
    assert_eq!((resource(&world).refusals(), resource(&world).gave_up().count()), (1, 1));
}

#[test]
fn utilisation_accounts_for_a_capacity_that_changes() {
    let requests = [(0, Acquire::new()); 3];
    // Two units are on duty for 50 ms, and none for the next 150. Holders work 50 ms of overtime.
    let (mut world, _) = ward(Resource::scheduled(Timetable::new([(ms(50), 2), (ms(150), 0)])), &requests);
    assert_eq!(story(&builder(), &mut world, 400), "0 a after 0ns, 0 b after 0ns, 0.2 c after 200ms");
    assert_near(resource(&world).utilisation(world.now()), 300.0 / (200.0 + 100.0 + 50.0));

    let (mut world, _) = ward(Resource::new(1), &requests);
    world.door().broadcast(Time::from_millis(50), SetCapacity(4));
    assert_eq!(story(&builder(), &mut world, 200), "0 a after 0ns, 0.05 b after 50ms, 0.05 c after 50ms");
    assert_near(resource(&world).utilisation(world.now()), 300.0 / (50.0 + 600.0));
}

#[test]
fn units_are_released_at_the_end_of_their_scope_unless_they_are_kept() {
    process!(Keeper { server: Id }, |p| {
        {
            let _both = p.acquire(server).units(2).await;
            p.hold(ms(100)).await;
        }
        p.acquire(server).within(Duration::ZERO).await.unwrap().keep();
        p.hold(ms(100)).await;
    });
    let builder = builder().process::<Keeper>();
    let mut world = builder.clone().build().unwrap();
    let server = world.spawn(Resource::new(2)).unwrap();
    world.start(Keeper { server }).unwrap();
    for (millis, busy) in [(50, 2.0), (150, 1.0), (250, 0.0)] {
        story(&builder, &mut world, millis);
        assert_eq!(resource(&world).busy().value(), busy);
    }
}
