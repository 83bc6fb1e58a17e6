//! The gRPC edge: who may make each call, and what answers it.

use std::sync::Arc;

use snug_api::principal::{Scope, open as anyone};
use snug_api::{Editor, Reply, Result};
use snug_proto::meter::meter_service_server::MeterService;
use snug_proto::meter::*;
use tonic::Request;

use super::{
    alarms, charges, check, dry_run, events, grants, ingest, metrics, prices, reads, reservations, statements,
};
use super::{user_list, users, webhooks};
use crate::engine::Engine;

pub struct Grpc {
    pub engine: Arc<Engine>,
}

fn admin<T>(request: Request<T>) -> Result<(Editor, T)> {
    Editor::open_with(Scope::MeterAdmin, request)
}

macro_rules! calls {
    ($($method:ident($Request:ty) -> $Response:ty, for $who:ident, by $answer:path;)*) => {
        #[tonic::async_trait]
        impl MeterService for Grpc {
            $(async fn $method(&self, request: Request<$Request>) -> Reply<$Response> {
                let (caller, request) = $who(request)?;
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
    dry_run(DryRunRequest) -> DryRunResponse, for admin, by dry_run::answer;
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
    list_users(ListUsersRequest) -> ListUsersResponse, for admin, by user_list::list;
    delete_user(DeleteUserRequest) -> DeleteUserResponse, for admin, by users::delete;
    create_grant(CreateGrantRequest) -> CreateGrantResponse, for admin, by grants::create;
    list_grants(ListGrantsRequest) -> ListGrantsResponse, for anyone, by grants::list;
    void_grant(VoidGrantRequest) -> VoidGrantResponse, for admin, by grants::void;
    create_price(CreatePriceRequest) -> CreatePriceResponse, for admin, by prices::create;
    list_prices(ListPricesRequest) -> ListPricesResponse, for anyone, by prices::list;
    delete_price(DeletePriceRequest) -> DeletePriceResponse, for admin, by prices::delete;
    close_statements(CloseStatementsRequest) -> CloseStatementsResponse, for admin, by statements::close;
    list_statements(ListStatementsRequest) -> ListStatementsResponse, for anyone, by statements::list;
    get_statement(GetStatementRequest) -> GetStatementResponse, for anyone, by statements::get;
    create_charge(CreateChargeRequest) -> CreateChargeResponse, for admin, by charges::create;
    list_charges(ListChargesRequest) -> ListChargesResponse, for anyone, by charges::list;
    erase(EraseRequest) -> EraseResponse, for admin, by users::erase;
    resend_webhooks(ResendWebhooksRequest) -> ResendWebhooksResponse, for admin, by webhooks::resend;
}
