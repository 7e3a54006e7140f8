//! Which client nodgate is at an issuer: one set by the user, a metadata document, or a new one (RFC 7591).

use http::Method;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::authorization::{Client, Source};
use crate::discovery::Issuer;
use crate::issuer::Objection;
use crate::{Result, Wishes, quote, web};

const BASIC: &str = "client_secret_basic";
const IN_BODY: &str = "client_secret_post";

#[derive(Deserialize)]
struct Credentials {
    client_id: String,
    client_secret: Option<String>,
    token_endpoint_auth_method: Option<String>,
}

/// `before` is the client of the last sign-in, and `back` the redirect address.
pub(crate) async fn client(issuer: &Issuer, wishes: &Wishes, before: Option<&Client>, back: &Url) -> Result<Client> {
    let known = |id: &String, secret: &Option<String>| Credentials {
        client_id: id.clone(),
        client_secret: secret.clone(),
        token_endpoint_auth_method: None,
    };
    let before_from = |source| before.filter(|client| client.source == source);
    let document = wishes.client_metadata_url.as_ref().or(before_from(Source::Document).map(|client| &client.id));
    let document = document.filter(|_| issuer.client_id_metadata_document_supported == Some(true));
    let preset = before_from(Source::Preset).filter(|_| wishes.client_metadata_url.is_none());

    let (source, credentials) = match (&wishes.client_id, preset, document) {
        (Some(id), ..) => (Source::Preset, known(id, &wishes.client_secret)),
        (_, Some(client), _) if client.issuer == issuer.issuer => (Source::Preset, known(&client.id, &client.secret)),
        (_, Some(client), _) => {
            let (old, new) = (quote(&client.issuer), quote(&issuer.issuer));
            return Err(format!("its issuer was {old} and is now {new}; give a --client-id that belongs to that one"));
        }
        (.., Some(url)) => (Source::Document, known(url, &None)),
        // Anew each time: of a client that it has forgotten, an issuer tells the browser and never us.
        _ => (Source::Dynamic, register(issuer, back).await?),
    };
    let method = credentials.token_endpoint_auth_method.as_deref().or(first_offered(issuer, &[BASIC, IN_BODY]));
    Ok(Client {
        issuer: issuer.issuer.clone(),
        token_endpoint: issuer.token_endpoint.clone(),
        revocation_endpoint: issuer.revocation_endpoint.clone(),
        is_secret_in_body: method == Some(IN_BODY),
        secret: credentials.client_secret.filter(|secret| !secret.is_empty() && method != Some("none")),
        id: credentials.client_id,
        source,
        port: wishes.port(before),
    })
}

async fn register(issuer: &Issuer, back: &Url) -> Result<Credentials> {
    let advice = "give the --client-id of a client that you have registered there, or a key in a --header";
    let refusal = |words: String| format!("its issuer, {}, {words}; {advice}", quote(&issuer.issuer));
    let endpoint = issuer.registration_endpoint.as_ref().ok_or_else(|| refusal("registers no new clients".into()))?;
    let method = first_offered(issuer, &["none", BASIC, IN_BODY]).unwrap_or("none");
    let description = json!({
        "client_name": "nodgate",
        "application_type": "native",
        "redirect_uris": [back],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    });
    let reply = web::fetch(endpoint, web::json_request(Method::POST, description.to_string().into())).await?;
    match serde_json::from_slice::<Credentials>(reply.body()) {
        Ok(credentials) if reply.status().is_success() => Ok(credentials),
        _ => {
            let objection = serde_json::from_slice::<Objection>(reply.body());
            let cause = objection.map_or(format!("HTTP {}", reply.status()), |objection| objection.in_full());
            Err(refusal(format!("did not register nodgate ({cause})")))
        }
    }
}

fn first_offered(issuer: &Issuer, methods: &[&'static str]) -> Option<&'static str> {
    let offered = issuer.token_endpoint_auth_methods_supported.as_ref()?;
    methods.iter().copied().find(|method| offered.iter().any(|it| it == method))
}
