//! The clock and the files of a browser, whose only thread must never block.

use std::time::Duration;

use crossbeam_channel::Receiver;
use wasm_bindgen::prelude::wasm_bindgen;
pub use web_time::{Instant, SystemTime};

#[wasm_bindgen(js_namespace = console)]
extern "C" {
    /// Writes a line to the browser's console.
    pub fn log(line: &str);
}

/// Whether threads can be started, and may block.
#[doc(hidden)]
pub const CAN_WAIT: bool = false;
/// Whether files are on a disk, with its folders, links and permissions.
#[doc(hidden)]
pub const HAS_DISK: bool = false;

/// Spins, which freezes the page. A game's frames never do this.
pub fn sleep(duration: Duration) {
    let began = Instant::now();
    while began.elapsed() < duration {}
}

/// Says at once whether `channel` has a message, since no other thread could send one during a wait.
#[doc(hidden)]
pub fn wait_for_message<T>(channel: &Receiver<T>, _timeout: Duration) -> bool {
    !channel.is_empty()
}

/// Files, which the page keeps: those that came with the game, and those that the game has written in this browser.
/// The names are those of `std::fs`, where it has them.
pub mod fs {
    use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
    use std::path::{Path, PathBuf};

    use wasm_bindgen::prelude::*;

    // `desk-web/page/files.js` is the other side.
    #[wasm_bindgen(js_namespace = ["desk", "files"])]
    extern "C" {
        #[wasm_bindgen(catch, js_name = read)]
        fn read_in_page(path: &str) -> Result<Option<Vec<u8>>, JsValue>;
        #[wasm_bindgen(catch, js_name = write)]
        fn write_in_page(path: &str, bytes: &[u8]) -> Result<(), JsValue>;
        #[wasm_bindgen(catch, js_name = remove)]
        fn remove_in_page(path: &str) -> Result<bool, JsValue>;
    }

    fn no_files(_: JsValue) -> io::Error {
        io::Error::other("this page keeps no files; use the page that `desk-web` writes")
    }

    fn not_found() -> io::Error {
        io::Error::new(io::ErrorKind::NotFound, "this browser has no such file, and none came with the game")
    }

    /// The whole of a file.
    pub fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
        read_in_page(&path.as_ref().to_string_lossy()).map_err(no_files)?.ok_or_else(not_found)
    }

    /// Makes or replaces a file.
    pub fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        write_in_page(&path.as_ref().to_string_lossy(), bytes.as_ref()).map_err(no_files)
    }

    /// Whether there is such a file.
    pub fn exists(path: impl AsRef<Path>) -> io::Result<bool> {
        Ok(read_in_page(&path.as_ref().to_string_lossy()).map_err(no_files)?.is_some())
    }

    /// What is known of a file.
    pub fn metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
        File::open(path)?.metadata()
    }

    /// Removes a file that the game has written.
    pub fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
        let was_there = remove_in_page(&path.as_ref().to_string_lossy()).map_err(no_files)?;
        if was_there { Ok(()) } else { Err(not_found()) }
    }

    /// Does nothing, because a folder is only a part of its files' names.
    pub fn create_dir_all(_: impl AsRef<Path>) -> io::Result<()> {
        Ok(())
    }

    /// Writes a file. Whatever was at `path` stays whole until the new file is complete.
    pub fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let mut bytes = Vec::new();
        fill(&mut bytes)?;
        write(path, bytes)
    }

    /// Never fails, because every file can be replaced.
    #[doc(hidden)]
    pub fn check_replaceable(_: &Path) -> io::Result<()> {
        Ok(())
    }

    /// A file in memory. One that was created reaches the page when it is dropped.
    #[derive(Debug)]
    pub struct File {
        bytes: Cursor<Vec<u8>>,
        created_at: Option<PathBuf>,
    }

    /// What is known of a [`File`].
    #[derive(Debug)]
    pub struct Metadata {
        len: u64,
    }

    impl Metadata {
        /// The size in bytes.
        #[expect(clippy::len_without_is_empty, reason = "it mirrors `std::fs::Metadata`")]
        pub fn len(&self) -> u64 {
            self.len
        }

        /// Always true, because a page has no folders or devices.
        pub fn is_file(&self) -> bool {
            true
        }
    }

    impl File {
        /// Opens a file for reading.
        pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
            Ok(Self { bytes: Cursor::new(read(path)?), created_at: None })
        }

        /// Starts an empty file.
        pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
            write(&path, [])?;
            Ok(Self { bytes: Cursor::default(), created_at: Some(path.as_ref().into()) })
        }

        /// What is known of the file.
        pub fn metadata(&self) -> io::Result<Metadata> {
            Ok(Metadata { len: self.bytes.get_ref().len() as u64 })
        }
    }

    impl Read for File {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.bytes.read(buffer)
        }
    }

    impl Write for File {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.bytes.write(bytes)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    impl Seek for File {
        fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
            self.bytes.seek(to)
        }
    }

    impl Drop for File {
        fn drop(&mut self) {
            if let Some(path) = &self.created_at {
                // `create` has shown that the page keeps files, and the page itself reports a full store.
                let _ = write(path, self.bytes.get_ref());
            }
        }
    }
}
