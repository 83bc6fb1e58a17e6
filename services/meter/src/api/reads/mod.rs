//! Usage over time, rankings and reports.

mod grouping;
mod ranking;
mod report;
mod top;
mod usage;

use snug_api::Result;
use snug_api::principal::Principal;
use snug_proto::meter::{
    GetReportRequest, GetReportResponse, GetTopRequest, GetTopResponse, GetUsageRequest, GetUsageResponse,
};

use crate::engine::{Engine, retention};

pub async fn usage(engine: &Engine, caller: &Principal, request: GetUsageRequest) -> Result<GetUsageResponse> {
    retention::read(engine, || usage::usage(engine, caller, request.clone())).await
}

pub async fn top(engine: &Engine, caller: &Principal, request: GetTopRequest) -> Result<GetTopResponse> {
    retention::read(engine, || top::top(engine, caller, request.clone())).await
}

pub async fn report(engine: &Engine, caller: &Principal, request: GetReportRequest) -> Result<GetReportResponse> {
    retention::read(engine, || report::report(engine, caller, request.clone())).await
}
