//! The space together with saves, snapshots, journals and threads.

use std::path::Path;

use desk_game::paths::TileMap;
use desk_game::prelude::*;
use desk_game::space::{Area, Character, Shape};
use desk_game::{Journal, Random, Save, WorldBuilder};

use super::oracle::{near_point, upright, within};
use super::probe::{self, Probe, SAVED_AT};
use crate::support::things::{Act, Answer, EARTH, Table, Thing};

fn named<'a>(world: &'a World, name: &str) -> &'a Probe {
    world.all::<Probe>().map(|(_, probe)| probe).find(|probe| probe.name == name).unwrap()
}

#[test]
fn a_space_of_format_1_opens_with_every_body_and_input_and_goes_on() {
    opens_and_goes_on("fixtures/space-1.save");
}

#[test]
fn a_space_that_was_saved_with_an_older_tuning_opens_and_goes_on() {
    opens_and_goes_on("fixtures/space-2.save");
}

fn opens_and_goes_on(fixture: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(fixture);
    let mut loaded = probe::kinds().load(&Save::read(path).unwrap()).unwrap();
    assert_eq!(
        (loaded.now(), Space::of(&loaded).bodies().count(), Space::of(&loaded).walls().count()),
        (SAVED_AT, 12, 5)
    );
    for (id, probe) in loaded.all::<Probe>().filter(|(_, probe)| probe.body.is_some()) {
        let body = probe.body.as_ref().unwrap();
        let (at, velocity, is_resting) = probe.noted.unwrap();
        near_point(body.position(&loaded), at);
        near_point(body.velocity(&loaded), velocity);
        assert_eq!(body.is_resting(&loaded), is_resting, "{}", probe.name);
        assert_eq!(Space::of(&loaded).within(at, 0.0)[0].id, id);
    }

    // Only a pile settles differently from how it did in the release that saved it.
    let mut fresh = probe::scene();
    for seconds in [4, 6, 12, 30] {
        loaded.advance_to(Time::from_secs(seconds)).unwrap();
        fresh.advance_to(Time::from_secs(seconds)).unwrap();
        for name in ["rider", "stopped", "lodged", "squashed", "sliding", "flying"] {
            let [ours, theirs] =
                [&loaded, &fresh].map(|world| named(world, name).body.as_ref().unwrap().position(world));
            assert!(ours.distance(theirs) < 1e-3, "{name} is at {ours} and not {theirs} at {seconds} s");
        }
    }
    assert_eq!((named(&loaded, "stopped").pushes, named(&loaded, "zone").overlaps), (2, 1));
    for (_, piled) in loaded.all::<Probe>().filter(|(_, probe)| probe.name == "piled") {
        let body = piled.body.as_ref().unwrap();
        within(body.position(&loaded).x, -20.0, 0.151);
        assert!(body.is_resting(&loaded));
    }
}

#[test]
fn a_handler_that_is_added_after_a_save_hears_every_later_contact() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Ball<const LISTENS: bool> {
        body: Body,
        heard: u32,
    }
    impl<const LISTENS: bool> Object for Ball<LISTENS> {
        fn define(kind: &mut Kind<Self>) {
            kind.named("ball");
            if LISTENS {
                kind.on("contact", |ball, _: Contact, _| ball.heard += 1);
            }
        }

        fn spawned(&mut self, cx: &mut Context<Self>) {
            self.body.enter(cx);
        }
    }
    let mut deaf = World::builder().kind::<Space>().kind::<Ball<false>>().build().unwrap();
    deaf.spawn(Space::new().wall(upright(-1.0)).wall(upright(1.0))).unwrap();
    let body = Body::new(Disc::new(DVec2::ZERO, 0.5).velocity(DVec2::X).material(Material::ELASTIC));
    deaf.spawn(Ball::<false> { body, heard: 0 }).unwrap();
    deaf.advance_to(Time::from_secs(2)).unwrap();

    let mut world =
        World::builder().kind::<Space>().kind::<Ball<true>>().load(&deaf.save().unwrap()).unwrap();
    world.advance_to(Time::from_secs(8)).unwrap();
    assert_eq!(world.single::<Ball<true>>().unwrap().heard, 6);
}

fn kinds(threads: usize) -> WorldBuilder {
    World::builder().threads(threads).kind::<Space>().kind::<Thing>()
}

/// Small and large islands, characters, a lift, a shelf, riding zones and shots that pierce.
fn busy_table(seed: u64) -> Table {
    let mut random = Random::new(seed);
    let map = TileMap::from_fn(8, 8, |tile| tile.y > 0 || tile.x % 3 > 0).unwrap();
    let mut table =
        Table::new(Space::new().gravity(EARTH).wall(Wall::from_tiles(&map, DVec2::ZERO, DVec2::ONE)));
    let legs = [2.0 * DVec2::Y, DVec2::ZERO].map(|offset| (offset, Duration::from_millis(700)));
    table.add(Wall::segment(dvec2(6.0, 1.5), dvec2(7.5, 1.5)).patrol(legs).one_way(DVec2::Y));
    table.add(Area::polygon([dvec2(1.0, 0.0), dvec2(5.0, 0.0), dvec2(3.0, 3.0)]));
    for number in 0..48 {
        let shape =
            [Shape::disc(0.2), Shape::rect(0.4, 0.3), Shape::capsule(dvec2(0.1, 0.1), 0.15)][number % 3];
        let at =
            dvec2(0.5 + 0.5 * (number % 6) as f64 + random.draw(0.0..0.05), 1.5 + 0.5 * (number / 6) as f64);
        table.add(shape.at(at));
    }
    for x in [4.5, 5.5, 6.5] {
        let body =
            Body::new(Shape::rect(0.5, 0.9).at(dvec2(x, 3.0))).character(Character::new().step_height(0.3));
        table.add(Thing { zone: Some(Zone::new(DVec2::ZERO, 1.0).riding()), ..body.into() });
    }
    let shot = Disc::new(dvec2(7.5, 1.2), 0.05).velocity(-9.0 * DVec2::X).weightless();
    table.add(Thing { answer: Some(Answer::PassThrough), ..shot.into() });
    table.add(Disc::new(dvec2(2.0, 7.0), 0.5).sensor());
    table
}

/// Orders at random times in the first two seconds.
fn send_orders(world: &World, seed: u64) {
    let mut random = Random::new(seed);
    let bodies: Vec<_> =
        world.all::<Thing>().filter(|(_, thing)| thing.body.is_some()).map(|(id, _)| id).collect();
    for _ in 0..60 {
        let vector = dvec2(random.draw(-5.0..5.0), random.draw(-5.0..5.0));
        let character = bodies[48 + random.draw(0..3)];
        let piece = bodies[random.draw(0..48)];
        let (target, act) = match random.draw(0..10) {
            0 | 1 => (character, Act::Drive(vector)),
            2 => (character, Act::Jump(5.0)),
            3 => (character, Act::DropThrough),
            4 => (piece, Act::Despawn),
            5 => (piece, Act::SetMass(random.draw(0.1..0.4))),
            6 => (piece, Act::Pace(0.5)),
            7 => (piece, Act::Reshape(Shape::disc(0.1))),
            _ => (piece, Act::Push(vector)),
        };
        world.door().send(target, Time::from_nanos(random.draw(200_000_000..2_000_000_000)), act);
    }
}

#[test]
fn saves_at_any_microstep_seeks_replays_and_threads_change_nothing() {
    const END: Time = Time::from_secs(2);
    for seed in 0..crate::support::needs::seeds(2) {
        let folder = tempfile::tempdir().unwrap();
        let journal = folder.path().join("busy.journal");
        let mut whole = busy_table(seed).world;
        whole.advance_to(Time::from_millis(100)).unwrap();
        let start = whole.save().unwrap();
        whole.record(&start, &journal).unwrap();
        whole.keep_history(1 << 24);
        send_orders(&whole, seed);
        let mut cut = kinds(1).load(&whole.save().unwrap()).unwrap();
        whole.advance_to(Time::from_secs(1)).unwrap();
        let halfway = whole.digest();
        whole.advance_to(END).unwrap();
        whole.stop_recording().unwrap();
        let space = whole.single::<Space>().unwrap();
        assert!(space.island_samples() > 200 && space.contacts() > 300, "seed {seed}");

        let mut random = Random::new(seed);
        while cut.now() < Time::from_millis(1800) {
            cut.advance_by(Duration::from_millis(random.draw(1..100))).unwrap();
            for _ in 0..random.draw(0..9) {
                cut.step().unwrap();
            }
            let bytes = cut.save().unwrap().to_bytes().unwrap();
            cut = kinds(random.draw(1..4)).load(&Save::from_bytes(&bytes).unwrap()).unwrap();
        }
        cut.advance_to(END).unwrap();
        assert_eq!(cut.digest(), whole.digest(), "seed {seed}: reloads");

        let mut replayed = kinds(3).replay(&Journal::read(&journal).unwrap()).unwrap();
        replayed.advance_to(END).unwrap();
        assert_eq!(replayed.digest(), whole.digest(), "seed {seed}: the replay");
        whole.seek(Time::from_secs(1)).unwrap();
        assert_eq!(whole.digest(), halfway, "seed {seed}: a seek");
    }
}
