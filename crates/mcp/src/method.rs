//! The methods of both eras.

use nodgate_json::Object;

pub const INITIALIZE: &str = "initialize";
pub const DISCOVER: &str = "server/discover";
pub const PING: &str = "ping";
pub const SET_LOG_LEVEL: &str = "logging/setLevel";
pub const LISTEN: &str = "subscriptions/listen";
pub const SUBSCRIBE: &str = "resources/subscribe";
pub const UNSUBSCRIBE: &str = "resources/unsubscribe";
pub const LIST_TOOLS: &str = "tools/list";
pub const LIST_PROMPTS: &str = "prompts/list";
pub const LIST_RESOURCES: &str = "resources/list";
pub const LIST_TEMPLATES: &str = "resources/templates/list";
pub const COMPLETE: &str = "completion/complete";
pub const GET_TASK: &str = "tasks/get";
pub const TASK_RESULT: &str = "tasks/result";
pub const CANCEL_TASK: &str = "tasks/cancel";

pub const CALL_TOOL: &str = "tools/call";
pub const READ_RESOURCE: &str = "resources/read";
pub const GET_PROMPT: &str = "prompts/get";

pub const ELICIT: &str = "elicitation/create";
pub const SAMPLE: &str = "sampling/createMessage";

pub const INITIALIZED: &str = "notifications/initialized";
pub const CANCELLED: &str = "notifications/cancelled";
pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
pub const PROMPTS_CHANGED: &str = "notifications/prompts/list_changed";
pub const RESOURCES_CHANGED: &str = "notifications/resources/list_changed";
pub const RESOURCE_UPDATED: &str = "notifications/resources/updated";
pub const PROGRESS: &str = "notifications/progress";
pub const LOG: &str = "notifications/message";
pub const LISTENING: &str = "notifications/subscriptions/acknowledged";
pub const LEGACY_TASK_STATUS: &str = "notifications/tasks/status";
pub const TASK_STATUS: &str = "notifications/tasks";

/// A client's requests that act, or that fetch content.
pub const CALLS: &[&str] = &[CALL_TOOL, READ_RESOURCE, GET_PROMPT];

/// A client's other requests: they set up the session, list what there is, or follow up an earlier call.
pub const HOUSEKEEPING: &[&str] = &[
    INITIALIZE,
    DISCOVER,
    PING,
    SET_LOG_LEVEL,
    LISTEN,
    SUBSCRIBE,
    UNSUBSCRIBE,
    LIST_TOOLS,
    GET_TASK,
    TASK_RESULT,
    CANCEL_TASK,
    "tasks/list",
    "tasks/update",
    LIST_RESOURCES,
    LIST_TEMPLATES,
    LIST_PROMPTS,
    COMPLETE,
];

/// What a server may ask in the middle of a call, each with the capability that it needs. Roots it asks for sooner.
pub const INPUTS: [(&str, &str); 2] = [(ELICIT, "elicitation"), (SAMPLE, "sampling")];

/// The requests that the modern era no longer has.
pub const LEGACY_ONLY: &[&str] = &[INITIALIZE, PING, SET_LOG_LEVEL, SUBSCRIBE, UNSUBSCRIBE];

/// The requests whose modern result says how long it may be kept.
pub const CACHEABLE: &[&str] = &[DISCOVER, LIST_TOOLS, LIST_PROMPTS, LIST_RESOURCES, LIST_TEMPLATES, READ_RESOURCE];

/// Each notice of a changed list, with the key that asks for it in `subscriptions/listen`.
pub const LIST_CHANGES: [(&str, &str); 3] = [
    (TOOLS_CHANGED, "toolsListChanged"),
    (PROMPTS_CHANGED, "promptsListChanged"),
    (RESOURCES_CHANGED, "resourcesListChanged"),
];

/// The one of `known` that `name` is, in any letter case.
pub fn like(name: &str, known: &[&'static str]) -> Option<&'static str> {
    known.iter().copied().find(|known| known.eq_ignore_ascii_case(name))
}

/// The one of `known` that a lenient parser might take a message's method for.
pub fn named_in(envelope: &Object<'_>, known: &[&'static str]) -> Option<&'static str> {
    let mut methods = envelope.members().filter(|(key, _)| key.eq_ignore_ascii_case("method"));
    methods.find_map(|(_, name)| like(&nodgate_json::text(name)?, known))
}
