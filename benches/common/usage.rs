//! What a running process has used, from Linux's `/proc`. Its children are not counted.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};

/// The unit of the times in `/proc`, whatever the kernel's own tick.
const TICK: Duration = Duration::from_millis(10);

/// The most memory that it has had resident.
pub(crate) fn peak_kib(pid: u32) -> Result<u32> {
    status(pid, "VmHWM:").with_context(|| format!("process {pid} reports no peak"))
}

/// User and system time, of all threads.
pub(crate) fn cpu_time(pid: u32) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    // The name may hold spaces, so fields are counted from its end. `utime` and `stime` are the 14th and 15th.
    let fields = stat.rsplit_once(')').context("no name")?.1.split_whitespace();
    fields.skip(11).take(2).map(|ticks| Ok(TICK * ticks.parse()?)).sum()
}

pub(crate) fn child_of(parent: u32) -> Result<u32> {
    let mut processes = fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    processes.find(|pid| status(*pid, "PPid:") == Some(parent)).with_context(|| format!("{parent} has no child"))
}

fn status(pid: u32, label: &str) -> Option<u32> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}
