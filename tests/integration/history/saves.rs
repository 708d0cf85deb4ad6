//! Saves: at any cut, across patches, and from bad files.

use std::path::Path;

use desk_game::prelude::*;
use desk_game::{Journal, Random, Save, WorldBuilder, WorldError};
use desk_tests::random_game::{Scene, play, with_actors};

fn reloaded(world: &mut World, builder: WorldBuilder) -> Result<World, WorldError> {
    builder.load(&Save::from_bytes(&world.save()?.to_bytes()?)?)
}

#[test]
fn rule_10_saving_loading_and_going_on_equals_never_having_stopped() {
    for seed in 0..150 {
        let (scene, mut random) = (Scene::random(seed), Random::new(seed));
        let (expected, whole) = play(&scene, World::builder().threads(1), World::advance_to).unwrap();
        let (cut, world) = play(&scene, World::builder().threads(1), |world, end| {
            loop {
                // Cuts fall between the rounds of one instant too.
                match random.draw(0..40) {
                    0 | 1 => *world = reloaded(world, with_actors(World::builder().threads(1)))?,
                    2 => {
                        let snapshot = world.snapshot();
                        let mut fork = world.fork();
                        assert_eq!(fork.digest(), world.digest(), "seed {seed}");
                        fork.advance_to(end)?;
                        world.restore(&snapshot)?;
                    }
                    _ if world.next_deadline().is_some_and(|next| next <= end) => _ = world.step()?,
                    _ => return world.advance_to(end),
                }
            }
        })
        .unwrap();
        assert_eq!((world.digest(), cut.counts), (whole.digest(), expected.counts), "seed {seed}");
    }
}

#[test]
fn rolling_back_from_other_futures_equals_never_having_left() {
    for seed in 0..crate::support::needs::seeds(200) {
        let (scene, mut random) = (Scene::random(seed), Random::new(seed));
        // The fork leaves out the inputs that have yet to land.
        let mut world = play(&scene, World::builder().threads(1), World::advance_to).unwrap().1.fork();
        let mut kept = Vec::new();
        for _ in 0..25 {
            // A load is the plain twin, since it keeps nothing of the world before.
            kept.push((
                world.snapshot(),
                reloaded(&mut world, with_actors(World::builder().threads(1))).unwrap(),
            ));
            let at = random.draw(0..kept.len()).max(random.draw(0..kept.len()));
            world.restore(&kept[at].0).unwrap();
            let (mut twin, word) = (kept[at].1.fork(), random.bits());
            for world in [&mut world, &mut twin] {
                world.door().broadcast(world.now(), word);
                (0..word % 40).for_each(|_| _ = world.step().unwrap());
                world.advance_to(world.now() + Duration::from_nanos(1)).unwrap();
            }
            assert_eq!(
                (world.digest(), world.next_deadline()),
                (twin.digest(), twin.next_deadline()),
                "seed {seed}"
            );
            if random.draw(Chance(0.7)) {
                kept.remove(random.draw(0..kept.len()));
            }
        }
    }
}

/// Defines a version of a small game. A hen lays on a repeating timer, and is sampled.
macro_rules! version {
    ($module:ident, { $($field:tt)* }, |$kind:ident| $naming:expr) => {
        mod $module {
            use super::*;

            #[derive(Clone, Default, Serialize, Deserialize)]
            pub struct Hen {
                pub laid: Vec<(Time, u8)>,
                $($field)*
            }

            impl Hen {
                fn lay(&mut self, size: u8, cx: &mut Context<Self>) {
                    self.laid.push((cx.now(), size + cx.random(0..3)));
                }
            }

            impl Object for Hen {
                fn define($kind: &mut Kind<Self>) {
                    $naming.on_sample(|_, _, _| {}).rate(Rate::hz(7));
                }

                fn spawned(&mut self, cx: &mut Context<Self>) {
                    cx.every(Duration::from_millis(300), 5_u8);
                    cx.send_after(cx.id(), Duration::from_millis(1250), 9_u8);
                    cx.join(Group::named("flock"));
                }
            }
        }
    };
}

version!(first, { pub age: u32 }, |kind| kind.named("hen").on("lay", Self::lay));
version!(patched, { #[serde(default)] pub name: String, #[serde(alias = "age")] pub years: u32 }, |kind| kind
    .named("chicken")
    .alias("hen")
    .on("feed", |_, (): (), _| {})
    .on("lay an egg", Self::lay)
    .handler_alias("lay", "lay an egg"));
version!(renamed_field, { #[serde(default)] pub years: u32 }, |kind| kind.named("hen").on("lay", Self::lay));
version!(new_field, { pub age: u32, pub name: String }, |kind| kind.named("hen").on("lay", Self::lay));
version!(renamed_kind, { pub age: u32 }, |kind| kind.named("chicken").on("lay", Self::lay));
version!(renamed_handler, { pub age: u32 }, |kind| kind.named("hen").on("lay an egg", Self::lay));

#[derive(Clone, Serialize, Deserialize)]
struct Bystander<const N: usize>;

impl<const N: usize> Object for Bystander<N> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(["fox", "farmer"][N]);
    }
}

fn farm() -> WorldBuilder {
    World::builder().seed(11).kind::<Bystander<0>>().kind::<first::Hen>()
}

/// One second into the game, with an input on its way.
fn first_version(journal: Option<&Path>) -> World {
    let mut world = farm().build().unwrap();
    let hen = world.spawn(first::Hen { age: 3, ..Default::default() }).unwrap();
    let start = world.save().unwrap();
    journal.inspect(|path| world.record(&start, path).unwrap());
    [400, 1100].into_iter().for_each(|millis| world.door().send(hen, Time::from_millis(millis), 20_u8));
    world.advance_to(Time::from_millis(500)).unwrap();
    world.spawn(first::Hen::default()).unwrap();
    world.advance_to(Time::from_secs(1)).unwrap();
    world.stop_recording().unwrap();
    world
}

fn eggs(mut world: World) -> Vec<Vec<(Time, u8)>> {
    world.advance_to(Time::from_secs(2)).unwrap();
    let old = world.all::<first::Hen>().map(|(_, hen)| hen.laid.clone());
    old.chain(world.all::<patched::Hen>().map(|(_, hen)| hen.laid.clone())).collect()
}

#[test]
fn a_save_outlives_new_removed_reordered_and_renamed_definitions() {
    let builder = World::builder().kind::<patched::Hen>().kind::<Bystander<1>>();
    let mut world = reloaded(&mut first_version(None), builder.clone()).unwrap();
    let world = reloaded(&mut world, builder).unwrap();
    assert_eq!(world.all::<patched::Hen>().map(|(_, hen)| (hen.years, &*hen.name)).next(), Some((3, "")));
    assert_eq!(eggs(world), eggs(first_version(None)));
}

#[test]
fn what_cannot_be_mapped_is_named_with_its_fix() {
    let builder = World::builder;
    for (builder, words) in [
        (builder().kind::<renamed_field::Hen>(), "hen#0 cannot be loaded: it has a field `age`"),
        (builder().kind::<new_field::Hen>(), "missing field `name`; if it is new, add `#[serde(default)]`"),
        (builder().kind::<renamed_kind::Hen>(), "kind `hen`, which this game does not have"),
        (builder().kind::<renamed_handler::Hen>(), "`lay`, which kind `hen` does not handle"),
    ] {
        let error = reloaded(&mut first_version(None), builder).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

/// They are never remade: a later format adds files of its own beside them.
#[test]
fn the_files_of_format_1_open_whole() {
    let [save, journal] = ["farm-1.save", "farm-1.journal"]
        .map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name));
    assert_eq!(eggs(farm().load(&Save::read(save).unwrap()).unwrap()), eggs(first_version(None)));
    let journal = Journal::read(journal).unwrap();
    let mut world = farm().seed(0).replay(&journal).unwrap();
    world.advance_to(journal.end()).unwrap();
    assert_eq!((world.digest(), journal.is_whole()), (first_version(None).digest(), true));
}

#[test]
fn a_cut_damaged_foreign_oversized_or_newer_file_is_refused() {
    let (folder, whole) =
        (tempfile::tempdir().unwrap(), first_version(None).save().unwrap().to_bytes().unwrap());
    let path = folder.path().join("bad.save");
    let refusal = |bytes: &[u8], length: usize| {
        std::fs::write(&path, bytes).unwrap();
        std::fs::File::options().write(true).open(&path).unwrap().set_len(length as u64).unwrap();
        Save::read(&path).unwrap_err().to_string()
    };
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 2], &whole[at + 1..]].concat();
    for (error, words) in [
        (refusal(&whole, 0), "cut short"),
        (refusal(&whole, whole.len() - 1), "cut short"),
        (refusal(&whole, whole.len() + 1), "damaged"),
        (refusal(&changed(99), whole.len()), "checksum"),
        (refusal(b"DESKSAVE\x03\0\0\0", 12), "format 3"),
        (refusal(b"GIF89a", 6), "not a DESK save"),
        (refusal(b"DESKJRNL", 99), "a journal, not a save"),
        (refusal(&whole, 5 << 30), "4 GiB"),
    ] {
        assert!(error.contains("bad.save: ") && error.contains(words), "{error}");
    }
    assert!(
        (0..whole.len())
            .all(|at| Save::from_bytes(&changed(at)).is_err() && Save::from_bytes(&whole[..at]).is_err())
    );
}

/// The payloads of a file's frames, uncompressed. Each starts with its flags.
fn payloads(file: &[u8]) -> Vec<Vec<u8>> {
    let mut payloads = Vec::new();
    let mut rest = &file[12..];
    while let Some((header, after)) = rest.split_first_chunk::<12>() {
        let length = u32::from_le_bytes(header[..4].try_into().unwrap());
        let (payload, later) = after.split_at(length as usize);
        let flags = payload[0];
        let data = &payload[1..];
        let data =
            if flags & 1 == 0 { data.to_vec() } else { lz4_flex::decompress_size_prepended(data).unwrap() };
        payloads.push([&[flags & !1], &data[..]].concat());
        rest = later;
    }
    payloads
}

/// Changes a byte or two inside the frames, and puts the checksums right again.
fn mutated(file: &[u8], random: &mut Random) -> Vec<u8> {
    let mut payloads = payloads(file);
    for _ in 0..random.draw(1..3) {
        let frame = random.draw(0..payloads.len());
        let payload = &mut payloads[frame];
        // Small numbers matter most, and names least.
        let places = std::iter::repeat_with(|| random.draw(0..payload.len())).take(9);
        let place = places.min_by_key(|&place| payload[place].is_ascii_lowercase()).unwrap();
        payload[place] = [0, 1, 2, 0x7f, 0xff, payload[place] ^ 1, random.draw(0..=255)][random.draw(0..7)];
    }
    let mut bytes = file[..12].to_vec();
    for payload in payloads {
        let length = (payload.len() as u32).to_le_bytes();
        bytes.extend(length);
        bytes.extend(crc32fast::hash(&length).to_le_bytes());
        bytes.extend(crc32fast::hash(&payload).to_le_bytes());
        bytes.extend(payload);
    }
    bytes
}

#[test]
fn no_content_makes_either_reader_or_the_world_after_it_panic() {
    let (folder, mut random, mut opened) = (tempfile::tempdir().unwrap(), Random::new(1), [0; 2]);
    first_version(Some(&folder.path().join("journal")));
    let journal = std::fs::read(folder.path().join("journal")).unwrap();
    let go_on = |mut world: World| {
        let failure = (0..40).find_map(|_| world.step().err());
        assert!(failure.is_none_or(|error| !error.to_string().contains("desk-core")));
        (world.digest(), world.save().is_ok())
    };
    for seed in 0..std::env::var("DESK_SEEDS").map_or(60, |seeds| seeds.parse().unwrap()) {
        let save = play(&Scene::random(seed), World::builder().threads(1), World::advance_to)
            .unwrap()
            .1
            .save()
            .unwrap()
            .to_bytes()
            .unwrap();
        for _ in 0..50 {
            let world = Save::from_bytes(&mutated(&save, &mut random))
                .and_then(|save| with_actors(World::builder().threads(1)).load(&save));
            opened[0] += usize::from(world.map(go_on).is_ok());
            let world = Journal::from_bytes(&mutated(&journal, &mut random))
                .and_then(|journal| farm().replay(&journal));
            opened[1] += usize::from(world.map(go_on).is_ok());
        }
    }
    assert!(opened.iter().all(|&count| count > 300), "{opened:?}");
}

#[test]
#[cfg(unix)]
fn a_full_disk_leaves_the_previous_save_whole() {
    let folder = tempfile::tempdir().unwrap();
    let save = |blocks: &str, seconds: u32| {
        let script = format!(
            "trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" --headless --seconds {seconds} --save game.save"
        );
        std::process::Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_play")])
            .current_dir(&folder)
            .output()
            .unwrap()
    };
    assert!(save("unlimited", 1).status.success());
    let failed = save("2", 2);
    assert!(!failed.status.success() && String::from_utf8_lossy(&failed.stderr).contains("game.save: "));
    assert_eq!(Save::read(folder.path().join("game.save")).unwrap().time(), Time::from_secs(1));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}
