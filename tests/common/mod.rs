//! What several test targets and the benchmarks share.

#![allow(dead_code, reason = "each target uses a part")]

pub(crate) mod install;
pub(crate) mod packages;
pub(crate) mod service;
