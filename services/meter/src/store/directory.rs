//! This replica's copy of the customers' names. It is read at the first search, and brought up to date by each later one.
//!
//! A row has the time at which it was written, and is committed some time after that. So each is read twice: at once, and
//! again when even the slowest transaction of its time has ended.

use std::ops::Range;
use std::sync::Arc;

use snug_api::Result;
use snug_base::time::{Micros, SECOND};
use snug_sql::{Scans, Sql, audit};
use tokio::sync::Mutex;

use super::query::off_thread;
use super::removal::ERASURE;
use super::tables::profiles;
use crate::values::directory::Directory;

/// About two million customers. With more, a search reads them from SQL.
const MAX_BYTES: usize = 128 << 20;
/// With more changes than these, all is read again.
const MAX_CHANGES: usize = 5000;
const USUALLY_COMMITTED: Micros = 2 * SECOND;
const SURELY_COMMITTED: Micros = 120 * SECOND;

#[derive(Default)]
pub struct DirectoryCache(Mutex<State>);

#[derive(Default)]
enum State {
    #[default]
    Unread,
    Read(Copy),
    TooLarge,
}

struct Copy {
    directory: Arc<Directory>,
    read_at: Micros,
    /// The last before it was read. An erasure leaves no row to say so.
    erased_at: Option<Micros>,
}

impl DirectoryCache {
    /// `None` if there are too many customers.
    pub async fn get(&self, sql: &Sql, scans: &Scans, now: Micros) -> Result<Option<Arc<Directory>>> {
        let mut state = self.0.lock().await;
        let erased_at = audit::latest(sql.reader(), ERASURE).await?;
        let updated = match &*state {
            State::TooLarge => return Ok(None),
            State::Read(copy) if copy.erased_at == erased_at => copy.updated(sql, now).await?,
            _ => None,
        };
        let directory = match updated {
            Some(directory) => Some(directory),
            None => read(scans).await?,
        };
        let directory = directory.filter(|directory| directory.bytes() <= MAX_BYTES);
        *state = directory
            .clone()
            .map_or(State::TooLarge, |it| State::Read(Copy { directory: it, read_at: now, erased_at }));
        Ok(directory)
    }

    /// It has named a customer that is not there, as it can after a restore.
    pub async fn forget(&self) {
        *self.0.lock().await = State::Unread;
    }
}

impl Copy {
    /// `None` if too much has changed.
    async fn updated(&self, sql: &Sql, now: Micros) -> Result<Option<Arc<Directory>>> {
        let recent = self.read_at.min(now) - USUALLY_COMMITTED..Micros::MAX;
        let settled: Range<_> = self.read_at - SURELY_COMMITTED..(now - SURELY_COMMITTED).min(recent.start);
        let lines = profiles::lines_changed(sql, [settled, recent], MAX_CHANGES).await?;
        let known = self.directory.clone();
        match lines.len() {
            0 => Ok(Some(known)),
            MAX_CHANGES.. => Ok(None),
            _ => off_thread(move || Ok(Some(known.with(lines).map_or(known, Arc::new)))).await,
        }
    }
}

async fn read(scans: &Scans) -> Result<Option<Arc<Directory>>> {
    let (mut lines, mut bytes) = (Vec::new(), 0);
    profiles::each_line(&mut scans.begin().await?, |line| {
        bytes += line.bytes();
        lines.extend((bytes <= MAX_BYTES).then_some(line));
    })
    .await?;
    off_thread(move || Ok((bytes <= MAX_BYTES).then(|| Directory::default().with(lines).unwrap_or_default().into())))
        .await
}
