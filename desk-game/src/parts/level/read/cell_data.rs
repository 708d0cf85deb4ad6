//! Checks the cells of a tile layer, in each encoding, before `tiled` decodes them with no limit.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::bufread::{GzDecoder, ZlibDecoder};

use crate::base::text::excerpt;

/// The most cells in all of a map's layers.
pub(super) const MOST_CELLS: u64 = 4096 * 4096;

/// A result whose error is the cause of a fault.
pub(super) type Checked<T = ()> = Result<T, String>;

#[derive(Clone, Copy, Default)]
pub(super) enum Encoding {
    #[default]
    Csv,
    Base64,
    Zlib,
    Gzip,
}

impl Encoding {
    pub fn named(encoding: Option<&str>, compression: Option<&str>) -> Checked<Self> {
        match (encoding.unwrap_or("csv"), compression.unwrap_or("")) {
            ("csv", "") => Ok(Self::Csv),
            ("base64", "") => Ok(Self::Base64),
            ("base64", "zlib") => Ok(Self::Zlib),
            ("base64", "gzip") => Ok(Self::Gzip),
            (encoding, "") => Err(format!("the encoding {encoding:?} is not supported, only CSV and Base64")),
            (_, compression) => Err(format!(
                "the compression {compression:?} is not supported; in the map's properties, choose zlib or CSV"
            )),
        }
    }

    /// Checks that `text` holds exactly `count` cells, and gives each to `check_tile`. Spaces are taken out of
    /// Base64.
    pub fn check(self, text: &mut String, count: u64, check_tile: impl Fn(u32) -> Checked) -> Checked {
        let mut found = 0;
        if matches!(self, Self::Csv) {
            for cell in text.split(',').map(str::trim) {
                check_tile(
                    cell.parse().map_err(|_| format!("\"{}\" is not a tile's number", excerpt(cell)))?,
                )?;
                found += 1;
            }
        } else {
            text.retain(|letter| !letter.is_ascii_whitespace());
            let bytes = self
                .unpack(text, 4 * count + 1)
                .map_err(|cause| format!("its cells are damaged: {cause}"))?;
            for &cell in bytes.as_chunks().0 {
                check_tile(u32::from_le_bytes(cell))?;
            }
            found = bytes.len().div_ceil(4) as u64;
            if found == count && !bytes.len().is_multiple_of(4) {
                return Err("its last cell is cut short".to_owned());
            }
        }

        match found.cmp(&count) {
            std::cmp::Ordering::Equal => Ok(()),
            std::cmp::Ordering::Less => Err(format!("it has only {found} of its {count} cells")),
            std::cmp::Ordering::Greater => Err(format!("it has more than its {count} cells")),
        }
    }

    /// Stops after `most` bytes.
    fn unpack(self, text: &str, most: u64) -> std::io::Result<Vec<u8>> {
        let packed = STANDARD.decode(text).map_err(std::io::Error::other)?;
        let stream: Box<dyn Read> = match self {
            Self::Zlib => Box::new(ZlibDecoder::new(&packed[..])),
            Self::Gzip => Box::new(GzDecoder::new(&packed[..])),
            Self::Csv | Self::Base64 => Box::new(&packed[..]),
        };
        let mut bytes = Vec::new();
        stream.take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
