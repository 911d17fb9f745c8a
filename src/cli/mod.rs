//! The command line: parses it, runs one command and turns the outcome into an exit status.

mod args;
mod batch;
mod bench;
mod console;
mod diff;
pub(crate) mod info;
mod interrupt;
mod pack;
mod progress;

use std::ffi::OsString;
use std::mem::ManuallyDrop;

use clap::{CommandFactory, Parser};

use self::args::{Arguments, Command};
use self::progress::ProgressBar;
use crate::job::options::Threads;
use crate::job::{self, Hooks, Runner};
use crate::{Control, Error, Result};

/// Wrong usage is 2, which clap sees to.
pub const EXIT_FAILED: u8 = 1;
const EXIT_INTERRUPTED: u8 = 130;

/// Gives the exit status. It takes over the process's signals and its thread pool, and frees little, so the process
/// should end with it. `relaunch` is the command that starts kadray again.
pub fn run(arguments: Vec<OsString>, relaunch: Vec<OsString>) -> u8 {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(usage) => return usage.print().map_or(EXIT_FAILED, |()| usage.exit_code() as u8),
    };
    interrupt::listen();
    match execute(&arguments.command, &relaunch) {
        Ok(()) => 0,
        Err(Error::Cancelled) => {
            let can_resume = matches!(arguments.command, Command::Render(_) | Command::Batch(_));
            console::say(if can_resume { "interrupted; --resume goes on from here" } else { "interrupted" });
            EXIT_INTERRUPTED
        }
        Err(error) => {
            console::say(&format!("error: {error}"));
            EXIT_FAILED
        }
    }
}

fn execute(command: &Command, relaunch: &[OsString]) -> Result<()> {
    match command {
        Command::Render(job) => {
            start_threads(&job.common.threads)?;
            // Exiting frees a large scene much sooner than dropping it.
            let runner = ManuallyDrop::new(Runner::for_one_job());
            let report = with_hooks(job.common.quiet, |hooks| runner.run(job, hooks))?;
            console::listener(job.common.quiet)(job::Event::Remark(&report.summary()));
            Ok(())
        }
        Command::Batch(options) if options.worker => {
            start_threads(&options.threads).and_then(|()| batch::work(options))
        }
        Command::Batch(options) => batch::run(options, relaunch),
        Command::Merge(options) => {
            start_threads(&options.threads)?;
            interrupt::defer();
            job::merge(&options.parts, &options.output)?;
            let summary = format!("{}: {} parts", options.output.display(), options.parts.len());
            console::listener(options.quiet)(job::Event::Remark(&summary));
            Ok(())
        }
        Command::Bench(options) => bench::run(options, relaunch),
        Command::Diff(options) => diff::run(options),
        Command::Pack(options) => start_threads(&options.common.threads).and_then(|()| pack::run(options)),
        Command::Info(options) => start_threads(&options.common.threads).and_then(|()| info::run(options)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "kadray", &mut script);
            console::print(&String::from_utf8_lossy(&script))
        }
    }
}

/// With messages, a progress bar and Ctrl-C.
fn with_hooks<T>(quiet: bool, work: impl FnOnce(&Hooks) -> T) -> T {
    let (bar, say) = (ProgressBar::on_terminal(quiet), console::listener(quiet));
    let progress = |done, total| bar.iter().for_each(|bar| bar.update(done, total));
    let listen = |event: job::Event| {
        bar.iter()
            .filter(|_| matches!(event, job::Event::Remark(_) | job::Event::Substitution(_)))
            .for_each(ProgressBar::erase);
        say(event);
    };
    let control = Control { progress: bar.as_ref().map(|_| &progress as _), cancel: Some(&interrupt::REQUESTED) };
    work(&Hooks { control, listen: Some(&listen), may_exit: Some(&interrupt::MAY_EXIT), ..Hooks::default() })
}

fn start_threads(wanted: &Threads) -> Result<()> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(wanted.threads.map_or_else(job::allotted_threads, usize::from))
        .build_global()
        .map_err(|error| Error::Invalid(format!("cannot start the threads: {error}; ask for fewer with --threads")))
}
