//! What cannot be sharded, ranks that disagree, and failures on one rank.

use std::fmt::Debug;

use desk_core::ranks::Ranks;
use desk_core::stats::{ResetMeasures, Resource};
use desk_core::{Context, Error, Fault, Id, Journal, Kind, Object, Time, World, WorldBuilder};
use serde::{Deserialize, Serialize};

use crate::colony::{self, ANTS, Ant, LINK, Nest, Quirk};
use crate::equality::{plain, scattered, sharded};
use crate::launch::on_ranks;

const END: Time = Time::from_millis(200);

#[track_caller]
fn assert_says<T: Debug>(outcome: Result<T, Error>, words: &str) {
    let text = outcome.unwrap_err().to_string();
    assert!(text.contains(words), "{text}");
}

const NO_LOOKAHEAD: u8 = 0;
const READS_ANTS: u8 = 1;
const READS_ITSELF: u8 = 2;
const SPAWNS: u8 = 3;
const READS_IN_HOOK: u8 = 4;
const SPAWNS_IN_HOOK: u8 = 5;
const CHANGES_SCENE: u8 = 6;
const BROADCASTS: u8 = 7;

#[derive(Clone, Serialize, Deserialize)]
struct Flawed<const FLAW: u8>(Id);

impl<const FLAW: u8> Object for Flawed<FLAW> {
    fn define(kind: &mut Kind<Self>) {
        kind.named("flawed");
        match FLAW {
            NO_LOOKAHEAD => kind.on("word", |_, _: u8, _| {}),
            READS_ANTS => kind.lookahead(LINK).reads::<Ant>().on("word", |_, _: u8, _| {}),
            READS_ITSELF => kind.lookahead(LINK).reads::<Self>().on("word", |_, _: u8, _| {}),
            SPAWNS => kind.parallel().spawns::<Ant>(),
            _ => kind,
        };
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        match FLAW {
            READS_IN_HOOK => _ = cx.get::<Ant>(self.0),
            CHANGES_SCENE => _ = cx.go_to(Self(self.0)),
            BROADCASTS => cx.broadcast(ResetMeasures),
            _ => _ = cx.spawn(Ant::new(0, Quirk::None)),
        }
    }
}

#[test]
fn what_cannot_be_sharded_is_refused_when_the_world_is_built() {
    on_ranks(&[2], |ranks, _| {
        let builder = || colony::kinds(sharded(ranks, 1));
        let no_lookahead = "kind `flawed` cannot be sharded: it has handlers but no look-ahead";
        assert_says(builder().kind::<Flawed<NO_LOOKAHEAD>>().build(), no_lookahead);
        assert_says(
            builder().kind::<Flawed<READS_ANTS>>().build(),
            "it reads `Ant`, whose objects may be on other",
        );
        assert_says(builder().kind::<Flawed<READS_ITSELF>>().build(), "it reads `flawed`");
        assert_says(builder().kind::<Flawed<SPAWNS>>().build(), "it spawns objects");
        assert_says(builder().kind::<Resource>().build(), "`resource` cannot be sharded");
        assert_says(builder().place::<Nest>(scattered).build(), "every rank has a copy");
        assert_says(builder().place::<Flawed<SPAWNS>>(scattered).build(), "is not a kind of this world");
        let misplaced = colony::build(sharded(ranks, 1).place::<Ant>(|number, _| number / 20), Quirk::None);
        assert_says(misplaced, "puts Ant#40 on rank 2; give a rank below 2");
        assert_says(
            colony::build(sharded(ranks, 1).max_objects(ANTS - 1), Quirk::None),
            "raise `max_objects`",
        );
    });
}

#[test]
fn a_copied_kind_that_reaches_for_a_divided_one_is_stopped() {
    fn run<const FLAW: u8>(ranks: &Ranks) -> Result<(), Error> {
        let mut world = colony::build(sharded(ranks, 1).kind::<Flawed<FLAW>>(), Quirk::None)?;
        let ant = world.single::<Nest>().unwrap().ants.get(0).unwrap();
        world.spawn(Flawed::<FLAW>(ant))?;
        world.advance_to(END)
    }
    on_ranks(&[2], |ranks, _| {
        assert_says(run::<READS_IN_HOOK>(ranks), "flawed#0 at 0 s, handling `spawned`: it reads a `Ant`");
        assert_says(run::<SPAWNS_IN_HOOK>(ranks), "it spawns a `Ant` in a sharded world");
        assert_says(run::<CHANGES_SCENE>(ranks), "changes of scene from outside the world");
        assert_says(run::<BROADCASTS>(ranks), "broadcast through the door");
    });
}

#[test]
fn what_needs_the_whole_world_in_one_place_is_refused() {
    on_ranks(&[2], |ranks, folder| {
        let build = || colony::build(sharded(ranks, 1), Quirk::None).unwrap();
        assert_says(build().save(), "write a file with `checkpoint`");

        let journal = folder.join(format!("journal-{}", ranks.rank()));
        let mut whole = colony::build(plain(), Quirk::None).unwrap();
        let start = whole.save().unwrap();
        assert_says(build().record(&start, &journal), "cannot be saved or recorded");
        whole.record(&start, &journal).unwrap();
        assert_says(colony::kinds(sharded(ranks, 1)).replay(&Journal::read(journal).unwrap()), "cannot play");

        let keepers: [fn(&mut World); 3] = [
            |world| world.keep_history(1 << 20),
            |world| world.keep_causes(10),
            |world| world.keep_steps(true),
        ];
        for keep in keepers {
            let mut world = build();
            ranks.is_first().then(|| keep(&mut world));
            assert_says(world.advance_to(END), "cannot keep its history, causes");
        }
    });
}

#[test]
fn a_mistake_or_panic_in_a_handler_gives_every_rank_the_error_and_effects_of_one_process() {
    on_ranks(&[2, 5], |ranks, _| {
        for quirk in [Quirk::Panics, Quirk::SendsEarly, Quirk::Spins] {
            let run = |builder: WorldBuilder, is_stepped: bool| {
                let mut world = colony::build(builder, quirk).unwrap();
                let error = if is_stepped {
                    std::iter::repeat_with(|| world.step()).find_map(Result::err).unwrap()
                } else {
                    world.advance_to(END).unwrap_err()
                };
                assert_eq!(world.advance_to(END).as_ref(), Err(&error));
                (error, world.now(), colony::take_effects(&mut world))
            };
            let expected = run(plain(), true);
            assert!(expected.0.object().is_some() && expected.2.len() > ANTS, "{quirk:?}");
            assert_eq!(run(sharded(ranks, 2), false), expected, "{quirk:?} in a window");
            assert_eq!(
                run(sharded(ranks, 1).place::<Ant>(scattered), true),
                expected,
                "{quirk:?} in a round"
            );
        }
    });
}

#[test]
fn an_effect_or_message_that_cannot_cross_is_the_same_error_on_every_rank() {
    on_ranks(&[2], |ranks, _| {
        let cases =
            [(Quirk::EmitsStranger, "`.effect::<E>()`"), (Quirk::SendsUnsendable, "`unsendable` from Ant#")];
        for (quirk, words) in cases {
            let error = colony::build(sharded(ranks, 1), quirk).unwrap().advance_to(END).unwrap_err();
            let texts = ranks.gather(&error.to_string()).unwrap();
            assert!(texts[0] == texts[1] && texts[0].contains(words), "{texts:?}");
        }
    });
}

#[test]
fn too_many_pending_events_on_one_rank_stop_all() {
    on_ranks(&[2], |ranks, _| {
        let limit = if ranks.is_first() { 1 << 20 } else { 300 };
        let error = colony::build(sharded(ranks, 1).max_pending(limit), Quirk::None).unwrap().advance_to(END);
        assert!(matches!(error.unwrap_err().fault(), Fault::LimitReached { limit: 300, .. }));
    });
}

#[test]
fn ranks_with_different_seeds_kinds_objects_inputs_or_times_are_refused() {
    on_ranks(&[3], |ranks, _| {
        let is_odd = ranks.rank() == 2;
        let builder = || sharded(ranks, 1);
        let build = |builder| colony::build(builder, Quirk::None);
        let odd_one = |change: fn(WorldBuilder) -> WorldBuilder| {
            build(if is_odd { change(builder()) } else { builder() })
        };
        assert_says(odd_one(|builder| builder.seed(7)), "rank 0 has the seed 0 and rank 2 has 7");
        assert_says(
            odd_one(WorldBuilder::kind::<Flawed<READS_IN_HOOK>>),
            "ranks 0 and 2 have different kinds",
        );
        assert_says(odd_one(|builder| builder.strict(true)), "different starts, warm-ups or limits");
        assert_says(
            odd_one(|builder| builder.place::<Ant>(scattered)).unwrap().step(),
            "place them differently",
        );

        let advance_after = |change: fn(&mut World)| {
            let mut world = build(builder()).unwrap();
            is_odd.then(|| change(&mut world));
            world.advance_to(END)
        };
        assert_says(advance_after(|world| _ = world.spawn(Ant::new(0, Quirk::None))), "different objects");
        let own_ant = || Ant::new(usize::from(is_odd), Quirk::None);
        for is_batch in [false, true] {
            let mut world = build(builder()).unwrap();
            if is_batch {
                world.spawn_all([own_ant(), own_ant()]).unwrap();
            } else {
                world.spawn(own_ant()).unwrap();
            }
            assert_says(world.advance_to(END), "different objects");
        }
        assert_says(advance_after(|world| _ = world.reseed(1)), "give all the same seed");
        let extra_input = |world: &mut World| world.door().broadcast(Time::from_millis(12), 'y');
        assert_says(advance_after(extra_input), "ranks 0 and 2 have different inputs at 0.012 s");
        let time = if is_odd { Time::from_secs(1) } else { END };
        assert_says(build(builder()).unwrap().advance_to(time), "rank 0 goes to 0.2 s and rank 2 to 1 s");

        let mut world = colony::kinds(builder()).build().unwrap();
        let ants =
            [1, 2].map(|count| world.spawn_each(count, |number| Ant::new(number, Quirk::None)).unwrap());
        world.spawn(Nest { ants: ants[usize::from(is_odd)] }).unwrap();
        assert_says(world.advance_to(END), "different objects");
    });
}

#[test]
fn ranks_that_make_different_calls_all_fail_and_none_waits() {
    on_ranks(&[3], |ranks, folder| {
        let mut world = colony::build(sharded(ranks, 1), Quirk::None).unwrap();
        let outcome =
            if ranks.is_first() { world.checkpoint(folder.join("file")) } else { world.advance_to(END) };
        let words = "rank 0 is writing a checkpoint while rank 1 is advancing a world";
        assert_says(outcome, words);
        assert_says(ranks.gather(&1), words);
    });
}

#[test]
fn a_rank_that_ends_early_is_an_error_on_the_others() {
    on_ranks(&[3], |ranks, _| {
        let mut world = colony::build(sharded(ranks, 1), Quirk::None).unwrap();
        if ranks.rank() != 1 {
            assert_says(world.advance_to(END), "rank 1 has ended");
        }
    });
}

#[test]
fn an_error_of_the_program_on_one_rank_becomes_the_error_of_all() {
    on_ranks(&[3], |ranks, _| {
        assert_eq!(ranks.agree(Ok::<_, Error>(ranks.rank())), Ok(ranks.rank()));
        let program = || -> Result<(), Box<dyn std::error::Error>> {
            let mut world = colony::build(sharded(ranks, 1), Quirk::None)?;
            if ranks.rank() == 2 {
                return Err("rank 2 cannot read its table".into());
            }
            Ok(world.advance_to(END)?)
        };
        assert_eq!(ranks.agree(program()).unwrap_err().to_string(), "rank 2 cannot read its table");
    });
}

#[test]
#[should_panic(expected = "the first panic")]
fn simulated_ranks_pass_on_the_first_panic() {
    Ranks::simulate(3, |ranks| {
        assert!(ranks.rank() != 2, "the first panic");
        ranks.gather(&()).unwrap();
    });
}
