//! Turns an allocation that fails into a message and an exit status. It backs up the library's own checks.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use kadray::cli::EXIT_FAILED;

struct Explaining;

#[global_allocator]
static ALLOCATOR: Explaining = Explaining;
/// The size of the first request that failed.
static REFUSED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_EXPLAINING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

#[inline(always)]
fn checked(pointer: *mut u8, bytes: usize) -> *mut u8 {
    if pointer.is_null() { explain(bytes) } else { pointer }
}

#[cold]
fn explain(bytes: usize) -> ! {
    let is_first = REFUSED.compare_exchange(0, bytes, Relaxed, Relaxed).is_ok();
    while !is_first && !IS_EXPLAINING.get() {
        std::thread::sleep(std::time::Duration::from_secs(1));
    }
    IS_EXPLAINING.set(true);
    // Asking allocates. If that fails too, this function runs again and does without.
    let allowance = is_first.then(kadray::memory::Allowance::now).flatten();
    let megabytes = (allowance.map_or(0, |now| now.used) + REFUSED.load(Relaxed) as u64).div_ceil(1_000_000);
    let _ = match allowance {
        Some(now) => writeln!(
            std::io::stderr(),
            "error: out of memory: the job needs at least {megabytes} MB, and the limit is {} MB",
            now.limit / 1_000_000
        ),
        None => writeln!(std::io::stderr(), "error: out of memory: the job needs at least {megabytes} MB more"),
    };
    std::process::exit(EXIT_FAILED.into())
}

// SAFETY: every call goes to the system's allocator unchanged, and nothing here unwinds.
unsafe impl GlobalAlloc for Explaining {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.realloc(pointer, layout, size) }, size)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}
