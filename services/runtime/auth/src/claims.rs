//! Reads the caller from a token's claims, wherever its issuer puts them.

use serde_json::{Value, json};
use snug_api::principal::{Bearer, Principal};
use snug_api::{Error, Result, text};
use snug_base::Settings;

/// Which claims say what.
pub(crate) struct Layout {
    owner: String,
    scopes: Vec<String>,
    scope_prefix: String,
    audience: String,
}

impl Layout {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let scopes = settings.text("SNUG_JWT_SCOPE_CLAIM")?.unwrap_or("scope");
        Ok(Self {
            owner: settings.text("SNUG_JWT_OWNER_CLAIM")?.unwrap_or("sub").to_owned(),
            scopes: scopes.split(',').map(str::trim).filter(|path| !path.is_empty()).map(str::to_owned).collect(),
            scope_prefix: settings.text("SNUG_JWT_SCOPE_PREFIX")?.unwrap_or_default().to_owned(),
            audience: settings.text("SNUG_JWT_AUDIENCE_CLAIM")?.unwrap_or("aud").to_owned(),
        })
    }

    pub fn principal(&self, claims: &Value) -> Result<Principal> {
        let scopes = self.scopes.iter().filter_map(|path| find(claims, path)).flat_map(|claim| match claim {
            Value::Array(scopes) => scopes.iter().filter_map(Value::as_str).collect::<Vec<_>>(),
            other => other.as_str().unwrap_or_default().split_whitespace().collect(),
        });
        let scopes = scopes.filter_map(|scope| scope.strip_prefix(&self.scope_prefix)).map(str::to_owned);
        let id = name(claims, "sub")?;
        Ok(Principal { id, owner: name(claims, &self.owner)?, scopes: scopes.collect(), bearer: Bearer::Jwt })
    }

    /// Claims from which [`Self::principal`] reads one who is its own owner.
    pub fn claims(&self, sub: &str, scopes: &[String]) -> Value {
        let mut claims = json!({ "sub": sub, "scope": scopes.join(" ") });
        claims[&self.owner] = sub.into();
        if let Some(path) = self.scopes.first() {
            let prefixed: Vec<_> = scopes.iter().map(|scope| format!("{}{scope}", self.scope_prefix)).collect();
            claims[path] = prefixed.join(" ").into();
        }
        claims
    }

    pub fn check_audience(&self, claims: &Value, audiences: &[String]) -> Result<()> {
        let is_ours = |one: &Value| audiences.iter().any(|audience| one == audience);
        let path = &self.audience;
        match find(claims, path) {
            None => Err(Error::invalid(format!("the token has no {path} claim"))),
            Some(one) if is_ours(one) => Ok(()),
            Some(Value::Array(several)) if several.iter().any(is_ours) => Ok(()),
            Some(_) => Err(Error::invalid(format!("the token's {path} claim is not this server's audience"))),
        }
    }
}

fn name(claims: &Value, path: &str) -> Result<String> {
    let field = format!("the token's {path} claim");
    let name = match find(claims, path) {
        None => String::new(),
        Some(Value::String(name)) => name.clone(),
        // Any other number has been rounded, so two owners could share it.
        Some(Value::Number(number)) if !number.is_f64() => number.to_string(),
        Some(_) => return Err(Error::invalid(format!("{field} must be a string or a 64-bit integer"))),
    };
    text::name(&field, &name, text::MAX_PRINCIPAL_BYTES).map(|()| name)
}

/// A claim by a dotted path. A name on the way may have dots of its own, as a URL or `kubernetes.io` does.
fn find<'a>(claims: &'a Value, path: &str) -> Option<&'a Value> {
    let nested = || path.match_indices('.').find_map(|(dot, _)| find(claims.get(&path[..dot])?, &path[dot + 1..]));
    claims.get(path).or_else(nested).filter(|claim| !claim.is_null())
}

#[test]
fn the_claims_that_a_layout_writes_are_those_that_it_reads() {
    let settings = [
        ("SNUG_JWT_OWNER_CLAIM", "kubernetes.io.namespace"),
        ("SNUG_JWT_SCOPE_CLAIM", "roles,scp"),
        ("SNUG_JWT_SCOPE_PREFIX", "snug/"),
    ];
    let layout = Layout::new(&settings.into_iter().collect()).unwrap();
    let principal = layout.principal(&layout.claims("me", &["admin".into()])).unwrap();
    assert_eq!(principal.owner, "me");
    assert_eq!(principal.scopes, ["admin"]);
}
