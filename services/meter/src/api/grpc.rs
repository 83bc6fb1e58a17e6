//! The gRPC edge: who may make each call, and what answers it.

use std::sync::Arc;

use snug_proto::meter::meter_service_server::MeterService;
use snug_proto::meter::*;
use snug_runtime::Result;
use snug_runtime::auth::{Principal, Scope, Verifier};
use snug_runtime::server::Reply;
use tonic::Request;

use super::{alarms, check, events, grants, ingest, metrics, reads, reservations, users};
use crate::engine::Engine;

pub struct Grpc {
    pub engine: Arc<Engine>,
    pub verifier: Arc<Verifier>,
}

impl Grpc {
    async fn anyone<T>(&self, request: Request<T>) -> Result<(Arc<Principal>, T)> {
        self.verifier.open(request).await
    }

    async fn admin<T>(&self, request: Request<T>) -> Result<(Arc<Principal>, T)> {
        self.verifier.open_with(Scope::MeterAdmin, request).await
    }
}

macro_rules! calls {
    ($($method:ident($Request:ty) -> $Response:ty, for $who:ident, by $answer:path;)*) => {
        #[tonic::async_trait]
        impl MeterService for Grpc {
            $(async fn $method(&self, request: Request<$Request>) -> Reply<$Response> {
                let (caller, request) = self.$who(request).await?;
                Ok($answer(&self.engine, &caller, request).await?.into())
            })*
        }
    };
}

calls! {
    create_metric(CreateMetricRequest) -> CreateMetricResponse, for admin, by metrics::create;
    get_metric(GetMetricRequest) -> GetMetricResponse, for anyone, by metrics::get;
    list_metrics(ListMetricsRequest) -> ListMetricsResponse, for anyone, by metrics::list;
    update_metric(UpdateMetricRequest) -> UpdateMetricResponse, for admin, by metrics::update;
    delete_metric(DeleteMetricRequest) -> DeleteMetricResponse, for admin, by metrics::delete;
    ingest(IngestRequest) -> IngestResponse, for anyone, by ingest::ingest;
    void(VoidRequest) -> VoidResponse, for admin, by ingest::void;
    check(CheckRequest) -> CheckResponse, for anyone, by check::check;
    reserve(ReserveRequest) -> ReserveResponse, for anyone, by reservations::reserve;
    commit(CommitRequest) -> CommitResponse, for anyone, by reservations::commit;
    get_usage(GetUsageRequest) -> GetUsageResponse, for anyone, by reads::usage;
    get_top(GetTopRequest) -> GetTopResponse, for anyone, by reads::top;
    get_report(GetReportRequest) -> GetReportResponse, for anyone, by reads::report;
    list_events(ListEventsRequest) -> ListEventsResponse, for anyone, by events::list;
    list_alarms(ListAlarmsRequest) -> ListAlarmsResponse, for anyone, by alarms::list;
    set_user(SetUserRequest) -> SetUserResponse, for admin, by users::set;
    update_user(UpdateUserRequest) -> UpdateUserResponse, for admin, by users::update;
    get_user(GetUserRequest) -> GetUserResponse, for admin, by users::get;
    list_users(ListUsersRequest) -> ListUsersResponse, for admin, by users::list;
    delete_user(DeleteUserRequest) -> DeleteUserResponse, for admin, by users::delete;
    create_grant(CreateGrantRequest) -> CreateGrantResponse, for admin, by grants::create;
    erase(EraseRequest) -> EraseResponse, for admin, by users::erase;
}
