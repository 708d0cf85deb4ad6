//! Simulates a network of routers on all threads and ranks, by look-ahead.

fn main() -> std::process::ExitCode {
    desk_examples::network::main()
}
