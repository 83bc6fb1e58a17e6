//! The handlers that the build script writes from the contracts: a module for each service.

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::caller::{Caller, Editor};
use crate::reply::{Envelope, Reply, enveloped, etag_header, replay_header};
use crate::request::{Body, IdempotencyKey, Large, Patch, Path, Query, read_with_dates};
use crate::upstream::{Transport, call};

include!(concat!(env!("OUT_DIR"), "/routes.rs"));

/// The manual's page of routes, as it should be.
pub const ROUTES_PAGE: &str = include_str!(concat!(env!("OUT_DIR"), "/routes.md"));
