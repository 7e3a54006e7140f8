//! Taking turns, so that a change in the machine's load falls on both sides.

use std::time::Duration;

use anyhow::Result;

use super::report::Figures;

pub(crate) const ROUNDS: usize = 5;

pub(crate) struct Times {
    /// The median of the rounds' medians, which one disturbed round does not move.
    pub(crate) median: Duration,
    /// Of all rounds together.
    pub(crate) p99: Duration,
}

/// Each side runs one round when called, and gives its times.
pub(crate) fn compare(
    mut nodgate: impl FnMut() -> Result<Vec<Duration>>,
    mut yardstick: impl FnMut() -> Result<Vec<Duration>>,
) -> Result<Figures> {
    let (ours, theirs) = (0..ROUNDS).map(|_| Ok((nodgate()?, yardstick()?))).collect::<Result<_>>()?;
    Ok(Figures::Times { nodgate: Times::of(ours), yardstick: Times::of(theirs) })
}

impl Times {
    pub(crate) fn of(rounds: Vec<Vec<Duration>>) -> Self {
        let p99 = percentile(rounds.concat(), 99);
        Self { median: median(rounds.into_iter().map(median)), p99 }
    }
}

pub(crate) fn median(times: impl IntoIterator<Item = Duration>) -> Duration {
    percentile(Vec::from_iter(times), 50)
}

fn percentile(mut times: Vec<Duration>, percent: usize) -> Duration {
    let rank = (times.len() * percent).div_ceil(100);
    *times.select_nth_unstable(rank - 1).1
}
