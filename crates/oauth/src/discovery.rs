//! Finding a server's issuer (RFC 9728), and that issuer's endpoints (RFC 8414 and OpenID Connect).

use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use crate::authorization::Scopes;
use crate::reach::Reach;
use crate::web::{self, site};
use crate::{Result, quote};

#[derive(Deserialize)]
pub(crate) struct Resource {
    pub(crate) resource: String,
    authorization_servers: Vec<String>,
    pub(crate) scopes_supported: Option<Scopes>,
}

#[derive(Deserialize)]
pub(crate) struct Issuer {
    pub(crate) issuer: String,
    pub(crate) authorization_endpoint: Url,
    pub(crate) token_endpoint: Url,
    pub(crate) registration_endpoint: Option<Url>,
    pub(crate) revocation_endpoint: Option<Url>,
    pub(crate) scopes_supported: Option<Scopes>,
    pub(crate) token_endpoint_auth_methods_supported: Option<Vec<String>>,
    pub(crate) client_id_metadata_document_supported: Option<bool>,
    pub(crate) authorization_response_iss_parameter_supported: Option<bool>,
    code_challenge_methods_supported: Option<Vec<String>>,
}

impl Resource {
    /// `named` is where the server's challenge says that it is.
    pub(crate) async fn find(server: &Url, named: Option<&Url>, reach: Option<Reach>) -> Result<Option<Self>> {
        let mut places = Vec::new();
        if let (Some(named), Some(reach)) = (named, reach) {
            reach.check(named).await.map(|()| places.push(named.clone()))?;
        }
        places.extend([path(server), ""].map(|it| at(server, &format!("/.well-known/oauth-protected-resource{it}"))));
        match first_document::<Self>(places).await? {
            // Or this server could collect tokens that are meant for another.
            Some(found) if !covers(&found.resource, server) => {
                Err(format!("its metadata describes another server, {}", quote(&found.resource)))
            }
            found => Ok(found),
        }
    }

    /// The first issuer that it names, unless it still names the one that was used `before`.
    pub(crate) async fn issuer(&self, before: Option<&str>, reach: Reach) -> Result<Issuer> {
        let names = || self.authorization_servers.iter();
        let name = names().find(|name| before.is_some_and(|before| is_same(name, before))).or(names().next());
        let name = name.ok_or("its metadata names no issuer")?;
        Issuer::find(name, reach).await?.ok_or(format!("its issuer, {}, publishes no usable metadata", quote(name)))
    }

    /// A server of revision 2025-03-26 has no metadata. It is its own issuer, by default at fixed paths.
    pub(crate) async fn assume(server: &Url, reach: Reach) -> Result<(Self, Issuer)> {
        let issuer = Issuer::find(&site(server), reach).await?.unwrap_or_else(|| Issuer {
            issuer: site(server),
            authorization_endpoint: at(server, "/authorize"),
            token_endpoint: at(server, "/token"),
            registration_endpoint: Some(at(server, "/register")),
            revocation_endpoint: None,
            scopes_supported: None,
            token_endpoint_auth_methods_supported: None,
            client_id_metadata_document_supported: None,
            authorization_response_iss_parameter_supported: None,
            code_challenge_methods_supported: None,
        });
        let resource = format!("{}{}", site(server), path(server));
        Ok((Self { resource, authorization_servers: Vec::new(), scopes_supported: None }, issuer))
    }
}

impl Issuer {
    async fn find(name: &str, reach: Reach) -> Result<Option<Self>> {
        let url = Url::parse(name).map_err(|_| format!("its issuer, {}, is not a URL", quote(name)))?;
        reach.check(&url).await?;
        let tenant = path(&url);
        let places = [
            format!("/.well-known/oauth-authorization-server{tenant}"),
            format!("/.well-known/openid-configuration{tenant}"),
            format!("{tenant}/.well-known/openid-configuration"),
        ];
        let Some(found) = first_document::<Self>(places.map(|place| at(&url, &place)).into()).await? else {
            return Ok(None);
        };
        if !is_same(&found.issuer, name) {
            return Err(format!("the metadata of {} claims to be that of {}", quote(name), quote(&found.issuer)));
        }
        if !found.code_challenge_methods_supported.iter().flatten().any(|method| method == "S256") {
            return Err(format!("its issuer, {}, does not offer PKCE with S256", quote(name)));
        }
        let optional = found.registration_endpoint.iter().chain(&found.revocation_endpoint);
        for endpoint in [&found.authorization_endpoint, &found.token_endpoint].into_iter().chain(optional) {
            reach.check(endpoint).await?;
        }
        Ok(Some(found))
    }
}

async fn first_document<T: DeserializeOwned>(places: Vec<Url>) -> Result<Option<T>> {
    for place in places.into_iter().unique() {
        if let Some(found) = web::document(&place).await? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// Servers often add or drop their issuer's final slash. Both spellings have one document, so neither is another's.
fn is_same(issuer: &str, other: &str) -> bool {
    issuer.trim_end_matches('/') == other.trim_end_matches('/')
}

fn covers(resource: &str, server: &Url) -> bool {
    Url::parse(resource).is_ok_and(|resource| {
        resource.origin() == server.origin()
            && format!("{}/", path(server)).starts_with(&format!("{}/", path(&resource)))
    })
}

fn path(url: &Url) -> &str {
    url.path().trim_end_matches('/')
}

fn at(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(path);
    url.set_query(None);
    url.set_fragment(None);
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_covers_the_paths_under_it_on_its_own_origin() {
        let server = "https://a.test/v1/mcp?key=1".parse().unwrap();
        for resource in ["https://a.test", "https://A.test:443/v1/", "https://a.test/v1/mcp"] {
            assert!(covers(resource, &server), "{resource}");
        }
        for resource in ["http://a.test", "https://a.test:1", "https://a.test/v", "https://a.test/v1/mcp/b", "a.test"] {
            assert!(!covers(resource, &server), "{resource}");
        }
    }
}
