//! The server of `remote.py`, with a folder of its own.

use std::fs;
use std::process::Command;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::Value;

use super::{Service, World};

pub(crate) struct Remote {
    pub(crate) service: Service,
    /// Tells what the server has received.
    pub(crate) side: World,
}

impl Remote {
    pub(crate) fn start(flags: &[&str]) -> Self {
        let side = World::new();
        if flags.contains(&"tls") {
            side.issue_certificate();
        }
        let command = side.script_command("remote.py", flags);
        Self { service: Service::start(Command::new(&command[0]).args(&command[1..])), side }
    }

    pub(crate) fn url(&self) -> String {
        self.service.url("/mcp")
    }

    /// The `url` of an entry for this server.
    pub(crate) fn entry(&self) -> String {
        format!("url = {:?}\n", self.url())
    }

    /// Each with `verb`, `path`, `headers`, the client's `port` and any JSON-RPC `method`.
    pub(crate) fn requests(&self) -> Vec<Value> {
        self.side.whole_lines("requests.jsonl").iter().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub(crate) fn requests_with(&self, key: &str, value: &str) -> Vec<Value> {
        self.requests().into_iter().filter(|request| request[key] == value).collect()
    }

    pub(crate) fn sessions(&self) -> usize {
        fs::read_dir(self.side.path("sessions")).map_or(0, Iterator::count)
    }

    pub(crate) fn expire_sessions(&self) {
        fs::remove_dir_all(self.side.path("sessions")).unwrap();
    }
}

impl World {
    /// `nodgate run notes --url URL`.
    pub(crate) fn run_url(&self, url: &str) -> Command {
        let mut command = self.nodgate();
        command.args(["run", "notes", "--url", url]);
        command
    }

    /// Writes `cert.pem` and `key.pem` for 127.0.0.1, and their authority's `ca.pem`.
    pub(crate) fn issue_certificate(&self) {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate =
            CertificateParams::new(["127.0.0.1", "notes.test"].map(String::from)).unwrap().signed_by(&key, &authority);
        self.write("ca.pem", authority.pem());
        self.write("cert.pem", certificate.unwrap().pem());
        self.write("key.pem", key.serialize_pem());
    }
}
