//! The gRPC edge: it finds the caller, and converts.

use std::sync::Arc;
use std::time::Duration;

use snug_api::list::Listing;
use snug_api::{Code, Editor, Error, Reply, Result, listing, refusals, text};
use snug_auth::Verifier;
use snug_bucket::Limits;
use snug_proto::platform_limiter::platform_limiter_service_server::PlatformLimiterService;
use snug_proto::platform_limiter::*;
use tonic::Request;
use tonic::metadata::MetadataMap;

use crate::limiter::Limiter;
use crate::messages::{self, RuleMessage};
use crate::principal::Metered;
use crate::rules::{Assignment, Kind, Rule};
use crate::store::Write;
use crate::target::Target;

/// For the identity provider. A longer wait would fail open, and so let a made-up key id go unmetered.
const KEY_PATIENCE: Duration = Duration::from_millis(100);

pub struct Grpc {
    pub limiter: Limiter,
    pub verifier: Arc<Verifier>,
}

impl Grpc {
    /// Whom a trusted proxy named, or else the token's `sub`, or else the address.
    async fn metered(&self, metadata: &MetadataMap, client: Option<Client>) -> Result<Metered> {
        let Client { address, principal_id } = client.unwrap_or_default();
        if self.limiter.config.proxy_names_principals
            && text::name("principal_id", &principal_id, text::MAX_PRINCIPAL_BYTES).is_ok()
        {
            return Ok(Metered::named(principal_id));
        }
        let caller = self.verifier.caller(metadata);
        if address.is_empty() {
            return Ok(Metered::caller(&*caller.await?));
        }
        let provisional = match tokio::time::timeout(KEY_PATIENCE, caller).await {
            Ok(Ok(caller)) => return Ok(Metered::caller(&caller)),
            Ok(Err(error)) => !matches!(error.code, Code::Unauthorized | Code::Forbidden),
            Err(_) => true,
        };
        let address = address.parse().map_err(|_| Error::invalid("address must be an IP address"))?;
        Ok(Metered { provisional, ..Metered::address(address) })
    }

    /// Replaces the rule `id`, or else creates one.
    async fn put<M: RuleMessage>(&self, admin: &Editor, id: Option<String>, rule: Option<M>) -> Result<Option<M>> {
        let write = if id.is_some() { Write::Replace } else { Write::Create };
        let rule = rule.unwrap_or_default().into_rule(id)?;
        Ok(Some(self.show(&self.limiter.catalog.put_rule(admin, write, rule).await?)))
    }

    fn show<M: RuleMessage>(&self, rule: &Rule) -> M {
        M::among(rule, &self.limiter.catalog.rules())
    }

    fn get<M: RuleMessage>(&self, id: &str) -> Result<Option<M>> {
        Ok(Some(self.show(&*self.limiter.catalog.rule(M::KIND, id)?)))
    }

    fn list<M: RuleMessage>(&self, listing: Listing) -> (Vec<M>, i64, i64, i64) {
        let (rules, total) = self.limiter.catalog.list_rules(M::KIND, &listing);
        (rules.iter().map(|rule| self.show(rule)).collect(), total, listing.page.number, listing.page.size)
    }

    async fn put_user(&self, admin: &Editor, write: Write, user: User) -> Result<Option<User>> {
        Ok(Some(User::from(&self.limiter.catalog.put_user(admin, write, Assignment::try_from(user)?).await?)))
    }
}

#[tonic::async_trait]
impl PlatformLimiterService for Grpc {
    async fn admit(&self, request: Request<AdmitRequest>) -> Reply<AdmitResponse> {
        let (metadata, _, request) = request.into_parts();
        let principal = self.metered(&metadata, request.client).await?;
        let target = Target::sent(&request.method, &request.path, request.preflight)?;
        Ok(self.limiter.admit(&principal, &target).await?.into())
    }

    async fn get_budget(&self, request: Request<GetBudgetRequest>) -> Reply<GetBudgetResponse> {
        let (metadata, _, request) = request.into_parts();
        let principal = self.metered(&metadata, request.client).await?;
        Ok(self.limiter.budget(principal, &request.method, request.endpoint).await?.into())
    }

    async fn resolve(&self, request: Request<ResolveRequest>) -> Reply<ResolveResponse> {
        let request = request.into_inner();
        let principal = Metered::from_id(request.principal_id)?;
        Ok(self.limiter.explain(principal, &request.method, request.endpoint).await?.into())
    }

    async fn get_default(&self, _: Request<GetDefaultRequest>) -> Reply<GetDefaultResponse> {
        Ok(GetDefaultResponse { limit: Some(messages::default_tier(self.limiter.catalog.rules().default.limits)) }
            .into())
    }

    async fn update_default(&self, request: Request<UpdateDefaultRequest>) -> Reply<UpdateDefaultResponse> {
        let (admin, request) = Editor::open(request)?;
        let Limit { max_requests, window_seconds, .. } = request.limit.unwrap_or_default();
        let limits = Limits::new(max_requests, window_seconds)?;
        self.limiter.catalog.set_default(&admin, limits).await?;
        Ok(UpdateDefaultResponse { limit: Some(messages::default_tier(limits)) }.into())
    }

    async fn create_tier(&self, request: Request<CreateTierRequest>) -> Reply<CreateTierResponse> {
        let (admin, request) = Editor::open(request)?;
        Ok(CreateTierResponse { tier: self.put(&admin, None, request.tier).await? }.into())
    }

    async fn get_tier(&self, request: Request<GetTierRequest>) -> Reply<GetTierResponse> {
        Ok(GetTierResponse { tier: self.get(&request.get_ref().name)? }.into())
    }

    async fn list_tiers(&self, request: Request<ListTiersRequest>) -> Reply<ListTiersResponse> {
        let request = request.into_inner();
        let (tiers, total, page, page_size) = self.list(listing!(request, Tier::SORT_KEYS)?);
        Ok(ListTiersResponse { tiers, total, page, page_size }.into())
    }

    async fn update_tier(&self, request: Request<UpdateTierRequest>) -> Reply<UpdateTierResponse> {
        let (admin, request) = Editor::open(request)?;
        Ok(UpdateTierResponse { tier: self.put(&admin, Some(request.name), request.tier).await? }.into())
    }

    async fn delete_tier(&self, request: Request<DeleteTierRequest>) -> Reply<DeleteTierResponse> {
        let (admin, request) = Editor::open(request)?;
        self.limiter.catalog.delete_rule(&admin, Kind::Tier, &request.name).await?;
        Ok(DeleteTierResponse { deleted: true }.into())
    }

    async fn create_module(&self, request: Request<CreateModuleRequest>) -> Reply<CreateModuleResponse> {
        let (admin, request) = Editor::open(request)?;
        Ok(CreateModuleResponse { rule: self.put(&admin, None, request.rule).await? }.into())
    }

    async fn get_module(&self, request: Request<GetModuleRequest>) -> Reply<GetModuleResponse> {
        Ok(GetModuleResponse { rule: self.get(&request.get_ref().module)? }.into())
    }

    async fn list_modules(&self, request: Request<ListModulesRequest>) -> Reply<ListModulesResponse> {
        let request = request.into_inner();
        let (modules, total, page, page_size) = self.list(listing!(request, ModuleRule::SORT_KEYS)?);
        Ok(ListModulesResponse { modules, total, page, page_size }.into())
    }

    async fn update_module(&self, request: Request<UpdateModuleRequest>) -> Reply<UpdateModuleResponse> {
        let (admin, request) = Editor::open(request)?;
        Ok(UpdateModuleResponse { rule: self.put(&admin, Some(request.module), request.rule).await? }.into())
    }

    async fn delete_module(&self, request: Request<DeleteModuleRequest>) -> Reply<DeleteModuleResponse> {
        let (admin, request) = Editor::open(request)?;
        self.limiter.catalog.delete_rule(&admin, Kind::Module, &request.module).await?;
        Ok(DeleteModuleResponse { deleted: true }.into())
    }

    async fn create_endpoint(&self, request: Request<CreateEndpointRequest>) -> Reply<CreateEndpointResponse> {
        let (admin, request) = Editor::open(request)?;
        Ok(CreateEndpointResponse { rule: self.put(&admin, None, request.rule).await? }.into())
    }

    async fn get_endpoint(&self, request: Request<GetEndpointRequest>) -> Reply<GetEndpointResponse> {
        Ok(GetEndpointResponse { rule: self.get(&request.get_ref().id)? }.into())
    }

    async fn list_endpoints(&self, request: Request<ListEndpointsRequest>) -> Reply<ListEndpointsResponse> {
        let request = request.into_inner();
        let (endpoints, total, page, page_size) = self.list(listing!(request, EndpointRule::SORT_KEYS)?);
        Ok(ListEndpointsResponse { endpoints, total, page, page_size }.into())
    }

    async fn update_endpoint(&self, request: Request<UpdateEndpointRequest>) -> Reply<UpdateEndpointResponse> {
        let (admin, request) = Editor::open(request)?;
        Ok(UpdateEndpointResponse { rule: self.put(&admin, Some(request.id), request.rule).await? }.into())
    }

    async fn delete_endpoint(&self, request: Request<DeleteEndpointRequest>) -> Reply<DeleteEndpointResponse> {
        let (admin, request) = Editor::open(request)?;
        self.limiter.catalog.delete_rule(&admin, Kind::Endpoint, &request.id).await?;
        Ok(DeleteEndpointResponse { deleted: true }.into())
    }

    async fn create_user(&self, request: Request<CreateUserRequest>) -> Reply<CreateUserResponse> {
        let (admin, request) = Editor::open(request)?;
        Ok(CreateUserResponse { user: self.put_user(&admin, Write::Create, request.user.unwrap_or_default()).await? }
            .into())
    }

    async fn get_user(&self, request: Request<GetUserRequest>) -> Reply<GetUserResponse> {
        let id = Metered::from_id(request.into_inner().principal_id)?.id;
        Ok(GetUserResponse { user: Some(User::from(&*self.limiter.catalog.user(&id)?)) }.into())
    }

    async fn list_users(&self, request: Request<ListUsersRequest>) -> Reply<ListUsersResponse> {
        let request = request.into_inner();
        let listing = listing!(request, &["principal_id", "created_at", "updated_at"])?;
        let (users, total) = self.limiter.catalog.list_users(&listing, request.bypass);
        let users = users.iter().map(|user| User::from(&**user)).collect();
        Ok(ListUsersResponse { users, total, page: listing.page.number, page_size: listing.page.size }.into())
    }

    async fn update_user(&self, request: Request<UpdateUserRequest>) -> Reply<UpdateUserResponse> {
        let (admin, request) = Editor::open(request)?;
        let mut user = request.user.unwrap_or_default();
        user.principal_id = messages::same_name("user", request.principal_id, &user.principal_id)?;
        Ok(UpdateUserResponse { user: self.put_user(&admin, Write::Replace, user).await? }.into())
    }

    async fn delete_user(&self, request: Request<DeleteUserRequest>) -> Reply<DeleteUserResponse> {
        let (admin, request) = Editor::open(request)?;
        self.limiter.catalog.delete_user(&admin, &Metered::from_id(request.principal_id)?.id).await?;
        Ok(DeleteUserResponse { deleted: true }.into())
    }

    async fn dry_run(&self, request: Request<DryRunRequest>) -> Reply<DryRunResponse> {
        let request = request.into_inner();
        let mut run = self.limiter.catalog.dry_run().await?;
        let refusals = refusals!(Refusal, for change in request.changes => run.make(change));
        Ok(DryRunResponse { refusals }.into())
    }

    async fn clear_cache(&self, request: Request<ClearCacheRequest>) -> Reply<ClearCacheResponse> {
        self.limiter.catalog.clear_cache(&Editor::open(request)?.0).await?;
        Ok(ClearCacheResponse { cleared: true }.into())
    }
}
