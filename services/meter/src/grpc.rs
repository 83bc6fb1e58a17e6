//! The gRPC edge: it finds the caller, and converts.

use std::sync::Arc;

use snug_proto::meter::meter_service_server::MeterService;
use snug_proto::meter::*;
use snug_runtime::auth::{Principal, Scope, Verifier};
use snug_runtime::list::Page;
use snug_runtime::server::Reply;
use snug_runtime::{Error, Result, listing};
use tonic::Request;

use crate::meter::Meter;
use crate::metric;
use crate::users::whose;

pub struct Grpc {
    pub meter: Arc<Meter>,
    pub verifier: Arc<Verifier>,
}

impl Grpc {
    async fn admin<T>(&self, request: Request<T>) -> Result<(Arc<Principal>, T)> {
        self.verifier.open_with(Scope::MeterAdmin, request).await
    }
}

#[tonic::async_trait]
impl MeterService for Grpc {
    async fn create_metric(&self, request: Request<CreateMetricRequest>) -> Reply<CreateMetricResponse> {
        let (admin, request) = self.admin(request).await?;
        let metric = request.metric.unwrap_or_default();
        metric::check_name(&metric.name)?;
        let metric = self.meter.metrics.create(&admin, metric.name.clone(), metric.try_into()?).await?;
        Ok(CreateMetricResponse { metric: Some(Metric::from(&metric)) }.into())
    }

    async fn get_metric(&self, request: Request<GetMetricRequest>) -> Reply<GetMetricResponse> {
        let (_, request) = self.verifier.open(request).await?;
        Ok(GetMetricResponse { metric: Some(Metric::from(&*self.meter.metrics.get(&request.name).await?)) }.into())
    }

    async fn list_metrics(&self, request: Request<ListMetricsRequest>) -> Reply<ListMetricsResponse> {
        let (_, request) = self.verifier.open(request).await?;
        let listing = listing!(request, &["name", "created_at", "updated_at"])?;
        let (metrics, total) = self.meter.metrics.list(&listing).await?;
        let metrics = metrics.iter().map(Metric::from).collect();
        Ok(ListMetricsResponse { metrics, total, page: listing.page.number, page_size: listing.page.size }.into())
    }

    async fn update_metric(&self, request: Request<UpdateMetricRequest>) -> Reply<UpdateMetricResponse> {
        let (admin, request) = self.admin(request).await?;
        let mask = request.update_mask.ok_or_else(|| Error::invalid("update_mask is required"))?;
        let patch = |metric: &metric::Metric| metric.patched(request.metric.unwrap_or_default(), &mask.paths);
        let metric = self.meter.metrics.update(&admin, &request.name, patch).await?;
        Ok(UpdateMetricResponse { metric: Some(Metric::from(&metric)) }.into())
    }

    async fn delete_metric(&self, request: Request<DeleteMetricRequest>) -> Reply<DeleteMetricResponse> {
        let (admin, request) = self.admin(request).await?;
        self.meter.metrics.delete(&admin, &request.name, request.force).await?;
        Ok(DeleteMetricResponse { deleted: true }.into())
    }

    async fn ingest(&self, request: Request<IngestRequest>) -> Reply<IngestResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        Ok(self.meter.ingest(&caller, request).await?.into())
    }

    async fn void(&self, request: Request<VoidRequest>) -> Reply<VoidResponse> {
        let (admin, request) = self.admin(request).await?;
        Ok(self.meter.void(&admin, request).await?.into())
    }

    async fn check(&self, request: Request<CheckRequest>) -> Reply<CheckResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        Ok(self.meter.check(&caller, request).await?.into())
    }

    async fn reserve(&self, request: Request<ReserveRequest>) -> Reply<ReserveResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        Ok(self.meter.reserve(&caller, request).await?.into())
    }

    async fn commit(&self, request: Request<CommitRequest>) -> Reply<CommitResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        Ok(self.meter.commit(&caller, request).await?.into())
    }

    async fn get_usage(&self, request: Request<GetUsageRequest>) -> Reply<GetUsageResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        Ok(self.meter.usage(&caller, request).await?.into())
    }

    async fn get_top(&self, request: Request<GetTopRequest>) -> Reply<GetTopResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        Ok(self.meter.top(&caller, request).await?.into())
    }

    async fn get_report(&self, request: Request<GetReportRequest>) -> Reply<GetReportResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        Ok(self.meter.report(&caller, request).await?.into())
    }

    async fn create_grant(&self, request: Request<CreateGrantRequest>) -> Reply<CreateGrantResponse> {
        let (admin, request) = self.admin(request).await?;
        Ok(self.meter.grant(&admin, request).await?.into())
    }

    async fn list_alarms(&self, request: Request<ListAlarmsRequest>) -> Reply<ListAlarmsResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        let (whose, page) =
            (whose(&caller, request.user_id, request.all_users)?, Page::new(request.page, request.page_size));
        let metric = self.meter.metrics.get(&request.metric).await?;
        let (alarms, total) = self.meter.queries.alarms(&metric, &whose, page).await?;
        Ok(ListAlarmsResponse { count: alarms.len() as i64, alarms, total, page: page.number, page_size: page.size }
            .into())
    }

    async fn set_user(&self, request: Request<SetUserRequest>) -> Reply<SetUserResponse> {
        let (admin, request) = self.admin(request).await?;
        let user = self
            .meter
            .set_user(&admin, &request.metric, request.user_id, Some(request.user.unwrap_or_default()))
            .await?;
        Ok(SetUserResponse { user }.into())
    }

    async fn get_user(&self, request: Request<GetUserRequest>) -> Reply<GetUserResponse> {
        let (_, request) = self.admin(request).await?;
        Ok(GetUserResponse { user: Some(self.meter.user(&request.metric, request.user_id).await?) }.into())
    }

    async fn list_users(&self, request: Request<ListUsersRequest>) -> Reply<ListUsersResponse> {
        let (_, request) = self.admin(request).await?;
        let (listing, metric) = (listing!(request, &["user_id"])?, self.meter.metrics.get(&request.metric).await?);
        let _turn = self.meter.long_read().await?;
        let (users, total) = self.meter.queries.users(&metric, &listing).await?;
        let users = users.into_iter().map(|(user, terms)| terms.message(&user)).collect();
        Ok(ListUsersResponse { users, total, page: listing.page.number, page_size: listing.page.size }.into())
    }

    async fn delete_user(&self, request: Request<DeleteUserRequest>) -> Reply<DeleteUserResponse> {
        let (admin, request) = self.admin(request).await?;
        self.meter.set_user(&admin, &request.metric, request.user_id, None).await?;
        Ok(DeleteUserResponse { deleted: true }.into())
    }
}
