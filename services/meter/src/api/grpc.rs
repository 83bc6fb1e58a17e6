//! The gRPC edge: what answers each call.

use std::sync::Arc;

use snug_api::{Editor, Reply};
use snug_proto::meter::meter_service_server::MeterService;
use snug_proto::meter::*;
use tonic::Request;

use super::{
    admission, closes, customer_list, customers, overview, packages, portal, refusals, revenue, sender, user_list,
    users, webhooks,
};
use super::{
    alarms, charges, check, dry_run, events, grants, ingest, metrics, prices, reads, reservations, statements,
};
use crate::engine::Engine;

pub struct Grpc {
    pub engine: Arc<Engine>,
}

macro_rules! calls {
    ($($method:ident($Request:ty) -> $Response:ty, by $answer:path;)*) => {
        #[tonic::async_trait]
        impl MeterService for Grpc {
            $(async fn $method(&self, request: Request<$Request>) -> Reply<$Response> {
                let (caller, request) = Editor::open(request)?;
                Ok($answer(&self.engine, &caller, request).await?.into())
            })*
        }
    };
}

calls! {
    create_metric(CreateMetricRequest) -> CreateMetricResponse, by metrics::create;
    get_metric(GetMetricRequest) -> GetMetricResponse, by metrics::get;
    list_metrics(ListMetricsRequest) -> ListMetricsResponse, by metrics::list;
    update_metric(UpdateMetricRequest) -> UpdateMetricResponse, by metrics::update;
    delete_metric(DeleteMetricRequest) -> DeleteMetricResponse, by metrics::delete;
    dry_run(DryRunRequest) -> DryRunResponse, by dry_run::answer;
    ingest(IngestRequest) -> IngestResponse, by ingest::ingest;
    void(VoidRequest) -> VoidResponse, by ingest::void;
    check(CheckRequest) -> CheckResponse, by check::check;
    reserve(ReserveRequest) -> ReserveResponse, by reservations::reserve;
    commit(CommitRequest) -> CommitResponse, by reservations::commit;
    admit(AdmitRequest) -> AdmitResponse, by admission::admit;
    settle(SettleRequest) -> SettleResponse, by admission::settle;
    get_usage(GetUsageRequest) -> GetUsageResponse, by reads::usage;
    get_top(GetTopRequest) -> GetTopResponse, by reads::top;
    get_report(GetReportRequest) -> GetReportResponse, by reads::report;
    list_events(ListEventsRequest) -> ListEventsResponse, by events::list;
    list_alarms(ListAlarmsRequest) -> ListAlarmsResponse, by alarms::list;
    list_refusals(ListRefusalsRequest) -> ListRefusalsResponse, by refusals::list;
    set_user(SetUserRequest) -> SetUserResponse, by users::set;
    update_user(UpdateUserRequest) -> UpdateUserResponse, by users::update;
    get_user(GetUserRequest) -> GetUserResponse, by users::get;
    list_users(ListUsersRequest) -> ListUsersResponse, by user_list::list;
    delete_user(DeleteUserRequest) -> DeleteUserResponse, by users::delete;
    create_grant(CreateGrantRequest) -> CreateGrantResponse, by grants::create;
    list_grants(ListGrantsRequest) -> ListGrantsResponse, by grants::list;
    void_grant(VoidGrantRequest) -> VoidGrantResponse, by grants::void;
    create_price(CreatePriceRequest) -> CreatePriceResponse, by prices::create;
    list_prices(ListPricesRequest) -> ListPricesResponse, by prices::list;
    delete_price(DeletePriceRequest) -> DeletePriceResponse, by prices::delete;
    close_statements(CloseStatementsRequest) -> CloseStatementsResponse, by closes::close;
    list_closes(ListClosesRequest) -> ListClosesResponse, by closes::list;
    get_revenue(GetRevenueRequest) -> GetRevenueResponse, by revenue::get;
    get_sender(GetSenderRequest) -> GetSenderResponse, by sender::get;
    update_sender(UpdateSenderRequest) -> UpdateSenderResponse, by sender::update;
    list_statements(ListStatementsRequest) -> ListStatementsResponse, by statements::list;
    get_statement(GetStatementRequest) -> GetStatementResponse, by statements::get;
    create_charge(CreateChargeRequest) -> CreateChargeResponse, by charges::create;
    list_charges(ListChargesRequest) -> ListChargesResponse, by charges::list;
    update_statement(UpdateStatementRequest) -> UpdateStatementResponse, by statements::update;
    void_charge(VoidChargeRequest) -> VoidChargeResponse, by charges::void;
    create_package(CreatePackageRequest) -> CreatePackageResponse, by packages::create;
    get_package(GetPackageRequest) -> GetPackageResponse, by packages::get;
    list_packages(ListPackagesRequest) -> ListPackagesResponse, by packages::list;
    list_package_versions(ListPackageVersionsRequest) -> ListPackageVersionsResponse, by packages::versions;
    update_package(UpdatePackageRequest) -> UpdatePackageResponse, by packages::update;
    migrate_package(MigratePackageRequest) -> MigratePackageResponse, by packages::migrate;
    delete_package(DeletePackageRequest) -> DeletePackageResponse, by packages::delete;
    subscribe(SubscribeRequest) -> SubscribeResponse, by customers::subscribe;
    cancel_subscription(CancelSubscriptionRequest) -> CancelSubscriptionResponse, by customers::cancel;
    get_customer(GetCustomerRequest) -> GetCustomerResponse, by customers::get;
    update_customer(UpdateCustomerRequest) -> UpdateCustomerResponse, by customers::update;
    list_customers(ListCustomersRequest) -> ListCustomersResponse, by customer_list::list;
    get_upcoming(GetUpcomingRequest) -> GetUpcomingResponse, by customers::upcoming;
    get_overview(GetOverviewRequest) -> GetOverviewResponse, by overview::get;
    create_portal_link(CreatePortalLinkRequest) -> CreatePortalLinkResponse, by portal::create;
    erase(EraseRequest) -> EraseResponse, by users::erase;
    resend_webhooks(ResendWebhooksRequest) -> ResendWebhooksResponse, by webhooks::resend;
}
