//! Saves, journals, rewinding, the door and the checks of determinism.

mod doors;
mod farm;
mod files;
mod format_1;
mod format_2;
mod operations;
mod replays;
mod saves;
mod serde_types;
mod soak;
mod testing;
mod versions;
mod watching;

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use desk_core::{Journal, World};

/// A journal in memory, on a disk that can fill up.
#[derive(Clone)]
struct Tape {
    bytes: Arc<Mutex<Vec<u8>>>,
    capacity: usize,
}

impl Tape {
    fn start(world: &mut World) -> Self {
        Self::start_with_capacity(world, usize::MAX)
    }

    fn start_with_capacity(world: &mut World, capacity: usize) -> Self {
        let tape = Self { bytes: Arc::default(), capacity };
        let start = world.save().unwrap();
        world.record_to(&start, tape.clone()).unwrap();
        tape
    }

    fn bytes(&self) -> Vec<u8> {
        self.bytes.lock().unwrap().clone()
    }

    fn stop(&self, world: &mut World) -> Journal {
        world.stop_recording().unwrap();
        Journal::from_bytes(&self.bytes()).unwrap()
    }
}

impl Write for Tape {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let mut bytes = self.bytes.lock().unwrap();
        let room = self.capacity - bytes.len();
        if room == 0 {
            return Err(io::ErrorKind::StorageFull.into());
        }
        bytes.write(&more[..more.len().min(room)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
