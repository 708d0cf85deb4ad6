//! A process is an object like any other: it is forked, rolled back, replayed, split over threads and traced.

use desk_core::process::Interrupt;
use desk_core::process::prelude::*;
use desk_core::{Journal, WorldBuilder};

use super::support::{ms, say};

#[derive(Clone, Serialize, Deserialize)]
struct Worker {
    tools: Id,
    stream: Stream,
}

impl Process for Worker {
    async fn run(&mut self, p: Proc<Self>) {
        p.hold(ms(10 * p.draw(1..4))).await;
        let effort = p.draw_from(&mut self.stream, 1..9);
        if let Ok(tool) = p.acquire(self.tools).within(ms(40)).await {
            p.record("wait", tool.waited() + p.draw(ms(0)..ms(1)));
            p.add_to_level("working", 1);
            if p.work(ms(10 * effort)).await.is_err() {
                say!(p, "interrupted");
            }
            p.add_to_level("working", -1);
        }
        p.again();
    }

    fn define(kind: &mut Kind<Running<Self>>) {
        kind.parallel().reads::<Resource>();
    }
}

fn builder() -> WorldBuilder {
    World::builder().kind::<Resource>().process::<Worker>().warm_up(Time::from_millis(100)).threads(1)
}

fn workshop(builder: WorldBuilder) -> (World, Vec<Id>) {
    let mut world = builder.build().unwrap();
    let tools = world.spawn(Resource::new(15)).unwrap();
    let start = |number| world.start(Worker { tools, stream: Stream::new("effort", number) }).unwrap();
    let workers = (0..40).map(start).collect();
    (world, workers)
}

fn outcome_at(world: &mut World, millis: u64) -> (desk_core::Digest, Vec<(String, f64)>) {
    world.advance_to(Time::from_millis(millis)).unwrap();
    (world.digest(), world.means())
}

#[test]
fn forks_rollbacks_seeks_and_threads_all_reach_the_same_world_and_measures() {
    let (mut plain, _) = workshop(builder());
    let halfway = outcome_at(&mut plain, 505);
    let end = outcome_at(&mut plain, 1000);
    assert!(plain.tally("wait").unwrap().count() > 200);

    let (mut world, _) = workshop(builder().threads(3).parallel_threshold(Duration::ZERO));
    world.keep_history(1 << 24);
    assert_eq!(outcome_at(&mut world, 505), halfway);
    assert_eq!(outcome_at(&mut world.fork(), 1000), end);
    let snapshot = world.snapshot();
    assert_eq!(outcome_at(&mut world, 1000), end);
    world.check_determinism().unwrap();
    world.seek(Time::from_millis(505)).unwrap();
    assert_eq!((world.digest(), world.means()), halfway);
    world.restore(&snapshot).unwrap();
    assert_eq!(outcome_at(&mut world, 1000), end);
}

#[test]
fn a_journal_replays_processes_with_their_interrupts_and_resets() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (mut world, workers) = workshop(builder());
    world.advance_to(Time::from_millis(55)).unwrap();
    let start = world.save().unwrap();
    world.record(&start, file.path()).unwrap();
    for (millis, &worker) in (200..).step_by(7).zip(&workers) {
        world.door().send(worker, Time::from_millis(millis), Interrupt);
    }
    world.door().broadcast(Time::from_millis(300), desk_core::stats::ResetMeasures);
    let end = outcome_at(&mut world, 700);
    world.stop_recording().unwrap();
    assert!(world.take_effects().count() > 20);
    assert_eq!(world.level("working").unwrap().since(), Time::from_millis(300));

    let mut replay = builder().replay(&Journal::read(file.path()).unwrap()).unwrap();
    assert_eq!(outcome_at(&mut replay, 700), end);
}

#[test]
fn a_process_shows_what_it_waits_for_and_says_why_it_acted() {
    let (mut world, workers) = workshop(builder());
    world.keep_causes(100_000);
    world.advance_to(Time::from_millis(205)).unwrap();
    let describe = |id: &Id| world.describe(*id).unwrap();
    assert!(workers.iter().map(describe).any(|text| text.contains("Queue(")));
    let working = workers.iter().find(|id| describe(id).contains("Granted(")).unwrap();
    assert_eq!(world.pending(Some(*working), 9)[0].name, "time is up");

    world.door().send(*working, Time::from_millis(206), Interrupt);
    world.advance_to(Time::from_millis(206)).unwrap();
    let cause = world.take_effects().next().unwrap().cause();
    let chain = world.why(cause).to_string();
    assert!(chain.contains("Worker#") && chain.contains("interrupt"), "{chain}");
}
