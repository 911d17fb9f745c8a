//! The process that runs the jobs of a batch. One thread loads the next scene while another renders.

use std::io;
use std::path::Path;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, Sender};
use std::thread;

use serde_json::json;

use super::messages::{self, Assignment, News, Order, Outcome, Status};
use crate::cli::args::BatchOptions;
use crate::cli::{EXIT_FAILED, console, interrupt};
use crate::job::{Archived, Event, Hooks, Job, Report, Runner};
use crate::{Control, Error, Result, memory};

pub fn run(options: &BatchOptions) -> Result<()> {
    // The supervisor deals with a death, but would wait for ever for a thread that has unwound.
    std::panic::set_hook(Box::new(|panic| {
        console::say(&panic.to_string());
        std::process::exit(EXIT_FAILED.into());
    }));
    // The global pool stays with an image to its end. Meanwhile these take the idle moments and a share of the rest.
    let loaders = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
    let loaders = loaders.map_err(|error| Error::Invalid(format!("cannot start the threads: {error}")))?;
    let (runner, (order, ordered), (fetch, fetched)) =
        (&*Box::leak(Box::<Runner>::default()), mpsc::channel(), mpsc::channel());
    thread::spawn(move || take_orders(&order));
    thread::spawn(move || {
        for Assignment { keys, archive, scene_recurs } in ordered {
            // If it fails, it is tried again in its turn, when an earlier job may have made what it reads.
            let job = Job::from_json(&keys).inspect(|job| drop(loaders.install(|| runner.prefetch(job))));
            let _ = fetch.send((job, archive, scene_recurs));
        }
    });
    options.max_memory.map(memory::limit_to).transpose()?;
    for (job, archive, scene_recurs) in fetched {
        let rendered = job.and_then(|mut job| {
            job.farm.resume |= options.resume;
            let rendered = render(runner, &job, archive.as_ref());
            if !scene_recurs {
                runner.close(&job);
                crate::buffer::return_freed_memory();
            }
            rendered
        });
        let outcome = match rendered {
            Ok(report) => success(report),
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error @ Error::Memory { .. }) => Outcome::plain(Status::OutOfMemory, Some(error.to_string())),
            Err(error) => Outcome::plain(Status::Failed, Some(error.to_string())),
        };
        tell(&News::Ended(outcome))?;
        interrupt::MAY_EXIT.store(true, SeqCst);
        if interrupt::is_requested() {
            return Err(Error::Cancelled);
        }
    }
    Ok(())
}

fn take_orders(jobs: &Sender<Assignment>) {
    loop {
        match rmp_serde::from_read(io::stdin().lock()) {
            Ok(Order::Run(assignment)) => drop(jobs.send(assignment)),
            Ok(Order::Stop) => interrupt::raise(),
            // The supervisor is done, or has been killed.
            Err(_) => std::process::exit(0),
        }
    }
}

fn render(runner: &Runner, job: &Job, archive: Option<&Archived>) -> Result<Report> {
    let deliver = |path: &Path, bytes: Vec<u8>| tell(&News::File(path.into(), bytes.into()));
    let listen = |event: Event| match event {
        Event::Saved => drop(tell(&News::Saved)),
        Event::Delivered(number, fingerprint) if archive.is_some() => {
            drop(tell(&News::Delivered(number, fingerprint.into())))
        }
        _ => {}
    };
    let hooks = Hooks {
        control: Control { progress: None, cancel: Some(&interrupt::REQUESTED) },
        deliver: archive.map(|_| &deliver as _),
        archive,
        listen: Some(&listen),
        may_exit: Some(&interrupt::MAY_EXIT),
    };
    runner.run(job, &hooks)
}

fn success(report: Report) -> Outcome {
    let details = json!({
        "output": report.output.to_string_lossy(),
        "images": report.images,
        "skipped": report.skipped,
        "reused": report.reused,
        "seconds": report.seconds,
        "samples": report.samples,
        "resident_bytes": memory::resident_bytes(),
        "warnings": report.warnings,
        "substitutions": report.substitutions,
    });
    let status = if report.images == 0 && report.skipped > 0 { Status::Skipped } else { Status::Ok };
    Outcome { status, error: None, details, files: report.files }
}

fn tell(news: &News) -> Result<()> {
    messages::send(io::stdout().lock(), news).map_err(|source| Error::Io { path: "the supervisor".into(), source })
}
