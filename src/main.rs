//! The `kadray` command.

mod allocator;

fn main() -> std::process::ExitCode {
    let program = std::env::current_exe().unwrap_or("kadray".into());
    kadray::cli::run(std::env::args_os().collect(), vec![program.into()]).into()
}
