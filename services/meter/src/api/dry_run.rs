//! Says which changes to metrics, prices and packages would be refused.

use snug_api::dry_run::check_one_thing;
use snug_api::principal::Principal;
use snug_api::{Result, mask, refusals};
use snug_proto::meter::{Change, DryRunRequest, DryRunResponse, Metric, Refusal};

use super::{metrics, packages, prices};
use crate::engine::Engine;
use crate::store::{DryRun, PackageChange};

pub async fn answer(engine: &Engine, _: &Principal, request: DryRunRequest) -> Result<DryRunResponse> {
    let mut run = engine.catalog.dry_run(engine.clock.now()).await?;
    let refusals = refusals!(Refusal, for change in request.changes => make(engine, &mut run, change).await);
    Ok(DryRunResponse { refusals })
}

async fn make(engine: &Engine, run: &mut DryRun<'_>, mut change: Change) -> Result<()> {
    check_one_thing(&[change.metric.is_some(), change.price.is_some(), change.package.is_some()])?;
    if let Some(package) = change.package.take() {
        let id = package.id.clone();
        let change = match run.catalog.packages.named(&id) {
            _ if change.delete => PackageChange::Delete,
            Ok(_) => PackageChange::Update(packages::whole(package)),
            Err(_) => PackageChange::Create(packages::whole(package)),
        };
        return run.change_package(&id, change).await;
    }
    engine.config.check_retain_days(change.metric.as_ref().filter(|_| !change.delete).and_then(|it| it.retain_days))?;
    match change.metric.take() {
        None => prices::try_out(engine, run, change).await,
        Some(metric) if change.delete => run.delete(&metric.name).await,
        Some(metric) if run.catalog.has(&metric.name) => {
            let name = metric.name.clone();
            run.update(&name, metrics::patch(metric, mask::all::<Metric>())).await
        }
        Some(metric) => {
            let (name, new) = metrics::new_metric(metric)?;
            run.create(name, new).await
        }
    }
}
