//! A call centre with limited lines and impatient callers, beside what theory says of it.

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(desk_examples::callcentre::run)
}
