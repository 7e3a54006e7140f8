//! The two protocol eras, and how a client introduces itself in each.

use nodgate_json::Object;

use crate::method;

pub const MODERN_VERSION: &str = "2026-07-28";
/// Newest first.
pub const LEGACY_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/// The keys of `_meta` in the modern era.
pub mod meta {
    pub const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
    pub const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
    pub const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
    pub const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
    pub const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
    pub const PROGRESS_TOKEN: &str = "progressToken";
    pub const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
    /// Those with which a request introduces its client.
    pub const OF_CLIENT: &[&str] = &[VERSION, CAPABILITIES, CLIENT_INFO, LOG_LEVEL];
}

/// Legacy versions are dates before the first modern one.
pub fn is_modern(version: &str) -> bool {
    version >= MODERN_VERSION
}

/// The legacy version to answer an `initialize` with: the one that it asks for, or else the newest.
pub fn agreed_version(initialize: &Object<'_>) -> &'static str {
    let asked = initialize.text("protocolVersion");
    LEGACY_VERSIONS.into_iter().find(|version| asked.as_deref() == Some(version)).unwrap_or(LEGACY_VERSIONS[0])
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Era {
    /// A session begins with `initialize`, and the server may push requests.
    #[default]
    Legacy,
    /// Each request stands alone, and the server asks for input in its result.
    Modern,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Client {
    pub era: Era,
    capabilities: Option<String>,
    info: Option<String>,
    name: Option<String>,
}

impl Client {
    pub fn from_initialize(params: &Object<'_>) -> Self {
        Self::new(Era::Legacy, params.get("capabilities"), params.get("clientInfo"))
    }

    /// `None` unless this is the `_meta` of a modern request.
    pub fn from_meta(meta: &Object<'_>) -> Option<Self> {
        meta.text(meta::VERSION).filter(|version| is_modern(version))?;
        Some(Self::new(Era::Modern, meta.get(meta::CAPABILITIES), meta.get(meta::CLIENT_INFO)))
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name)
    }

    /// Forms came before links, so a client that names neither has forms.
    pub fn declares_forms(&self) -> bool {
        let capabilities = self.capabilities();
        let modes = capabilities.get("elicitation").and_then(Object::parse);
        modes.is_some_and(|modes| modes.get("form").is_some() || modes.get("url").is_none())
    }

    pub fn can_answer(&self, request: &str) -> bool {
        method::INPUTS.iter().any(|(name, needed)| *name == request && self.capabilities().get(needed).is_some())
    }

    /// JSON. Those of its capabilities that say what it can be asked.
    pub fn answerable(&self) -> String {
        let all = self.capabilities();
        method::INPUTS.iter().fold(Object::default(), |kept, (_, name)| kept.with_some(name, all.get(name))).to_string()
    }

    /// `meta`, with what a modern request from this client must carry.
    pub fn introduce<'a>(&'a self, meta: Object<'a>) -> Object<'a> {
        meta.with(meta::VERSION, nodgate_json::quote(MODERN_VERSION))
            .with(meta::CAPABILITIES, self.capabilities.as_deref().unwrap_or("{}"))
            .with_some(meta::CLIENT_INFO, self.info.as_deref())
    }

    fn capabilities(&self) -> Object<'_> {
        self.capabilities.as_deref().and_then(Object::parse).unwrap_or_default()
    }

    fn new(era: Era, capabilities: Option<&str>, info: Option<&str>) -> Self {
        let name = info.and_then(Object::parse).and_then(|info| info.text("name").map(Into::into));
        Self { era, capabilities: capabilities.map(Into::into), info: info.map(Into::into), name }
    }
}
