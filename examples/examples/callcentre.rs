//! A call centre with limited lines and impatient callers, beside what theory says of it.

#[path = "../src/callcentre.rs"]
pub mod callcentre;

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(callcentre::run)
}
