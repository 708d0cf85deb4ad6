//! Mistakes in a process are errors that name the cause.

use desk_core::process::prelude::*;
use desk_core::stats::Take;

use super::support::{failure, lines_until, ms, process, say};

/// Version 0 is saved in its second hold. Each other version changes one thing.
#[derive(Clone, Serialize, Deserialize)]
struct Patched<const VERSION: u8> {
    desk: Id,
}

impl<const VERSION: u8> Process for Patched<VERSION> {
    async fn run(&mut self, p: Proc<Self>) {
        let roll: u64 = p.draw(if VERSION == 1 { 0..1 << 50 } else { 0..1 << 40 });
        if VERSION == 2 {
            p.record("roll", roll);
        }
        p.hold(ms(if VERSION == 3 { 101 } else { 100 })).await;
        if VERSION == 4 {
            return;
        }
        let desk = p.acquire(self.desk).await;
        if VERSION == 5 {
            drop(desk);
        }
        p.hold(ms(100)).await;
        say!(p, "version {VERSION}");
    }

    fn define(kind: &mut Kind<Running<Self>>) {
        kind.named("patched");
    }
}

#[test]
fn code_that_has_changed_under_a_save_is_an_error_that_names_the_step() {
    let builder = || World::builder().kind::<Resource>();
    let mut world = builder().process::<Patched<0>>().build().unwrap();
    let desk = world.spawn(Resource::new(1)).unwrap();
    world.start(Patched::<0> { desk }).unwrap();
    world.advance_by(ms(150)).unwrap();
    let save = world.save().unwrap();
    for (patched, change) in [
        (builder().process::<Patched<1>>(), "step 1 (`draw`) now has other arguments"),
        (builder().process::<Patched<2>>(), "step 2 (`hold`) is now `record`"),
        (builder().process::<Patched<3>>(), "step 2 (`hold`) now has other arguments"),
        (builder().process::<Patched<4>>(), "step 4 (`acquire`) is now the end of the process"),
        (builder().process::<Patched<5>>(), "step 5 (`hold`) is now a release"),
    ] {
        let error = failure(&mut patched.load(&save).unwrap());
        assert!(error.starts_with("patched#0") && error.contains(change), "{error}");
    }
    let mut later_steps_changed = builder().process::<Patched<6>>().load(&save).unwrap();
    assert_eq!(lines_until(&mut later_steps_changed, 1000), ["0.2 version 6"]);
}

process!(Mistaken { case: usize, desk: Id, shelf: Id, tank: Id }, |p| {
    p.hold(ms(1)).await;
    match case {
        0 => std::future::pending().await,
        1 => drop(p.first(p.hold(ms(1)), std::future::pending::<()>()).await),
        2 => {
            p.first(p.hold(ms(1)), async {}).await;
            std::future::pending().await
        }
        3 => drop(p.receive::<String>().await),
        4 => drop(p.acquire(tank).await),
        5 => drop(p.acquire(desk).units(2).await),
        6 => drop(p.all(p.acquire(desk), p.acquire(desk)).await),
        7 => {
            let _desk = p.acquire(desk).await;
            drop(p.all(p.hold(ms(5)), p.acquire(desk).priority(1)).await);
        }
        8 => drop(p.take::<String>(shelf).await),
        9 => drop(p.take_with::<u32, _>(shelf, Take::matching('x')).await),
        10 => p.drain(tank, 11.0).await,
        11 => p.fill(tank, f64::NAN).await,
        12 => p.drain(shelf, 1.0).await,
        13 => p.until(desk, |_: &Container| true).await,
        14 => {
            p.act(|cx| cx.despawn_other(tank));
            p.hold(ms(1)).await;
            p.drain(tank, 1.0).await;
        }
        15 => {
            let despawn = async {
                p.hold(ms(1)).await;
                p.act(|cx| cx.despawn_other(shelf));
            };
            p.all(p.take::<u32>(shelf), despawn).await;
        }
        16 => p.join(p.id()).await,
        17 => p.interrupt(desk),
        18 => p.record("ratio", f64::NAN),
        19 => drop(p.act(|_| p.now())),
        20 => drop(p.read(desk, Container::amount)),
        21 => drop(p.first_of(Vec::<std::future::Ready<()>>::new()).await),
        22 => p.fill(shelf, 1.0).await,
        23 => p.put(shelf, 1).await,
        _ => loop {
            p.emit(());
        },
    }
});

#[test]
fn each_mistake_stops_the_world_with_its_cause() {
    let causes = [
        "after step 2 (the end of a wait) it awaits something that is not a wait of this process",
        "after step 3 (`hold`) it awaits something",
        "it awaits something",
        "add `kind.receives::<String>()`",
        "which is not a `Resource`",
        "Mistaken#0 asks for 2 units, but there are at most 1",
        "queue is full",
        "it was preempted at 0.001 s",
        "not a store of `String`",
        "not a store with that type of filter",
        "the capacity is 10",
        "an amount of NaN",
        "not a `Container`",
        "not a `Container`",
        "has been despawned",
        "has been despawned",
        "its own end",
        "not a process",
        "records NaN as `ratio`",
        "inside a closure",
        "no such object",
        "first of no waits",
        "it fills store of u32#0",
        "on store of u32#0, which is not a store or a container of that type; check the id and `Put<i32>`",
        "call `p.again()`",
    ];
    for (case, cause) in causes.into_iter().enumerate() {
        let builder = World::builder().kind::<Resource>().kind::<Store<u32>>().kind::<Container>();
        let mut world = builder.process::<Mistaken>().build().unwrap();
        let desk = world.spawn(Resource::new(1).preemptive().queue_limit(0)).unwrap();
        let shelf = world.spawn(Store::<u32>::new()).unwrap();
        let tank = world.spawn(Container::new(10.0, 0.0)).unwrap();
        world.start(Mistaken { case, desk, shelf, tank }).unwrap();
        let outcome = format!("{:?}", world.advance_by(hours(1.0)));
        assert!(outcome.contains(cause), "case {case}: {outcome}");
    }
}

#[test]
fn a_process_that_runs_again_without_waiting_is_an_error() {
    process!(Spinner {}, |p| {
        p.again();
    });
    let mut world = World::builder().process::<Spinner>().build().unwrap();
    world.start(Spinner {}).unwrap();
    let error = failure(&mut world);
    assert!(error.starts_with("Spinner#0") && error.contains("with no wait"), "{error}");
}
