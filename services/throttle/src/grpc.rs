//! The gRPC edge: it finds the caller, and converts.

use std::sync::Arc;

use snug_proto::throttle::throttle_service_server::ThrottleService;
use snug_proto::throttle::*;
use snug_runtime::auth::Verifier;
use snug_runtime::server::Reply;
use snug_runtime::{Error, listing};
use tonic::Request;

use crate::overrides::check_pattern;
use crate::plan::{self, Definition};
use crate::throttle::Throttle;

pub struct Grpc {
    pub throttle: Throttle,
    pub verifier: Arc<Verifier>,
}

#[tonic::async_trait]
impl ThrottleService for Grpc {
    async fn create_plan(&self, request: Request<CreatePlanRequest>) -> Reply<CreatePlanResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        let plan = request.plan.unwrap_or_default();
        plan::check_id(&plan.id)?;
        let id = plan.id.clone();
        let definition = Definition::new(plan, &self.throttle.config)?;
        let plan = self.throttle.plans.create(&caller, id, definition).await?;
        Ok(CreatePlanResponse { plan: Some(Plan::from(&plan)) }.into())
    }

    async fn get_plan(&self, request: Request<GetPlanRequest>) -> Reply<GetPlanResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        let plan = self.throttle.plans.get(&caller.owner, &request.id).await?;
        Ok(GetPlanResponse { plan: Some(Plan::from(&*plan)) }.into())
    }

    async fn list_plans(&self, request: Request<ListPlansRequest>) -> Reply<ListPlansResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        if request.page.is_some_and(|page| page < 1) {
            return Err(Error::invalid("page must be 1 or more").into());
        }
        let listing = listing!(request, &["created_at", "updated_at", "id"])?;
        let (plans, total) = self.throttle.plans.list(&caller.owner, &request.tag, &listing).await?;
        let plans = plans.iter().map(Plan::from).collect();
        Ok(ListPlansResponse { plans, total, page: listing.page.number, page_size: listing.page.size }.into())
    }

    async fn update_plan(&self, request: Request<UpdatePlanRequest>) -> Reply<UpdatePlanResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        let mask = request.update_mask.ok_or_else(|| Error::invalid("update_mask is required"))?;
        let patch = |plan: &plan::Plan| plan.patched(request.plan.unwrap_or_default(), &mask, &self.throttle.config);
        let plan = self.throttle.plans.update(&caller, &request.id, patch).await?;
        Ok(UpdatePlanResponse { plan: Some(Plan::from(&plan)) }.into())
    }

    async fn delete_plan(&self, request: Request<DeletePlanRequest>) -> Reply<DeletePlanResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        self.throttle.plans.delete(&caller, &request.id).await?;
        Ok(DeletePlanResponse { deleted: true }.into())
    }

    async fn check(&self, request: Request<CheckRequest>) -> Reply<CheckResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        Ok(self.throttle.check(&caller.owner, request).await?.into())
    }

    async fn batch_check(&self, request: Request<BatchCheckRequest>) -> Reply<BatchCheckResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        Ok(self.throttle.batch(&caller.owner, request).await?.into())
    }

    async fn set_override(&self, request: Request<SetOverrideRequest>) -> Reply<SetOverrideResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        let entry = request.entry.unwrap_or_default();
        check_pattern(&entry.subject)?;
        self.throttle
            .plans
            .set_override(&caller, &request.plan_id, &entry.subject, Some(plan::limits(entry.limits)?))
            .await?;
        Ok(SetOverrideResponse { entry: Some(entry) }.into())
    }

    async fn list_overrides(&self, request: Request<ListOverridesRequest>) -> Reply<ListOverridesResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        let listing = listing!(request, &["subject", "updated_at"])?;
        let plan = self.throttle.plans.get(&caller.owner, &request.plan_id).await?;
        let (page, total) = plan.overrides.list(&listing);
        let overrides = page
            .into_iter()
            .map(|(subject, limits, _)| Override { subject, limits: plan::limits_message(limits) })
            .collect();
        Ok(ListOverridesResponse { overrides, total, page: listing.page.number, page_size: listing.page.size }.into())
    }

    async fn delete_override(&self, request: Request<DeleteOverrideRequest>) -> Reply<DeleteOverrideResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        check_pattern(&request.subject)?;
        self.throttle.plans.set_override(&caller, &request.plan_id, &request.subject, None).await?;
        Ok(DeleteOverrideResponse { deleted: true }.into())
    }

    async fn peek(&self, request: Request<PeekRequest>) -> Reply<PeekResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        Ok(self.throttle.peek(&caller.owner, request).await?.into())
    }

    async fn refund(&self, request: Request<RefundRequest>) -> Reply<RefundResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        Ok(self.throttle.refund(&caller.owner, request).await?.into())
    }

    async fn reset(&self, request: Request<ResetRequest>) -> Reply<ResetResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        self.throttle.reset(&caller, request).await?;
        Ok(ResetResponse { reset: true }.into())
    }

    async fn get_stats(&self, request: Request<GetStatsRequest>) -> Reply<GetStatsResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        Ok(self.throttle.stats(&caller.owner, &request.plan_id).await?.into())
    }
}
