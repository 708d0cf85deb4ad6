//! Saves and journals as bytes: streams, compression, and files that are cut, damaged or cannot be written.

use std::fs::{self, File};
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use desk_game::prelude::*;
use desk_game::{Fault, Journal, Random, Save, WorldError};

use super::Tape;
use super::farm::{eggs, farm, first, first_version};
use super::format_1::fixture;
use crate::support::needs::seeds;

fn farm_save() -> Vec<u8> {
    first_version(None).save().unwrap().to_bytes().unwrap()
}

fn farm_journal() -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    first_version(Some(file.path()));
    fs::read(file.path()).unwrap()
}

/// Gives one byte at a time, as a slow socket may.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = buffer.len().min(1);
        self.0.read(&mut buffer[..count])
    }
}

#[test]
fn saves_and_a_journal_go_through_one_stream() {
    let mut stream = Vec::new();
    farm().build().unwrap().save().unwrap().write_to(&mut stream).unwrap();
    first_version(None).save().unwrap().write_to(&mut stream).unwrap();
    stream.extend(farm_journal());

    let mut stream = Trickle(&stream);
    assert_eq!(Save::read_from(&mut stream).unwrap().time(), Time::ZERO);
    let loaded = farm().load(&Save::read_from(&mut stream).unwrap()).unwrap();
    assert_eq!(eggs(loaded), eggs(first_version(None)));
    let journal = Journal::read_from(&mut stream).unwrap();
    assert_eq!((journal.end(), journal.is_whole()), (Time::from_secs(1), true));
}

#[test]
fn a_large_save_is_compressed_in_frames_of_a_mebibyte() {
    let mut world = farm().build().unwrap();
    let laid = (0..20_000).map(|egg| (Time::from_secs(egg % 50 + 9), 3)).collect();
    world.spawn_all(vec![first::Hen { laid, age: 1 }; 10]).unwrap();
    let file = world.save().unwrap().to_bytes().unwrap();
    let sizes: Vec<_> = payloads(&file).iter().map(|payload| payload.len() - 1).collect();
    assert!(sizes.iter().sum::<usize>() > 2 << 20 && file.len() < 100_000, "{} of {sizes:?}", file.len());
    assert_eq!(sizes.iter().max(), Some(&(1 << 20)));
    assert_eq!(farm().load(&Save::from_bytes(&file).unwrap()).unwrap().digest(), world.digest());
}

#[test]
fn a_cut_damaged_foreign_oversized_or_newer_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bad.save");
    let whole = farm_save();
    let refusal = |bytes: &[u8], length: usize| {
        fs::write(&path, bytes).unwrap();
        File::options().write(true).open(&path).unwrap().set_len(length as u64).unwrap();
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
    for at in 0..whole.len() {
        assert!(Save::from_bytes(&changed(at)).is_err(), "changed at {at}");
        assert!(Save::from_bytes(&whole[..at]).is_err(), "cut at {at}");
    }
}

#[test]
fn a_journal_whose_tail_is_zeros_reads_as_if_it_were_cut_there() {
    for whole in [farm_journal(), fs::read(fixture("farm-1.journal")).unwrap()] {
        let mut ends = Vec::new();
        for at in 0..whole.len() {
            let Ok(cut) = Journal::from_bytes(&whole[..at]) else { continue };
            // The zeros may happen to be the bytes that were lost.
            let same_zeros = whole[at..].iter().take_while(|&&byte| byte == 0).count();
            let expected = Journal::from_bytes(&whole[..at + same_zeros]).unwrap().end();
            for length in [whole.len(), whole.len() + 4096] {
                let mut bytes = whole[..at].to_vec();
                bytes.resize(length, 0);
                assert_eq!(Journal::from_bytes(&bytes).unwrap().end(), expected, "cut at {at}");
            }
            assert!(!cut.is_whole());
            ends.push(cut.end().as_nanos() / 1_000_000);
        }
        ends.dedup();
        assert_eq!(ends, [0, 400, 500, 1000]);

        assert!(Journal::from_bytes(&[&whole[..], &[0; 99]].concat()).unwrap().is_whole());
        let mut hole = whole.clone();
        hole[whole.len() - 60..whole.len() - 30].fill(0);
        assert!(Journal::from_bytes(&hole).unwrap_err().to_string().contains("damaged"));
    }
}

#[test]
fn a_journal_that_cannot_be_written_ends_and_leaves_the_world_to_be_saved() {
    let run = |capacity| {
        let mut world = farm().build().unwrap();
        let hen = world.spawn(first::Hen::default()).unwrap();
        let tape = Tape::start_with_capacity(&mut world, capacity);
        for millis in 0..100 {
            world.door().send(hen, Time::from_millis(millis), 1_u8);
        }
        let outcome = world.advance_to(Time::from_secs(1));
        (world, tape, outcome)
    };
    let (mut world, tape, outcome) = run(3000);
    assert!(matches!(outcome.unwrap_err().fault(), Fault::File { .. }));
    assert!(world.failure().is_none() && world.stop_recording().is_ok());
    let (unhindered, ..) = run(usize::MAX);
    assert_eq!(farm().load(&world.save().unwrap()).unwrap().digest(), unhindered.digest());
    let journal = Journal::from_bytes(&tape.bytes()).unwrap();
    assert!(!journal.is_whole() && journal.end() > Time::ZERO);
}

#[test]
fn a_journal_holds_an_object_that_was_spawned_between_its_save_and_its_start() {
    let mut world = farm().build().unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut start = world.save().unwrap();
    start.attach("weather", &"fine").unwrap();
    world.spawn(first::Hen::default()).unwrap();
    world.record(&start, file.path()).unwrap();
    let journal = Journal::read(file.path()).unwrap();
    assert_eq!(farm().replay(&journal).unwrap().digest(), world.digest());
    assert_eq!(journal.start().attachment("weather"), Ok(Some("fine".to_owned())));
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
    framed(&file[..12], &payloads)
}

fn framed(header: &[u8], payloads: &[Vec<u8>]) -> Vec<u8> {
    let mut bytes = header.to_vec();
    for payload in payloads {
        let length = (payload.len() as u32).to_le_bytes();
        bytes.extend(length);
        bytes.extend(crc32fast::hash(&length).to_le_bytes());
        bytes.extend(crc32fast::hash(payload).to_le_bytes());
        bytes.extend(payload);
    }
    bytes
}

#[test]
fn the_name_of_an_unknown_kind_or_handler_is_cut_short_and_escaped() {
    let file = farm_save();
    let name = format!("\u{1b}[2J{}", "x".repeat(900_000));
    let long_text = [&[0xdb], &(name.len() as u32).to_be_bytes()[..], name.as_bytes()].concat();
    for short_text in [b"\xa3hen", b"\xa3lay"] {
        let mut payloads = payloads(&file);
        for payload in &mut payloads {
            if let Some(at) = payload.windows(4).position(|text| text == short_text) {
                payload.splice(at..at + 4, long_text.iter().copied());
            }
        }
        let save = Save::from_bytes(&framed(&file[..12], &payloads)).unwrap();
        let error = farm().load(&save).unwrap_err().to_string();
        assert!(error.len() < 300 && error.contains("`\\u{1b}[2Jxxx") && !error.contains('\u{1b}'));
    }
}

/// Runs a world for a while. It gives the message of any panic, whether or not the kernel caught it.
fn panic_in(world: &mut World) -> Option<String> {
    let run = || {
        let failure = (0..40).find_map(|_| world.step().err());
        let _ = (world.digest(), world.save());
        failure.filter(|error| matches!(error.fault(), Fault::Panicked { .. })).map(|error| error.to_string())
    };
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| Some("a panic outside any handler".to_owned()))
}

/// Takes its state from a damaged file, but has no way to panic. So any panic is the kernel's.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Harmless<const PANICS: bool> {
    friend: Option<Id>,
    timer: Timer,
}

impl<const PANICS: bool> Object for Harmless<PANICS> {
    fn define(kind: &mut Kind<Self>) {
        kind.rate(Rate::hz(30)).on_sample(|_, _, _| assert!(!PANICS, "out of order"));
        kind.on("call", |me, (): (), cx| {
            let delay = Duration::from_millis(cx.random(0..40));
            match cx.random(0..9) {
                0 => me.friend = Some(cx.spawn_child(Self { friend: Some(cx.id()), ..Self::default() })),
                1 => cx.join(Group::named("club")),
                2 => cx.send_to_group(Group::named("club"), ()),
                3 => _ = cx.pause(me.timer) || cx.resume(me.timer),
                4 => cx.set_pace(cx.id(), 0.5),
                5 if me.friend.is_some() => cx.despawn(),
                _ => cx.send_after(me.friend.unwrap_or(cx.id()), delay, ()),
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.timer = cx.every(Duration::from_millis(50), ());
    }
}

fn harmless<const PANICS: bool>(seed: u64) -> Result<(World, Tape), WorldError> {
    let mut world = World::builder().threads(1).seed(seed).kind::<Harmless<PANICS>>().build()?;
    world.spawn_all(vec![Harmless::<PANICS>::default(); 3])?;
    let tape = Tape::start(&mut world);
    Ok((world, tape))
}

#[test]
fn the_check_for_panics_sees_one() {
    let (mut world, _) = harmless::<true>(0).unwrap();
    assert!(panic_in(&mut world).unwrap().contains("out of order"));
}

/// A save and a journal of a short run with every kind of entry.
fn harmless_files(seed: u64) -> Result<[Vec<u8>; 2], WorldError> {
    let (mut world, tape) = harmless::<false>(seed)?;
    let snapshot = world.snapshot();
    world.advance_to(Time::from_millis(60))?;
    world.restore(&snapshot)?;
    world.step()?;
    let last = world.spawn(Harmless::<false>::default())?;
    world.door().broadcast(Time::from_millis(10), ());
    world.door().despawn(last, Time::from_millis(20));
    world.door().broadcast(Time::from_millis(310), ());
    world.advance_to(Time::from_millis(300))?;
    world.reseed(seed + 1)?;
    world.stop_recording()?;
    Ok([world.save()?.to_bytes()?, tape.bytes()])
}

#[test]
fn no_content_makes_either_reader_or_the_kernel_after_it_panic() {
    let builder = || World::builder().threads(1).max_microsteps(100).kind::<Harmless<false>>();
    let mut opened = [0; 2];
    for seed in 0..seeds(40) {
        let mut random = Random::new(seed);
        let [save, journal] = harmless_files(seed).unwrap();
        for _ in 0..50 {
            let loaded =
                Save::from_bytes(&mutated(&save, &mut random)).and_then(|save| builder().load(&save));
            let replayed = Journal::from_bytes(&mutated(&journal, &mut random))
                .and_then(|journal| builder().replay(&journal));
            for (world, opened) in [loaded, replayed].into_iter().zip(&mut opened) {
                let Ok(mut world) = world else { continue };
                assert_eq!(panic_in(&mut world), None, "seed {seed}");
                *opened += 1;
            }
        }
    }
    assert!(opened.iter().all(|&count| count > 100), "too few files opened: {opened:?}");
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
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}
