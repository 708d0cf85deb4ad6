//! From the bytes of a WAV or an Ogg Vorbis file to samples.
//!
//! Invariant: a file is decoded whole or refused. The decoder, which is made for players, skips what it cannot read,
//! so the file's pages and its stated length are checked here.

use std::io::{Cursor, ErrorKind, Read};
use std::ops::RangeInclusive;
use std::path::Path;

use desk_core::platform::fs::File;
use symphonia::core::checksum::Crc32;
use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::{MediaSourceStream, Monitor};
use symphonia::default::formats::{OggReader, WavReader};

use super::Samples;

const MOST_BYTES: u64 = 256 << 20;
const MOST_FRAMES: u64 = 1 << 26;
const RATES: RangeInclusive<u32> = 1000..=384_000;

const TOO_LARGE: &str = "it is larger than 256 MiB";
const TOO_LONG: &str = "it is longer than 2^26 samples, which is 23 minutes at 48 kHz";
const CUT_SHORT: &str = "it is cut short";
const OTHER_ENCODING: &str = "its encoding is not supported; use PCM in a WAV file, or Vorbis in an Ogg file";

/// The error is the cause, as the end of a sentence about the file.
type Result<T = ()> = std::result::Result<T, String>;

pub(super) fn file(path: &Path) -> Result<Samples> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > MOST_BYTES) {
        return Err(TOO_LARGE.into());
    }
    let mut contents = Vec::new();
    file.take(MOST_BYTES + 1).read_to_end(&mut contents).map_err(|error| error.to_string())?;
    bytes(&contents)
}

pub(super) fn bytes(bytes: &[u8]) -> Result<Samples> {
    if bytes.len() as u64 > MOST_BYTES {
        return Err(TOO_LARGE.into());
    }
    // The checks here keep accidents from the decoder. It still panics on some nonsense that has right checksums.
    std::panic::catch_unwind(|| check_and_decode(bytes)).unwrap_or_else(|_| Err("it is damaged".into()))
}

fn check_and_decode(bytes: &[u8]) -> Result<Samples> {
    let stream = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
    if bytes.starts_with(b"RIFF") {
        check_wav_channels(bytes)?;
        decode(WavReader::try_new(stream, Default::default()).map_err(explain)?)
    } else if bytes.starts_with(b"OggS") {
        check_ogg_pages(bytes)?;
        decode(OggReader::try_new(stream, Default::default()).map_err(explain)?)
    } else {
        Err("it is neither a WAV nor an Ogg file".into())
    }
}

fn explain(error: Error) -> String {
    match error {
        Error::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => CUT_SHORT.into(),
        Error::Unsupported(what) => format!("{OTHER_ENCODING} ({what})"),
        Error::ResetRequired => "it holds several recordings, one after another; give each a file".into(),
        error => format!("it is damaged ({error})"),
    }
}

fn check_channels(count: usize) -> Result {
    if (1..=2).contains(&count) { Ok(()) } else { Err(format!("it has {count} channels; use one or two")) }
}

/// Checks the count of channels in each format chunk, because a huge count overflows in the decoder.
fn check_wav_channels(bytes: &[u8]) -> Result {
    let mut rest = bytes.get(12..).ok_or(CUT_SHORT)?;
    while let Some((name, after_name)) = rest.split_first_chunk::<4>()
        && let Some((&length, body)) = after_name.split_first_chunk()
        && name != b"data"
    {
        if let (b"fmt ", &[_, _, low, high, ..]) = (name, body) {
            check_channels(u16::from_le_bytes([low, high]).into())?;
        }
        let padded_length = (u32::from_le_bytes(length) as usize).saturating_add(1) & !1;
        rest = body.get(padded_length..).ok_or(CUT_SHORT)?;
    }
    Ok(())
}

/// Checks that the file is a run of whole pages with right checksums, and that the last one ends its stream.
fn check_ogg_pages(bytes: &[u8]) -> Result {
    const HEADER: usize = 27;
    const FLAGS: usize = 5;
    const ENDS_STREAM: u8 = 4;
    const CHECKSUM: std::ops::Range<usize> = 22..26;

    let mut rest = bytes;
    let mut has_ended = false;
    // Some editors put a tag after the last page.
    while !has_ended || rest.starts_with(b"OggS") {
        let header = rest.get(..HEADER).ok_or(CUT_SHORT)?;
        let body_start = HEADER + usize::from(header[HEADER - 1]);
        let segments = rest.get(HEADER..body_start).ok_or(CUT_SHORT)?;
        let body_length: usize = segments.iter().map(|&length| usize::from(length)).sum();
        let page = rest.get(..body_start + body_length).ok_or(CUT_SHORT)?;

        let mut checksum = Crc32::new(0);
        for part in [&page[..CHECKSUM.start], &[0; 4], &page[CHECKSUM.end..]] {
            checksum.process_buf_bytes(part);
        }
        if page[CHECKSUM] != checksum.crc().to_le_bytes() {
            return Err(format!("it is damaged in the page at byte {}", bytes.len() - rest.len()));
        }
        has_ended = header[FLAGS] & ENDS_STREAM != 0;
        rest = &rest[page.len()..];
    }
    Ok(())
}

fn decode(mut reader: impl FormatReader) -> Result<Samples> {
    let track = reader.default_track(TrackType::Audio).ok_or(OTHER_ENCODING)?.clone();
    let settings = track.codec_params.as_ref().and_then(|settings| settings.audio()).ok_or(OTHER_ENCODING)?;
    let rate = settings.sample_rate.unwrap_or(0);
    if !RATES.contains(&rate) {
        return Err(format!("its sample rate is {rate} Hz; use 1,000 to 384,000 Hz"));
    }
    let channels = settings.channels.as_ref().map_or(0, |channels| channels.count());
    check_channels(channels)?;
    if track.num_frames.is_some_and(|frames| frames > MOST_FRAMES) {
        return Err(TOO_LONG.into());
    }

    let codecs = symphonia::default::get_codecs();
    let mut decoder = codecs.make_audio_decoder(settings, &Default::default()).map_err(explain)?;
    let mut samples = Samples { rate, channels, values: Vec::new() };
    let mut block: Vec<f32> = Vec::new();
    loop {
        let packet = match reader.next_packet() {
            Ok(Some(packet)) => packet,
            Ok(None) => break,
            // A WAV file that was written to a pipe states no length, and just ends.
            Err(Error::IoError(_)) if track.num_frames.is_none() => break,
            Err(error) => return Err(explain(error)),
        };
        if packet.track_id != track.id {
            continue;
        }
        decoder.decode(&packet).map_err(explain)?.copy_to_vec_interleaved(&mut block);
        samples.values.extend(block.iter().copied().map(Samples::quantise));
        if samples.frames() as u64 > MOST_FRAMES {
            return Err(TOO_LONG.into());
        }
    }

    if track.num_frames.is_some_and(|frames| (samples.frames() as u64) < frames) {
        return Err(CUT_SHORT.into());
    }
    if samples.frames() == 0 {
        return Err("it has no samples".into());
    }
    samples.values.shrink_to_fit();
    Ok(samples)
}
