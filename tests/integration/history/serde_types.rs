//! A save that is written can be read: generated values over serde's attributes and data model.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Debug;
use std::net::IpAddr;

use desk_core::{Error, Kind, Message, Object, Random, Save, Time, World, WorldBuilder};
use serde::{Deserialize, Serialize};

use crate::support::needs::seeds;

/// A kind whose only state is a `T`. Its name is the same for every `T`, so one can load another's save.
#[derive(Clone, Serialize, Deserialize)]
struct Holder<T> {
    held: T,
}

impl<T: Message> Object for Holder<T> {
    fn define(kind: &mut Kind<Self>) {
        kind.named("holder").on("give", |holder, held: T, _| holder.held = held);
    }
}

fn builder<T: Message>() -> WorldBuilder {
    World::builder().threads(1).kind::<Holder<T>>()
}

fn world_of<T: Message>(held: T) -> World {
    let mut world = builder::<T>().build().unwrap();
    world.spawn(Holder { held }).unwrap();
    world
}

fn load<T: Message>(save: &Save) -> Result<World, Error> {
    builder::<T>().load(&Save::from_bytes(&save.to_bytes()?)?)
}

fn held<T: Message>(world: &World) -> T {
    world.single::<Holder<T>>().unwrap().held.clone()
}

/// Saves an `Old`, and loads it as a `New`.
fn convert<Old: Message, New: Message>(old: Old) -> Result<New, String> {
    let loaded = load::<New>(&world_of(old).save().unwrap());
    loaded.map(|world| held(&world)).map_err(|error| error.to_string())
}

fn refusal<T: Message>(value: T) -> String {
    world_of(value).save().unwrap_err().to_string()
}

macro_rules! plain_data {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        $item
    )*};
}

plain_data! {
    struct Unit;

    struct Newtype(i64);

    enum Variants {
        Bare,
        One(char),
        Two(f32, bool),
        Named { text: String },
    }

    struct Inner<T> {
        value: T,
    }

    struct Flattened<T> {
        first: u8,
        #[serde(flatten)]
        rest: Inner<T>,
    }

    #[serde(tag = "type")]
    enum Internal<T> {
        Empty,
        Full { value: T },
    }

    #[serde(tag = "type", content = "value")]
    enum Adjacent<T> {
        Full(T),
    }

    #[serde(untagged)]
    enum Untagged<T> {
        Other { other: u8 },
        Full(T),
    }

    #[serde(tag = "type")]
    struct TaggedStruct<T> {
        value: T,
    }

    #[serde(rename_all = "UPPERCASE", deny_unknown_fields)]
    struct Skipping<T> {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        before: Option<u8>,
        #[serde(skip)]
        cache: u8,
        #[serde(rename = "value")]
        content: T,
    }

    /// Each way to hold a `T`.
    enum Wrapped<T> {
        Plain(T),
        Optional(Option<T>),
        Listed(Vec<T>),
        Keyed(BTreeMap<(i8, bool), T>),
        Skipping(Skipping<T>),
        TaggedStruct(TaggedStruct<T>),
        Adjacent(Adjacent<T>),
        Flattened(Flattened<T>),
        Internal(Internal<T>),
        Untagged(Untagged<T>),
    }

    /// Each part of the data model, in each wrapping, to any depth.
    enum Case {
        Unit(Wrapped<Unit>),
        Options(Wrapped<Option<Option<()>>>),
        Numbers(Wrapped<(Newtype, u64, f64)>),
        Variants(Wrapped<Variants>),
        Tables(Wrapped<(HashSet<u16>, HashMap<u16, String>)>),
        Wide(Wrapped<(i128, u128)>),
        Address(Wrapped<IpAddr>),
        Nested(Box<Wrapped<Case>>),
    }
}

struct Generator {
    random: Random,
    /// Whether some wrapping so far makes serde read through its buffer.
    is_buffered: bool,
}

impl Generator {
    fn wrap<T>(&mut self, value: T) -> Wrapped<T> {
        let choice = self.random.draw(0..10);
        self.is_buffered |= choice >= 7;
        match choice {
            0 => Wrapped::Plain(value),
            1 => Wrapped::Optional(Some(value)),
            2 => Wrapped::Listed(vec![value]),
            3 => Wrapped::Keyed(BTreeMap::from([((-3, true), value)])),
            4 => Wrapped::Skipping(Skipping {
                before: [None, Some(1)][self.random.draw(0..2)],
                cache: 0,
                content: value,
            }),
            5 => Wrapped::TaggedStruct(TaggedStruct { value }),
            6 => Wrapped::Adjacent(Adjacent::Full(value)),
            7 => Wrapped::Flattened(Flattened { first: 1, rest: Inner { value } }),
            8 => Wrapped::Internal(Internal::Full { value }),
            _ => Wrapped::Untagged(Untagged::Full(value)),
        }
    }

    fn leaf(&mut self) -> Case {
        let bits = self.random.bits();
        match self.random.draw(0..7) {
            0 => Case::Unit(self.wrap(Unit)),
            1 => Case::Options(self.wrap([None, Some(None), Some(Some(()))][bits as usize % 3])),
            2 => Case::Numbers(self.wrap((Newtype(bits as i64), bits, bits as f64 / 7.0))),
            3 => {
                let named = Variants::Named { text: "é\0".to_owned() };
                let variants = [Variants::Bare, Variants::One('ß'), Variants::Two(0.1, true), named];
                Case::Variants(self.wrap(variants[bits as usize % 4].clone()))
            }
            4 => Case::Tables(
                self.wrap(((0..40).collect(), (0..40).map(|key| (key, key.to_string())).collect())),
            ),
            5 => Case::Wide(self.wrap((i128::MIN + i128::from(bits), u128::from(bits)))),
            _ => Case::Address(self.wrap(IpAddr::from((bits as u32).to_be_bytes()))),
        }
    }
}

#[test]
fn a_generated_value_comes_back_with_its_digest_or_is_refused_with_its_path() {
    let mut refused = 0;
    for seed in 0..seeds(1500) {
        let mut generator = Generator { random: Random::new(seed), is_buffered: false };
        let mut case = generator.leaf();
        // Serde's buffer has no 128-bit numbers, and asks an address for its text form.
        let unreadable_in_buffer = match case {
            Case::Wide(_) => Some("Wide."),
            Case::Address(_) => Some("Address."),
            _ => None,
        };
        for _ in 0..generator.random.draw(0..4) {
            case = Case::Nested(Box::new(generator.wrap(case)));
        }
        let mut world = world_of(case.clone());
        if let Some(leaf) = unreadable_in_buffer.filter(|_| generator.is_buffered) {
            let error = world.save().unwrap_err().to_string();
            let is_named =
                error.contains("holder#0 cannot be saved: the field `held.") && error.contains(leaf);
            assert!(is_named && error.contains("under `flatten`"), "seed {seed}: {error}");
            refused += 1;
        } else {
            let loaded = world.save().and_then(|save| load::<Case>(&save));
            let loaded = loaded.unwrap_or_else(|error| panic!("seed {seed}, {case:?}: {error}"));
            assert_eq!((held(&loaded), loaded.digest()), (case, world.digest()), "seed {seed}");
        }
    }
    assert!(refused > 100, "only {refused} were refused");
}

#[test]
fn a_value_that_would_not_come_back_is_refused_with_its_field() {
    plain_data! {
        struct Unwritten {
            #[serde(skip_serializing)]
            gold: u8,
        }

        struct Unread {
            #[serde(skip_deserializing)]
            gold: u8,
        }

        #[serde(untagged)]
        enum Number {
            Real(f64),
            Whole(u8),
        }

        struct FlatNumber {
            #[serde(flatten)]
            gold: u8,
        }
    }

    for (error, words) in [
        (refusal(Unwritten { gold: 1 }), "the field `held` would not load: missing field `gold`"),
        (refusal(Unread { gold: 1 }), "the field `held.gold` is written but never read"),
        (
            refusal(vec![Number::Real(0.5), Number::Whole(1)]),
            "the field `held[1]` would load as another value",
        ),
        (refusal(FlatNumber { gold: 1 }), "in `held`, can only flatten structs and maps"),
    ] {
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_list_loads_up_to_the_depth_that_saving_allows() {
    plain_data! {
        struct Link {
            next: Option<Box<Link>>,
        }
    }

    let list = |length| (1..length).fold(Link { next: None }, |next, _| Link { next: Some(Box::new(next)) });
    assert_eq!(convert(list(255)), Ok(list(255)));
    for length in [256, 300] {
        let error = refusal(list(length));
        assert!(
            error.contains("`held.next.next") && error.contains("256 deep") && error.len() < 400,
            "{error}"
        );
    }
}

#[test]
fn a_message_that_would_not_load_is_refused_by_a_save_and_ends_a_journal_but_not_the_world() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let mut world = world_of(Internal::<u128>::Empty);
    let start = world.save().unwrap();
    world.record(&start, &path).unwrap();
    world.door().broadcast(Time::from_secs(1), Internal::Full { value: 7_u128 });
    let words = "the input `give` cannot be saved: the field `value` is a 128-bit number";
    assert!(world.save().unwrap_err().to_string().contains(words));
    assert!(world.advance_to(Time::from_secs(2)).unwrap_err().to_string().contains(words));
    assert_eq!(held::<Internal<u128>>(&world), Internal::Full { value: 7 });
    assert_eq!(world.advance_to(Time::from_secs(3)), Ok(()));
    let journal = desk_core::Journal::read(&path).unwrap();
    assert!(!journal.is_whole() && builder::<Internal<u128>>().replay(&journal).is_ok());
}

plain_data! {
    struct Gold {
        gold: u32,
    }

    struct Coins {
        #[serde(default)]
        coins: u32,
    }

    struct AliasedCoins {
        #[serde(default, alias = "gold")]
        coins: u32,
    }

    struct KeptGold {
        #[serde(default, skip_serializing)]
        gold: u32,
    }

    struct Flat<T> {
        name: String,
        #[serde(flatten)]
        purse: T,
    }

    #[serde(tag = "type")]
    enum Tagged<A, B> {
        First(A),
        Second(B),
    }
}

/// Renames `gold` to `coins` inside the wrapping that `wrap` makes.
macro_rules! check_renaming {
    ($wrapper:ty, $wrap:expr, $path:literal) => {
        for gold in [730, 0] {
            type W<T> = $wrapper;
            let error = convert::<W<Gold>, W<Coins>>($wrap(Gold { gold })).unwrap_err();
            assert!(
                error.contains(concat!("it has a field `", $path, "` that this game does not")),
                "{error}"
            );
            assert_eq!(convert($wrap(Gold { gold })), Ok($wrap(AliasedCoins { coins: gold })));
            assert_eq!(convert($wrap(Gold { gold })), Ok($wrap(KeptGold { gold })));
        }
    };
}

#[test]
fn a_field_with_no_place_is_an_error_under_flatten_and_every_tag_unless_it_has_an_alias() {
    fn flat<T>(purse: T) -> Flat<T> {
        Flat { name: "Tom".to_owned(), purse }
    }
    fn deep<T>(value: T) -> Flat<Inner<Vec<T>>> {
        flat(Inner { value: vec![value] })
    }

    check_renaming!(Flat<T>, flat, "held.gold");
    check_renaming!(Flat<Inner<Vec<T>>>, deep, "held.value[0].gold");
    check_renaming!(Tagged<T, ()>, Tagged::<_, ()>::First, "held.gold");
    check_renaming!(Adjacent<T>, Adjacent::Full, "held.value.gold");
    check_renaming!(Untagged<T>, Untagged::Full, "held.gold");
}

#[test]
fn one_dropped_field_is_found_among_thousands_that_have_an_alias() {
    let mut purses = vec![Tagged::First(Gold { gold: 1 }); 3000];
    type New = Vec<Tagged<AliasedCoins, Coins>>;
    assert_eq!(convert::<_, New>(purses.clone()).unwrap()[2999], Tagged::First(AliasedCoins { coins: 1 }));
    purses.push(Tagged::Second(Gold { gold: 730 }));
    assert!(convert::<_, New>(purses).unwrap_err().contains("`held[3000].gold`"));
}

#[test]
fn a_unit_struct_may_gain_fields_that_have_defaults() {
    assert_eq!(convert(Unit), Ok(Coins { coins: 0 }));
}

#[test]
fn a_name_from_a_file_is_cut_short_and_escaped() {
    let name = format!("\u{1b}[2J\u{202e}{}\n", "x".repeat(3 << 20));
    let errors = [
        convert::<_, Coins>(BTreeMap::from([(name.clone(), 1)])).unwrap_err(),
        convert::<_, Flat<Coins>>(BTreeMap::from(
            [("name".to_owned(), ""), (name.clone(), "")].map(|(key, text)| (key, text.to_owned())),
        ))
        .unwrap_err(),
        convert::<_, Variants>(name.clone()).unwrap_err(),
        convert::<_, u8>(name).unwrap_err(),
    ];
    for error in errors {
        assert!(error.len() < 600 && error.contains("\\u{1b}[2J"), "{}", &error[..error.len().min(600)]);
        assert!(!error.contains(['\u{1b}', '\u{202e}', '\n']));
    }
}
