//! Serves the console at `/console/` and a customer's page at `/portal/`, from files that are built into the binary.

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use include_dir::{Dir, include_dir};
use snug_api::Code;

use crate::reply::Reply;
use crate::request::Path;

/// Only its own files and the API. With no Trusted Types policy allowed, the browser refuses to parse text as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/console/src");

pub fn routes() -> Router {
    // Relative, so that it also works under a proxy's prefix.
    let to_console = get(Redirect::temporary("console/"));
    let files = get(async |Path(name): Path<String>| file(&name));
    Router::new()
        .route("/", to_console.clone())
        .route("/console", to_console)
        .route("/console/", get(async || file("index.html")))
        .route("/console/{*name}", files.clone())
        .route("/portal/", get(async || file("portal.html")))
        // Under its own path, so that a proxy need not pass `/console/` on to customers.
        .route("/portal/{*name}", files)
}

fn file(name: &str) -> Reply {
    let file =
        FILES.get_file(name).ok_or_else(|| Code::NotFound.because(format!("the console has no file {name:?}")))?;
    let headers = [
        (CONTENT_TYPE, mime_guess::from_path(name).first_raw().unwrap_or_default()),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
        // The files are small, and those of two releases must not be mixed.
        (CACHE_CONTROL, "no-cache"),
    ];
    Ok((headers, file.contents()).into_response())
}
