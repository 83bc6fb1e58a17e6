//! The gRPC edge: it finds the caller, and converts.

use snug_api::{Editor, Error, Reply, listing, principal, refusals};
use snug_proto::throttle::throttle_service_server::ThrottleService;
use snug_proto::throttle::*;
use tonic::Request;

use crate::overrides::{Choice, check_pattern};
use crate::plan::{self, Definition};
use crate::subject::Target;
use crate::throttle::Throttle;

pub struct Grpc {
    pub throttle: Throttle,
}

#[tonic::async_trait]
impl ThrottleService for Grpc {
    async fn create_plan(&self, request: Request<CreatePlanRequest>) -> Reply<CreatePlanResponse> {
        let (caller, request) = principal::open(request)?;
        let plan = request.plan.unwrap_or_default();
        let id = plan.id.clone();
        let definition = Definition::first(&caller, plan, &self.throttle.config)?;
        let plan = self.throttle.plans.create(&caller, id, definition).await?;
        Ok(CreatePlanResponse { plan: Some(Plan::from(&plan)) }.into())
    }

    async fn get_plan(&self, request: Request<GetPlanRequest>) -> Reply<GetPlanResponse> {
        let (caller, request) = principal::open(request)?;
        let plan = self.throttle.plans.get(&caller.owner, &request.id).await?;
        Ok(GetPlanResponse { plan: Some(Plan::from(&*plan)) }.into())
    }

    async fn list_plans(&self, request: Request<ListPlansRequest>) -> Reply<ListPlansResponse> {
        let (caller, request) = principal::open(request)?;
        if request.page.is_some_and(|page| page < 1) {
            return Err(Error::invalid("page must be 1 or more").into());
        }
        let listing = listing!(request, &["created_at", "updated_at", "id"])?;
        let (plans, total) = self.throttle.plans.list(&caller.owner, &request.tag, &listing).await?;
        let plans = plans.iter().map(Plan::from).collect();
        let read_only = plan::check_maker(&caller, &self.throttle.config).is_err();
        Ok(ListPlansResponse { plans, total, page: listing.page.number, page_size: listing.page.size, read_only }
            .into())
    }

    async fn update_plan(&self, request: Request<UpdatePlanRequest>) -> Reply<UpdatePlanResponse> {
        let (caller, request) = Editor::open(request)?;
        let mask = request.update_mask.ok_or_else(|| Error::invalid("update_mask is required"))?;
        let patch = |plan: &plan::Plan| plan.patched(request.plan.unwrap_or_default(), &mask, &self.throttle.config);
        let plan = self.throttle.plans.update(&caller, &request.id, patch).await?;
        Ok(UpdatePlanResponse { plan: Some(Plan::from(&plan)) }.into())
    }

    async fn delete_plan(&self, request: Request<DeletePlanRequest>) -> Reply<DeletePlanResponse> {
        let (caller, request) = Editor::open(request)?;
        self.throttle.plans.delete(&caller, &request.id).await?;
        Ok(DeletePlanResponse { deleted: true }.into())
    }

    async fn check(&self, request: Request<CheckRequest>) -> Reply<CheckResponse> {
        let (caller, request) = principal::open(request)?;
        Ok(self.throttle.check(&caller.owner, request).await?.into())
    }

    async fn batch_check(&self, request: Request<BatchCheckRequest>) -> Reply<BatchCheckResponse> {
        let (caller, request) = principal::open(request)?;
        Ok(self.throttle.batch(&caller.owner, request).await?.into())
    }

    async fn set_override(&self, request: Request<SetOverrideRequest>) -> Reply<SetOverrideResponse> {
        let (caller, request) = Editor::open(request)?;
        let entry = request.entry.unwrap_or_default();
        let subject = entry.subject.clone();
        let choice = Choice::new(entry)?;
        let entry = self.throttle.plans.set_override(&caller, &request.plan_id, &subject, Some(choice)).await?;
        Ok(SetOverrideResponse { entry }.into())
    }

    async fn list_overrides(&self, request: Request<ListOverridesRequest>) -> Reply<ListOverridesResponse> {
        let (caller, request) = principal::open(request)?;
        let listing = listing!(request, &["subject", "updated_at"])?;
        let plan = self.throttle.plans.get(&caller.owner, &request.plan_id).await?;
        let (overrides, total) = plan.overrides.list(&listing);
        Ok(ListOverridesResponse { overrides, total, page: listing.page.number, page_size: listing.page.size }.into())
    }

    async fn delete_override(&self, request: Request<DeleteOverrideRequest>) -> Reply<DeleteOverrideResponse> {
        let (caller, request) = Editor::open(request)?;
        check_pattern(&request.subject)?;
        self.throttle.plans.set_override(&caller, &request.plan_id, &request.subject, None).await?;
        Ok(DeleteOverrideResponse { deleted: true }.into())
    }

    async fn dry_run(&self, request: Request<DryRunRequest>) -> Reply<DryRunResponse> {
        let (caller, request) = principal::open(request)?;
        let mut run = self.throttle.plans.dry_run(&caller, &self.throttle.config).await?;
        let refusals = refusals!(Refusal, for change in request.changes => run.make(change).await);
        Ok(DryRunResponse { refusals }.into())
    }

    async fn peek(&self, request: Request<PeekRequest>) -> Reply<PeekResponse> {
        let (caller, request) = principal::open(request)?;
        Ok(self.throttle.peek(&caller.owner, request).await?.into())
    }

    async fn refund(&self, request: Request<RefundRequest>) -> Reply<RefundResponse> {
        let (caller, request) = principal::open(request)?;
        Ok(self.throttle.refund(&caller.owner, request).await?.into())
    }

    async fn release(&self, request: Request<ReleaseRequest>) -> Reply<ReleaseResponse> {
        let (caller, request) = principal::open(request)?;
        Ok(self.throttle.release(&caller.owner, request).await?.into())
    }

    async fn cancel(&self, request: Request<CancelRequest>) -> Reply<CancelResponse> {
        let (caller, request) = principal::open(request)?;
        self.throttle.cancel(&caller.owner, request).await?;
        Ok(CancelResponse {}.into())
    }

    async fn renew(&self, request: Request<RenewRequest>) -> Reply<RenewResponse> {
        let (caller, request) = principal::open(request)?;
        Ok(self.throttle.renew(&caller.owner, request).await?.into())
    }

    async fn get_activity(&self, request: Request<GetActivityRequest>) -> Reply<GetActivityResponse> {
        let (caller, request) = principal::open(request)?;
        let plan = self.throttle.plans.get(&caller.owner, &request.plan_id).await?;
        Ok(self.throttle.activity.overview(plan.space, request.minutes).await?.into())
    }

    async fn list_denials(&self, request: Request<ListDenialsRequest>) -> Reply<ListDenialsResponse> {
        let (caller, request) = principal::open(request)?;
        let plan = self.throttle.plans.get(&caller.owner, &request.plan_id).await?;
        let Target { subject, .. } = Target::new(request.subject, String::new())?;
        Ok(self.throttle.activity.denials(plan.space, request.minutes, &subject).await?.into())
    }

    async fn reset(&self, request: Request<ResetRequest>) -> Reply<ResetResponse> {
        let (caller, request) = principal::open(request)?;
        self.throttle.reset(&caller, request).await?;
        Ok(ResetResponse { reset: true }.into())
    }

    async fn get_stats(&self, request: Request<GetStatsRequest>) -> Reply<GetStatsResponse> {
        let (caller, request) = principal::open(request)?;
        Ok(self.throttle.stats(&caller.owner, &request.plan_id).await?.into())
    }
}
