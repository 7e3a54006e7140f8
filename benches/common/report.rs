//! The rows of the Markdown table.

use std::time::Duration;

use anyhow::Result;

use super::rounds::Times;

pub(crate) const HEADER: &str = "\
| Work | nodgate: median (p99) | Yardstick | Its median (p99) | Ratio | Target | Met |
|---|---|---|---|---|---|---|";

pub(crate) struct Row {
    pub(crate) name: &'static str,
    pub(crate) yardstick: &'static str,
    /// A bound on the ratio of the medians, or for memory in MiB. It is a lower one only for a rate.
    pub(crate) target: Option<f64>,
    pub(crate) measure: fn() -> Result<Figures>,
}

pub(crate) enum Figures {
    Times {
        nodgate: Times,
        yardstick: Times,
    },
    /// The ratio is that of what each adds to a direct call.
    Delays {
        nodgate: Times,
        yardstick: Times,
        direct: Times,
    },
    Rates {
        nodgate: Rate,
        yardstick: Rate,
    },
    /// For each call.
    Cpu {
        nodgate: Duration,
        yardstick: Duration,
    },
    Memory {
        kib: u32,
        keeper_kib: Option<u32>,
    },
    Skipped(String),
}

pub(crate) struct Rate {
    pub(crate) per_second: f64,
    pub(crate) times: Times,
}

pub(crate) fn line(row: &Row, figures: &Figures) -> String {
    let judge = |figure: f64, unit: &str| {
        let Some(target) = row.target else { return Default::default() };
        let (bound, is_met) = match figures {
            Figures::Rates { .. } => ("at least ", figure >= target),
            _ => ("", figure <= target),
        };
        [format!("{bound}{target}{unit}"), if is_met { "yes" } else { "no" }.into()]
    };
    let versus = |ours: String, theirs: String, ratio: f64| {
        // The delay that a yardstick adds can be lost in a slow server's noise.
        let shown = if ratio.is_finite() { format!("{ratio:.2}×") } else { String::new() };
        ([ours, theirs, shown], judge(ratio, "×"))
    };
    let ([ours, theirs, ratio], [target, met]) = match figures {
        Figures::Times { nodgate, yardstick } => {
            versus(times(nodgate), times(yardstick), nodgate.median.div_duration_f64(yardstick.median))
        }
        Figures::Delays { nodgate, yardstick, direct } => {
            let [ours, theirs] = [nodgate, yardstick].map(|it| it.median.saturating_sub(direct.median));
            let shown = |added, whole| format!("{} of {}", time(added), times(whole));
            versus(shown(ours, nodgate), shown(theirs, yardstick), ours.div_duration_f64(theirs))
        }
        Figures::Rates { nodgate, yardstick } => {
            let shown = |rate: &Rate| format!("{:.0} a second, each in {}", rate.per_second, times(&rate.times));
            versus(shown(nodgate), shown(yardstick), nodgate.per_second / yardstick.per_second)
        }
        Figures::Cpu { nodgate, yardstick } => {
            versus(time(*nodgate), time(*yardstick), nodgate.div_duration_f64(*yardstick))
        }
        Figures::Memory { kib, keeper_kib } => {
            let mib = |kib| f64::from(kib) / 1024.0;
            let keeper = keeper_kib.map(|kib| format!(" (keeper: {:.1} MiB)", mib(kib))).unwrap_or_default();
            (alone(format!("{:.1} MiB{keeper}", mib(*kib))), judge(mib(*kib), " MiB"))
        }
        Figures::Skipped(cause) => (alone(format!("skipped: {cause}")), Default::default()),
    };
    format!("| {} | {ours} | {} | {theirs} | {ratio} | {target} | {met} |", row.name, row.yardstick)
}

/// A figure with no yardstick, and so no ratio.
fn alone(figure: String) -> [String; 3] {
    [figure, String::new(), String::new()]
}

/// The 99th percentile is in the unit of the median.
fn times(Times { median, p99 }: &Times) -> String {
    if is_short(*median) {
        format!("{} ({})", time(*median), p99.as_micros())
    } else {
        format!("{} ({:.1})", time(*median), p99.as_secs_f64() * 1e3)
    }
}

fn time(time: Duration) -> String {
    let seconds = time.as_secs_f64();
    if is_short(time) { format!("{:.1} µs", seconds * 1e6) } else { format!("{:.2} ms", seconds * 1e3) }
}

fn is_short(time: Duration) -> bool {
    time < Duration::from_millis(1)
}
