//! This replica's copy of the whole configuration. Only admins make it grow.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use sea_orm::EntityTrait;
use snug_api::Result;
use snug_base::Tasks;
use snug_bucket::{Limits, Policy};
use snug_sql::{Follower, Sql};
use tokio::sync::{Mutex, Notify};

use super::rows::{DEFAULT, rule, user};
use crate::rules::{Assignment, Kind, Rules};

/// In the change log, a key is one of these or a rule's kind, then a space, and then an id.
pub const USER: &str = "user";
pub const EVERYTHING: &str = "everything";

const RETRY_PAUSE: Duration = Duration::from_secs(1);
const RELOAD_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Mirror {
    sql: Sql,
    fallback: Limits,
    rules: RwLock<Rules>,
    /// Reads of single entries take turns. During a full reload they are noted here, to be made again after it.
    noted: Mutex<Option<Vec<String>>>,
    reloading: Mutex<()>,
    reload_wanted: Notify,
}

impl Mirror {
    pub async fn open(sql: Sql, fallback: Limits, max_age: Duration, tasks: &Tasks) -> Result<Arc<Self>> {
        let rules = RwLock::new(Rules::new(Policy { limits: fallback, since: 0 }));
        let mirror = Arc::new(Self {
            sql,
            fallback,
            rules,
            noted: Mutex::default(),
            reloading: Mutex::default(),
            reload_wanted: Notify::new(),
        });
        mirror.reload().await?;
        let kept = mirror.clone();
        tasks.spawn_until_stopped(async move {
            loop {
                let _ = tokio::time::timeout(max_age.max(RETRY_PAUSE), kept.reload_wanted.notified()).await;
                while !matches!(tokio::time::timeout(RELOAD_TIMEOUT, kept.reload()).await, Ok(Ok(()))) {
                    tokio::time::sleep(RETRY_PAUSE).await;
                }
            }
        });
        Ok(mirror)
    }

    pub fn read(&self) -> RwLockReadGuard<'_, Rules> {
        self.rules.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// The limit that the default tier's row stands for.
    pub fn default_of(&self, row: &rule::Model) -> Limits {
        row.limits().unwrap_or(self.fallback)
    }

    /// Reads everything, without holding up decisions or writes meanwhile.
    pub async fn reload(&self) -> Result<()> {
        let _alone = self.reloading.lock().await;
        *self.noted.lock().await = Some(Vec::new());
        let fresh = self.read_all().await;
        let mut noted = self.noted.lock().await;
        let keys = noted.take().unwrap_or_default();
        let fresh = RwLock::new(fresh?);
        for key in keys {
            self.read_one(&fresh, &key).await?;
        }
        std::mem::swap(&mut *write(&self.rules), &mut *write(&fresh));
        Ok(())
    }

    async fn read_all(&self) -> Result<Rules> {
        let mut rules = Rules::new(Policy { limits: self.fallback, since: 0 });
        for row in rule::Entity::find().all(self.sql.reader()).await? {
            self.set_rule(&mut rules, &row.kind.clone(), row.id.clone(), Some(row));
        }
        for row in user::Entity::find().all(self.sql.reader()).await? {
            set_user(&mut rules, row.principal_id.clone(), Some(row));
        }
        Ok(rules)
    }

    async fn read_one(&self, rules: &RwLock<Rules>, key: &str) -> Result<()> {
        let (mut kind, mut id) = key.split_once(' ').unwrap_or_default();
        if kind == USER {
            let row = user::Entity::find_by_id(id).one(self.sql.reader()).await?;
            let exists = row.is_some();
            set_user(&mut write(rules), id.to_owned(), row);
            if exists {
                return Ok(());
            }
            // Deleting an assignment moves the default tier's time.
            kind = DEFAULT;
            id = "";
        }
        let row = rule::Entity::find_by_id((kind.to_owned(), id.to_owned())).one(self.sql.reader()).await?;
        self.set_rule(&mut write(rules), kind, id.to_owned(), row);
        Ok(())
    }

    fn set_rule(&self, rules: &mut Rules, kind: &str, id: String, row: Option<rule::Model>) {
        match (Kind::named(kind), row) {
            (Some(kind), row) => {
                let rule = row.and_then(|row| usable(&id, row.into_rule(kind)));
                rules.set(kind, id, rule);
            }
            (None, Some(row)) if kind == DEFAULT => {
                rules.default = Policy { limits: self.default_of(&row), since: row.updated_at };
            }
            _ => {}
        }
    }
}

fn set_user(rules: &mut Rules, id: String, row: Option<user::Model>) {
    let user = row.and_then(|row| usable(&id, Assignment::try_from(row)));
    rules.set_user(id, user);
}

/// One row that was spoilt by hand must not keep the others from loading.
fn usable<T>(id: &str, read: Result<T>) -> Option<T> {
    read.inspect_err(|error| tracing::error!(id, %error, "ignoring a row of the rate-limit configuration")).ok()
}

fn write(rules: &RwLock<Rules>) -> RwLockWriteGuard<'_, Rules> {
    rules.write().unwrap_or_else(PoisonError::into_inner)
}

impl Follower for Mirror {
    async fn changed(&self, key: &str) -> Result<()> {
        if key.starts_with(EVERYTHING) {
            return self.all_changed().await;
        }
        let mut noted = self.noted.lock().await;
        if let Some(keys) = &mut *noted {
            keys.push(key.to_owned());
        }
        self.read_one(&self.rules, key).await
    }

    async fn all_changed(&self) -> Result<()> {
        self.reload_wanted.notify_one();
        Ok(())
    }
}
