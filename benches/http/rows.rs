//! What is measured. A row names a load, and the figure to take from it.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use nodgate_mcp::Era::{self, Legacy, Modern};

use self::Calls::{LargeArguments, LargeResults, Reads, RealServer, Writes};
use crate::common::fast_server::{self, MIB, READ, WRITE};
use crate::common::report::{Figures, Row};
use crate::common::work::Work;
use crate::contest::Contest;
use crate::load::Load;
use crate::nginx;
use crate::support::packages;

/// Each line is: name, target, (era, connections, calls), figure.
macro_rules! rows {
    ($($name:literal, $target:expr, $plan:expr, $figure:ident;)+) => {
        &[$(Row { name: $name, yardstick: "nginx", target: $target, measure: || take($plan, Contest::$figure) }),+]
    };
}

pub(crate) const ALL: &[Row] = rows! {
    "Legacy read, 1 connection: added delay", Some(1.6), (Legacy, 1, Reads), delay;
    "Legacy reads, 32 connections: rate", Some(0.6), (Legacy, 32, Reads), rate;
    "Legacy reads, 32 connections: CPU", Some(2.5), (Legacy, 32, Reads), cpu;
    "Legacy reads, 32 connections: peak memory", Some(30.0), (Legacy, 32, Reads), memory;
    "Legacy flushed writes, 32 connections: rate", Some(0.3), (Legacy, 32, Writes), rate;
    "Legacy 1 MiB results, 1 connection: CPU", Some(1.0), (Legacy, 1, LargeResults), cpu;
    "Legacy 1 MiB results, 1 connection: added delay", None, (Legacy, 1, LargeResults), delay;
    "Legacy 1 MiB results, 32 connections: CPU", Some(1.0), (Legacy, 32, LargeResults), cpu;
    "Legacy 1 MiB results, 32 connections: peak memory", None, (Legacy, 32, LargeResults), memory;
    "Legacy 1 MiB arguments, 1 connection: CPU", None, (Legacy, 1, LargeArguments), cpu;
    "Legacy real server, 1 connection: added delay", None, (Legacy, 1, RealServer), delay;
    "Modern read, 1 connection: added delay", Some(1.6), (Modern, 1, Reads), delay;
    "Modern reads, 32 connections: rate", Some(0.6), (Modern, 32, Reads), rate;
    "Modern reads, 32 connections: CPU", Some(2.5), (Modern, 32, Reads), cpu;
    "Modern reads, 32 connections: peak memory", Some(30.0), (Modern, 32, Reads), memory;
    "Modern flushed writes, 32 connections: rate", Some(0.3), (Modern, 32, Writes), rate;
    "Modern 1 MiB results, 1 connection: CPU", Some(1.0), (Modern, 1, LargeResults), cpu;
    "Modern 1 MiB arguments, 1 connection: CPU", None, (Modern, 1, LargeArguments), cpu;
    "Modern real server, 1 connection: added delay", None, (Modern, 1, RealServer), delay;
};

type Plan = (Era, usize, Calls);

#[derive(Clone, Copy, PartialEq)]
enum Calls {
    Reads,
    Writes,
    LargeResults,
    LargeArguments,
    RealServer,
}

/// Neighbouring rows with one plan take their figures from the same rounds.
fn take(plan: Plan, figure: fn(&Contest) -> Figures) -> Result<Figures> {
    thread_local!(static LAST: RefCell<Option<(Plan, Contest)>> = const { RefCell::new(None) });
    let Some(nginx) = nginx::find().filter(|_| cfg!(target_os = "linux")) else {
        return Ok(Figures::Skipped("it needs nginx, and Linux's /proc".into()));
    };
    let contest = match LAST.take() {
        Some((last, contest)) if last == plan => contest,
        _ => Contest::hold(&load(plan)?, nginx)?,
    };
    let figures = figure(&contest);
    LAST.set(Some((plan, contest)));
    Ok(figures)
}

/// A round whose CPU time counts takes about a second of it, since that is read in hundredths.
fn load((era, connections, calls): Plan) -> Result<Load> {
    let work = match calls {
        Reads if connections == 1 => fast_server::work(READ, 0, 256, 5_000)?,
        Reads => fast_server::work(READ, 0, 256, 64_000)?,
        Writes => fast_server::work(WRITE, 0, 256, 32_000)?,
        LargeResults => fast_server::work(READ, 0, MIB, 640)?,
        LargeArguments => fast_server::work(READ, MIB, 256, 640)?,
        RealServer => real_server(era),
    };
    Ok(Load { work: Rc::new(Work { era, ..work }), connections })
}

/// An empty notebook on the official Python SDK.
fn real_server(era: Era) -> Work {
    let command = packages::python("notes_both_eras.py").into_iter().chain(["streamable-http".into()]);
    Work {
        server: command.map(Into::into).collect(),
        era,
        tool: "list_notes",
        arguments: Box::new(|_| "{}".into()),
        result: String::new(),
        calls: 300,
    }
}
