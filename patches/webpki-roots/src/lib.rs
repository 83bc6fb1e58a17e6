//! sqlx adds this crate's CAs to the one that a connection names, and has no setting or feature to leave them out.
//! Under `verify-ca`, which checks no name, any public certificate would then pass for PostgreSQL's.

pub const TLS_SERVER_ROOTS: &[rustls_pki_types::TrustAnchor<'static>] = &[];
