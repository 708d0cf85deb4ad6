//! Simulates a network of routers on all threads and ranks, by look-ahead.

#[path = "../src/network/mod.rs"]
pub mod network;

fn main() -> std::process::ExitCode {
    network::main()
}
