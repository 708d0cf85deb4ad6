//! WAV and Ogg files, whole and damaged. `sines.ogg` is half a second at 22,050 Hz: 440 Hz on the left and 660 Hz on
//! the right, at half of full scale, encoded by oggenc.

use std::f64::consts::TAU;

use desk_game::sound::{Clip, Cue};
use desk_game::{Random, math};

use super::band::*;
use crate::support::needs;

const OGG: &[u8] = include_bytes!("sines.ogg");
const PCM: u16 = 1;
const FLOAT: u16 = 3;

fn sine(hz: f64, time: f64) -> f64 {
    0.5 * math::sin(TAU * hz * time)
}

/// A tenth of a second of the same tones as `sines.ogg`.
fn wav(encoding: u16, channels: u16, rate: u32, bits: u16) -> Vec<u8> {
    let mut data = Vec::new();
    for index in 0..rate / 10 {
        for hz in [440.0, 660.0].into_iter().cycle().take(channels.into()) {
            let value = sine(hz, f64::from(index) / f64::from(rate));
            let whole = (value * 2_f64.powi(i32::from(bits) - 1)).round() as i64;
            match (encoding, bits) {
                (FLOAT, 32) => data.extend((value as f32).to_le_bytes()),
                (FLOAT, _) => data.extend(value.to_le_bytes()),
                (_, 8) => data.push((whole + 128) as u8),
                _ => data.extend(&whole.to_le_bytes()[..usize::from(bits / 8)]),
            }
        }
    }
    [wav_header(encoding, channels, rate, bits, data.len() as u32), data].concat()
}

/// Plays a file three times over, and returns the largest difference from the tones that it holds.
fn error_of(file: &[u8], right_hz: f64, millis: f64) -> f64 {
    let game =
        game([(0.0, Act::Start(Cue::new("file").looped()))]).sound("file", Clip::from_bytes(file).unwrap());
    let frames = render(game, &format!("--headless --seconds {}", 0.003 * millis));
    let errors = frames.iter().enumerate().skip(10).flat_map(|(index, &[left, right])| {
        let time = index as f64 / 48_000.0;
        [f64::from(left) - sine(440.0, time), f64::from(right) - sine(right_hz, time)]
    });
    errors.map(f64::abs).fold(0.0, f64::max)
}

#[test]
fn wav_files_of_every_depth_and_rate_play_their_tones() {
    for (encoding, bits) in [(PCM, 8), (PCM, 16), (PCM, 24), (PCM, 32), (FLOAT, 32), (FLOAT, 64)] {
        for (channels, rate, right_hz) in [(1, 44_100, 440.0), (2, 22_050, 660.0), (2, 96_000, 660.0)] {
            let error = error_of(&wav(encoding, channels, rate, bits), right_hz, 100.0);
            assert!(error < if bits == 8 { 0.006 } else { 2e-4 }, "{bits} bits at {rate} Hz: {error}");
        }
    }
}

#[test]
fn wav_files_as_editors_and_pipes_write_them_play_too() {
    let plain = wav(PCM, 1, 44_100, 16);
    let mut with_notes = [&plain[..36], b"note\x03\0\0\0abc\0", &plain[36..], b"id3 \x02\0\0\0ab"].concat();
    let total = with_notes.len() as u32 - 8;
    with_notes[4..8].copy_from_slice(&total.to_le_bytes());
    let piped = [&wav_header(PCM, 1, 44_100, 16, u32::MAX), &plain[44..]].concat();
    for file in [with_notes, piped] {
        assert!(error_of(&file, 440.0, 100.0) < 2e-4);
    }
}

#[test]
fn an_ogg_file_plays_its_tones_and_loops_with_no_gap() {
    let error = error_of(OGG, 660.0, 500.0);
    assert!(error < 0.08, "{error}");
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let whole = wav(PCM, 2, 44_100, 16);
    let mut flipped = OGG.to_vec();
    flipped[OGG.len() - 100] ^= 1;
    let last_page = OGG.windows(4).rposition(|bytes| bytes == b"OggS").unwrap();
    let mut other_stream = OGG.to_vec();
    for page in pages(OGG) {
        other_stream[page.start + 14] ^= 0x40;
    }
    mend_checksums(&mut other_stream);
    for (bytes, words) in [
        (&[][..], "neither a WAV nor an Ogg"),
        (b"ID3\x04 and then an MP3 file", "neither a WAV nor an Ogg"),
        (&whole[..30], "cut short"),
        (&whole[..whole.len() - 4], "cut short"),
        (&wav_header(PCM, 1, 8000, 16, 0), "no samples"),
        (&wav_header(PCM, 1, 8000, 16, 4_000_000_000), "longer than 2^26 samples"),
        (&wav(PCM, 6, 8000, 16), "6 channels"),
        (&wav(PCM, 1, 500, 16), "500 Hz"),
        (&wav(0x55, 1, 8000, 16), "use PCM in a WAV file"),
        (&OGG[..OGG.len() - 1], "cut short"),
        (&OGG[..last_page], "cut short"),
        (&flipped, "damaged in the page at byte"),
        (&[OGG, &other_stream].concat(), "several recordings"),
    ] {
        let error = Clip::from_bytes(bytes).unwrap_err().to_string();
        assert!(error.contains(words), "{words}: {error}");
    }
}

#[test]
fn a_file_is_named_in_its_error_and_a_huge_one_is_not_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("Theme.OGG");
    assert!(Clip::load(&path).unwrap_err().to_string().contains("Theme.OGG: "));
    std::fs::write(&path, OGG).unwrap();
    Clip::load(&path).unwrap();
    std::fs::File::create(&path).unwrap().set_len((256 << 20) + 1).unwrap();
    assert!(Clip::load(&path).unwrap_err().to_string().ends_with("Theme.OGG: it is larger than 256 MiB"));
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    for file in [wav(PCM, 2, 1000, 16), wav(FLOAT, 1, 1000, 32), OGG.to_vec()] {
        for length in 0..file.len() {
            assert!(Clip::from_bytes(&file[..length]).is_err(), "{length} of {} bytes", file.len());
        }
    }
}

/// Where the pages of `sines.ogg` are.
fn pages(file: &[u8]) -> Vec<std::ops::Range<usize>> {
    let mut starts: Vec<_> = (0..file.len()).filter(|&start| file[start..].starts_with(b"OggS")).collect();
    starts.push(file.len());
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// Gives each page of a changed `sines.ogg` the right checksum, so that the change reaches the decoder.
fn mend_checksums(file: &mut [u8]) {
    for page in pages(OGG) {
        let page = &mut file[page];
        page[22..26].fill(0);
        let mut checksum = 0_u32;
        for &byte in page.iter() {
            checksum ^= u32::from(byte) << 24;
            for _ in 0..8 {
                checksum = (checksum << 1) ^ if checksum >> 31 == 1 { 0x04c1_1db7 } else { 0 };
            }
        }
        page[22..26].copy_from_slice(&checksum.to_le_bytes());
    }
}

#[test]
fn no_damage_makes_reading_a_file_panic() {
    let files = [wav(PCM, 2, 1000, 16), wav(FLOAT, 1, 1000, 32), OGG.to_vec()];
    let mut refused = 0;
    let seeds = needs::seeds(600);
    // The first few are Ogg files on which the decoder itself panics.
    for seed in [980, 1517, 2522, 3770].into_iter().chain(0..seeds) {
        let mut random = Random::new(seed);
        let mut file = files[seed as usize % 3].clone();
        let is_ogg = file.starts_with(b"OggS");
        for _ in 0..random.draw(1..4) {
            let reach = if !is_ogg { 48 } else { [200, file.len()][random.draw(0..2)] };
            let byte = [0, 0xff, random.draw(0..256_u32) as u8][random.draw(0..3)];
            file[random.draw(4..reach)] = byte;
        }
        if is_ogg {
            mend_checksums(&mut file);
        }
        if let Err(error) = Clip::from_bytes(&file) {
            refused += 1;
            // Only a panic in the decoder leaves no cause to name.
            assert!(is_ogg || !error.to_string().ends_with("it is damaged"), "seed {seed}");
        }
    }
    assert!((seeds / 10..seeds * 9 / 10).contains(&refused), "{refused} were refused");
}
