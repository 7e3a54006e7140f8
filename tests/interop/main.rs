//! The official MCP SDKs and reference servers, through the real binary.
//!
//! The scripts in `sdk/` only relay, so each scenario is written once and runs with every client. The first run
//! installs the pinned packages under `target/tmp`, and needs Node.js 26 and Python 3.11 or later.

/// Makes a test of each scenario for each of the clients.
macro_rules! test_with {
    ($clients:tt: $($scenario:ident),+ $(,)?) => {
        $(mod $scenario {
            test_with!(@each $scenario $clients);
        })+
    };
    (@each $scenario:ident [$($client:ident),+]) => {
        $(#[test]
        fn $client() {
            super::$scenario(crate::agent::Sdk::$client());
        })+
    };
}

mod agent;
#[path = "../common/mod.rs"]
mod common;
mod defaults;
mod example_packages;
mod pairings;
mod same_as_direct;
mod site;
mod transcript;
