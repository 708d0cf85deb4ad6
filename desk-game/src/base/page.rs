//! The page that a game runs in. `desk-web/page/desk.js` is the other side, and says more of each call.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = desk)]
extern "C" {
    /// The program's name, and then its flags.
    #[wasm_bindgen(js_name = commandLine)]
    pub fn command_line() -> Vec<String>;
    /// Writes a line to the browser's console.
    pub fn warn(line: &str);
    /// Shows the report of a run that has ended.
    pub fn end(report: &str);
    /// Shows the error that ended a run, and its place in the source if it was a panic.
    pub fn fail(error: &str, place: Option<String>);
}

/// Standard error leads nowhere in a browser, so in all of this crate's later modules it is the console.
macro_rules! eprintln {
    ($($line:tt)*) => {
        $crate::base::page::warn(&format!($($line)*))
    };
}
