//! Tells one build of a program from another.

use std::io::{self, BufRead, BufReader};
use std::sync::OnceLock;

use crate::base::Error;
use crate::platform::fs::File;
use crate::world::shard::errors::mistake;

/// The length and the checksum of the running program's file.
pub(super) fn checksum() -> Result<u64, Error> {
    static CHECKSUM: OnceLock<io::Result<u64>> = OnceLock::new();
    let checksum = CHECKSUM.get_or_init(read_checksum).as_ref().copied();
    checksum.map_err(|error| {
        mistake(format!("the program cannot read its own file, to identify itself: {error}"))
    })
}

fn read_checksum() -> io::Result<u64> {
    let mut file = BufReader::with_capacity(1 << 20, File::open(std::env::current_exe()?)?);
    let mut hasher = crc32fast::Hasher::new();
    let mut length = 0;
    loop {
        let bytes = file.fill_buf()?;
        let count = bytes.len();
        if count == 0 {
            return Ok(length << 32 | u64::from(hasher.finalize()));
        }
        hasher.update(bytes);
        length += count as u64;
        file.consume(count);
    }
}
