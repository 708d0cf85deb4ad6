//! Kinds that change between a save or a journal and its loading: names, versions and tuning.

use std::time::Duration;

use desk_core::{Context, Fault, Id, Journal, Kind, Object, Rebuilt, Save, Time, World, WorldBuilder};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Tape;

/// A part whose meaning is a level, and whose tuning is a step that grows as it is used.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Pump<const VERSION: u32, const TUNING: u32> {
    level: u64,
    rebuilt_at: Option<Time>,
    #[serde(skip)]
    step: u64,
}

const REBUILT_STEP: u64 = 1000;

/// The first version kept its tuning among its meaning.
#[derive(Clone, Default, Serialize, Deserialize)]
struct FirstPump {
    litres: u32,
    step: (u8, String),
}

#[derive(Serialize, Deserialize)]
struct OldPump {
    litres: u32,
    #[serde(skip_serializing, rename = "step")]
    _step: IgnoredAny,
}

impl Object for FirstPump {
    fn define(kind: &mut Kind<Self>) {
        kind.named("pump").on("stroke", |pump, (): (), _| pump.litres += 1);
    }
}

impl<const VERSION: u32, const TUNING: u32> Object for Pump<VERSION, TUNING> {
    fn define(kind: &mut Kind<Self>) {
        kind.named("pump").version(VERSION);
        kind.migrate(1, |old: OldPump| match old.litres {
            ..100 => Ok(Self { level: old.litres.into(), ..Self::default() }),
            _ => Err("it has overflowed".to_owned()),
        });
        let set_step = |pump: &mut Self, step| {
            pump.step = step;
            Ok(())
        };
        kind.tuning(TUNING, |pump| pump.step, set_step);
        kind.on_load(|pump, loaded| {
            if loaded.is_rebuilt() {
                pump.step = REBUILT_STEP;
            }
        });
        kind.on("rebuilt", |pump, Rebuilt, cx| pump.rebuilt_at = Some(cx.now()));
        kind.on("stroke", |pump, (): (), _| {
            pump.step += 1;
            pump.level += pump.step;
        });
    }
}

fn builder<T: Object>() -> WorldBuilder {
    World::builder().threads(1).kind::<T>()
}

/// Records a `T` that is spawned from outside and gets three strokes. Returns its journal and its last save.
fn run<T: Object>(object: T) -> (Journal, Save) {
    let mut world = builder::<T>().build().unwrap();
    let tape = Tape::start(&mut world);
    world.spawn(object).unwrap();
    for second in 1..=3 {
        world.door().broadcast(Time::from_secs(second), ());
    }
    world.advance_to(Time::from_secs(3)).unwrap();
    let journal = tape.stop(&mut world);
    (journal, Save::from_bytes(&world.save().unwrap().to_bytes().unwrap()).unwrap())
}

/// Loads `save`, and gives the pump one more stroke.
fn go_on<T: Object>(save: &Save) -> T {
    let mut world = builder::<T>().load(save).unwrap();
    world.door().broadcast(Time::from_secs(4), ());
    world.advance_to(Time::from_secs(4)).unwrap();
    world.single::<T>().unwrap().clone()
}

#[test]
fn tuning_of_the_same_version_loads_and_counts_in_the_digest() {
    let (journal, save) = run(Pump::<2, 1> { step: 10, ..Pump::default() });
    let pump: Pump<2, 1> = go_on(&save);
    assert_eq!((pump.level, pump.rebuilt_at), (11 + 12 + 13 + 14, None));

    let mut replay = builder::<Pump<2, 1>>().replay(&journal).unwrap();
    replay.keep_history(1 << 20);
    replay.advance_to(journal.end()).and_then(|()| replay.check_determinism()).unwrap();
    assert_eq!(replay.take_warning(), None);

    let digest = |step| {
        let mut world = builder::<Pump<2, 1>>().build().unwrap();
        world.spawn(Pump::<2, 1> { step, ..Pump::default() }).unwrap();
        world.digest()
    };
    assert_ne!(digest(1), digest(2));
}

#[test]
fn tuning_of_an_unknown_version_is_rebuilt_from_the_meaning() {
    let just_after_the_save = Some(Time::from_secs(3) + Duration::from_nanos(1));
    let pump: Pump<2, 2> = go_on(&run(Pump::<2, 1>::default()).1);
    assert_eq!((pump.level, pump.rebuilt_at), (1 + 2 + 3 + REBUILT_STEP + 1, just_after_the_save));
    let pump: Pump<2, 1> = go_on(&run(Pump::<2, 2>::default()).1);
    assert_eq!(pump.step, REBUILT_STEP + 1);
}

#[test]
fn an_older_version_migrates_and_any_other_is_named() {
    let pump: Pump<2, 1> = go_on(&run(FirstPump::default()).1);
    assert_eq!(pump.level, 3 + REBUILT_STEP + 1);
    assert!(pump.rebuilt_at.is_some());

    let refusal = |builder: WorldBuilder, save| builder.load(&save).unwrap_err().to_string();
    let overflowed = run(FirstPump { litres: 99, ..FirstPump::default() }).1;
    for (error, words) in [
        (refusal(builder::<Pump<2, 1>>(), overflowed), "pump#0 cannot be loaded: it has overflowed"),
        (refusal(builder::<Pump<3, 1>>(), run(Pump::<2, 1>::default()).1), "add `kind.migrate(2, ..)`"),
        (refusal(builder::<Pump<2, 1>>(), run(Pump::<3, 1>::default()).1), "use a newer game"),
    ] {
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_journal_of_another_version_plays_all_its_inputs_and_says_once_that_it_is_unchecked() {
    for journal in [run(FirstPump::default()).0, run(Pump::<2, 1>::default()).0] {
        let mut replay = builder::<Pump<2, 2>>().replay(&journal).unwrap();
        replay.advance_to(journal.end()).unwrap();
        assert_eq!(replay.single::<Pump<2, 2>>().unwrap().step, REBUILT_STEP + 3);
        assert!(replay.take_warning().unwrap().contains("another version of kind `pump`"));
        assert_eq!(replay.take_warning(), None);
    }
}

/// Rolls a die on a repeating timer, and breeds.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Rabbit<const RELEASE: usize> {
    rolls: u64,
    owner: Option<Id>,
    #[serde(skip)]
    is_owner_listening: bool,
}

const RENAMED: usize = 1;
const LOADED_DIE: usize = 2;

impl<const RELEASE: usize> Object for Rabbit<RELEASE> {
    fn define(kind: &mut Kind<Self>) {
        let roll = |rabbit: &mut Self, (): (), cx: &mut Context<Self>| {
            rabbit.rolls += cx.random(0..1000) + u64::from(RELEASE == LOADED_DIE);
            if cx.population::<Self>() < 6 {
                cx.spawn(Self { owner: Some(cx.id()), ..Self::default() });
            }
        };
        if RELEASE == RENAMED {
            kind.named("hare").alias("rabbit").on("throw", roll).handler_alias("roll", "throw");
            kind.on("squeak", |_, _: char, _| {});
        } else {
            kind.named("rabbit").on("roll", roll);
        }
        kind.on_load(|rabbit, loaded| {
            rabbit.is_owner_listening = rabbit.owner.is_some_and(|owner| loaded.handles::<char>(owner));
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.every(Duration::from_millis(400), ());
    }
}

#[test]
fn a_journal_plays_after_its_kind_and_handler_are_renamed_even_across_a_save() {
    let (journal, save) = run(Rabbit::<0>::default());
    let expected = builder::<Rabbit<0>>().load(&save).unwrap().digest();
    let mut replay = builder::<Rabbit<RENAMED>>().replay(&journal).unwrap();
    replay.keep_history(1 << 20);
    replay.advance_to(journal.end()).unwrap();
    assert_eq!((replay.digest(), replay.take_warning()), (expected, None));
    // The check saves under the new names and loads again, while rabbits are still being born.
    replay.check_determinism().unwrap();
}

#[test]
fn a_changed_game_of_the_same_version_still_diverges() {
    let (journal, _) = run(Rabbit::<0>::default());
    let mut replay = builder::<Rabbit<LOADED_DIE>>().replay(&journal).unwrap();
    assert!(matches!(replay.advance_to(journal.end()).unwrap_err().fault(), Fault::Diverged { .. }));
}

#[test]
fn a_loaded_object_learns_what_the_loading_program_handles() {
    let (_, save) = run(Rabbit::<0>::default());
    let same = builder::<Rabbit<0>>().load(&save).unwrap();
    assert!(same.all::<Rabbit<0>>().all(|(_, rabbit)| !rabbit.is_owner_listening));
    let later = builder::<Rabbit<RENAMED>>().load(&save).unwrap();
    assert!(later.all::<Rabbit<RENAMED>>().skip(1).all(|(_, rabbit)| rabbit.is_owner_listening));
    assert!(later.population::<Rabbit<RENAMED>>() >= 6);
}
