//! Ctrl-C and SIGTERM. They end the process at once until there is work to save, and from then on raise a flag.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::EXIT_INTERRUPTED;

pub static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
pub static MAY_EXIT: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));

pub fn listen() {
    for signal in [SIGINT, SIGTERM] {
        // Without a handler the signal still ends the process, which is no reason to refuse the job.
        let _ = flag::register_conditional_shutdown(signal, EXIT_INTERRUPTED.into(), MAY_EXIT.clone());
        let _ = flag::register(signal, REQUESTED.clone());
    }
}

pub fn defer() {
    MAY_EXIT.store(false, SeqCst);
}

pub fn is_requested() -> bool {
    REQUESTED.load(SeqCst)
}

/// Does what the signals do.
pub fn raise() {
    REQUESTED.store(true, SeqCst);
    if MAY_EXIT.load(SeqCst) {
        std::process::exit(EXIT_INTERRUPTED.into());
    }
}
