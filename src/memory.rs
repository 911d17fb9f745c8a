//! Refusing work that will not fit, before the allocator or the kernel ends the process.

use crate::{Error, Result};

/// Requests below this are not worth the files that a check reads.
const SMALL: usize = 8 << 20;

/// The memory that the process holds, and the most that it can hold, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// What counts against the limit now. Mapped files do not.
    pub used: u64,
    /// The tightest of `ulimit -d`, `ulimit -v`, the control group's limit and the machine's memory.
    pub limit: u64,
}

impl Allowance {
    /// That of this process. `None` where the system does not tell, which is anywhere but on Linux.
    pub fn now() -> Option<Self> {
        let read = |path: &str| std::fs::read_to_string(path).unwrap_or_default();
        let (status, limits, machine) = (read("/proc/self/status"), read("/proc/self/limits"), read("/proc/meminfo"));
        let kibibytes = |text, key| number_after(text, key).map(|number| number * 1024);
        let resident = kibibytes(&status, "RssAnon:")?;
        let free = kibibytes(&machine, "MemAvailable:")? + kibibytes(&machine, "SwapFree:")?;
        let groups = read("/proc/self/cgroup");
        let group = groups.lines().find_map(|line| line.strip_prefix("0::")).unwrap_or_default();
        let of_group =
            |path| number_after(&read(&format!("/sys/fs/cgroup{}/memory.max", std::path::Path::display(path))), "");
        [
            (kibibytes(&status, "VmData:")?, number_after(&limits, "Max data size")),
            (kibibytes(&status, "VmSize:")?, number_after(&limits, "Max address space")),
            (resident, std::path::Path::new(group).ancestors().filter_map(of_group).min()),
            (resident, Some(resident + free)),
        ]
        .into_iter()
        .filter_map(|(used, limit)| Some(Self { used, limit: limit? }))
        .min_by_key(|allowance| allowance.limit.saturating_sub(allowance.used))
    }
}

/// The most resident memory that the process has had, mapped files included. Known on Linux only.
pub fn peak_resident_bytes() -> Option<u64> {
    // `getrusage` is no substitute: it counts the peak of the parent from before `exec`.
    status_bytes("VmHWM:")
}

/// The memory that is resident now, mapped files included. Known on Linux only.
pub fn resident_bytes() -> Option<u64> {
    status_bytes("VmRSS:")
}

fn status_bytes(key: &str) -> Option<u64> {
    Some(number_after(&std::fs::read_to_string("/proc/self/status").ok()?, key)? * 1024)
}

/// Makes allocations fail once they pass so many bytes. The stacks of threads that exist by now do not count.
pub(crate) fn limit_to(bytes: u64) -> Result<()> {
    cfg_select! {
        target_os = "linux" => {
            use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
            let reserved = status_bytes("VmData:").unwrap_or(0).saturating_sub(status_bytes("RssAnon:").unwrap_or(0));
            let now = getrlimit(Resource::Data);
            let current = Some(bytes.saturating_add(reserved).min(now.current.unwrap_or(u64::MAX)));
            setrlimit(Resource::Data, Rlimit { current, ..now }).map_err(|error| Error::Invalid(format!("cannot limit memory: {error}")))
        }
        _ => Err(Error::Invalid(format!("memory can be limited to {bytes} bytes on Linux only"))),
    }
}

fn number_after(text: &str, key: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

/// Refuses if so many more bytes cannot be had.
pub(crate) fn ensure_room(bytes: usize, purpose: &'static str) -> Result<()> {
    let is_short = bytes >= SMALL && Allowance::now().is_some_and(|now| now.used + bytes as u64 > now.limit);
    if is_short { Err(shortage(bytes, purpose)) } else { Ok(()) }
}

/// The error for so many more bytes that cannot be had.
pub(crate) fn shortage(bytes: usize, purpose: &'static str) -> Error {
    let now = Allowance::now();
    let needed = now.map_or(bytes as u64, |now| (now.used + bytes as u64).max(now.limit));
    Error::Memory { needed, limit: now.map(|now| now.limit), purpose }
}
