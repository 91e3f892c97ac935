//! Keeps a snapshot fresh for a front end that stays open.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use itertools::Itertools;
use pawtrail_model::Moment;
use pawtrail_report::Filter;

use crate::{Archive, Engine, EngineError, Snapshot};

const STILL_COPYING: &str = "conversations are still being copied";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Follow {
    Usage,
    UsageAndHistory,
}

/// Scans at once, whenever a store changes, and at each full minute. The last covers midnight, and what no watch sees.
#[derive(Clone)]
pub struct Follower(Arc<Latest>);

#[derive(Default)]
struct Latest {
    current: Mutex<Option<Arc<Current>>>,
    changed: Condvar,
}

/// Everything as of one scan.
pub struct Current {
    /// Its `now` is the time of the scan.
    pub engine: Engine,
    /// With `--team` it is empty, and [`Engine::snapshot`] gives one for each question.
    pub snapshot: Snapshot,
    pub version: u64,
    archive: Result<Mutex<Archive>, String>,
    warnings: Vec<String>,
}

impl Current {
    /// The error says why there is none.
    pub fn archive(&self) -> Result<MutexGuard<'_, Archive>, EngineError> {
        let archive = self.archive.as_ref().map_err(|cause| EngineError::Failure(cause.clone()))?;
        Ok(archive.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Whether it has no archive only because the next one will be the first with it.
    pub fn is_copying(&self) -> bool {
        self.archive.as_ref().is_err_and(|cause| cause == STILL_COPYING)
    }

    pub fn warnings(&self, filter: &Filter) -> Vec<String> {
        let of_archive = self.archive().map(|archive| archive.warnings(filter)).unwrap_or_default();
        self.snapshot.warnings(filter).into_iter().chain(of_archive).chain(self.warnings.clone()).unique().collect()
    }
}

impl Follower {
    /// `on_change` runs on the follower's thread, which ends once every clone has been dropped.
    pub fn start(engine: Engine, follow: Follow, on_change: impl Fn(&Current) + Send + 'static) -> Self {
        let latest = Arc::<Latest>::default();
        let scans = Scans { latest: Arc::downgrade(&latest), on_change: Box::new(on_change), version: 0, follow };
        thread::spawn(move || scans.run(engine));
        Self(latest)
    }

    /// `None` until the first scan is done.
    pub fn latest(&self) -> Option<Arc<Current>> {
        self.0.current.lock().expect("no one panics with the lock").clone()
    }

    pub fn wait(&self) -> Arc<Current> {
        let current = self.0.current.lock().and_then(|current| self.0.changed.wait_while(current, |it| it.is_none()));
        current.expect("no one panics with the lock").clone().expect("it was waited for")
    }
}

struct Scans {
    latest: Weak<Latest>,
    on_change: Box<dyn Fn(&Current) + Send>,
    version: u64,
    follow: Follow,
}

impl Scans {
    fn run(mut self, mut engine: Engine) {
        if engine.is_team() {
            return self.count_minutes(engine);
        }
        // A first copy of the conversations takes many times as long as counting.
        if self.follow == Follow::UsageAndHistory && engine.history_is_on() {
            self.publish(&engine, engine.refresh(&()), Err(STILL_COPYING.into()), Vec::new());
        }
        // Watching starts before the next scan, so that nothing written during it is missed.
        let mut watch = engine.watch_stores();
        let mut of_config = None;
        while self.latest.strong_count() > 0 {
            let of_watch = watch.as_ref().err().map(|error| format!("{error}; figures are renewed once a minute"));
            let (snapshot, archive) = self.scan(&engine);
            self.publish(&engine, snapshot, archive, of_watch.into_iter().chain(of_config.take()).collect());
            let longest = until_next_minute();
            match watch.as_mut().map(|watch| engine.wait_for_change(watch, Some(longest))) {
                Ok(Ok(())) => {}
                Ok(Err(error)) => watch = Err(error),
                Err(_) => thread::sleep(longest),
            }
            match engine.renewed() {
                Ok(renewed) if renewed.shares_config_with(&engine) => engine = renewed,
                Ok(renewed) => (watch, engine) = (renewed.watch_stores(), renewed),
                Err(error) => {
                    of_config = Some(format!("{error}; the earlier settings still apply"));
                    engine.now = jiff::Timestamp::now().into();
                }
            }
        }
    }

    /// A team's server is asked anew for each question.
    fn count_minutes(mut self, mut engine: Engine) {
        while self.latest.strong_count() > 0 {
            let no_archive = Err("the team's server holds only usage".into());
            self.publish(&engine, engine.snapshot_of_nothing(), no_archive, Vec::new());
            thread::sleep(until_next_minute());
            engine = engine.renewed().unwrap_or(engine);
            engine.now = jiff::Timestamp::now().into();
        }
    }

    fn scan(&self, engine: &Engine) -> (Snapshot, Result<Archive, String>) {
        if self.follow == Follow::Usage {
            return (engine.refresh(&()), Err("history is not followed".into()));
        }
        match engine.sync(&()) {
            Ok((snapshot, archive)) => (snapshot, archive.ok_or_else(|| crate::archive::HISTORY_IS_OFF.into())),
            Err(error) => (engine.refresh(&()), Err(error.to_string())),
        }
    }

    fn publish(
        &mut self,
        engine: &Engine,
        snapshot: Snapshot,
        archive: Result<Archive, String>,
        warnings: Vec<String>,
    ) {
        let Some(latest) = self.latest.upgrade() else { return };
        self.version += 1;
        let archive = archive.map(Mutex::new);
        let current = Arc::new(Current { engine: engine.clone(), snapshot, version: self.version, archive, warnings });
        // The earlier one is freed outside the lock.
        let _earlier = latest.current.lock().expect("no one panics with the lock").replace(current.clone());
        latest.changed.notify_all();
        (self.on_change)(&current);
    }
}

fn until_next_minute() -> Duration {
    let past = jiff::Timestamp::now().as_millisecond().rem_euclid(Moment::MINUTE);
    Duration::from_millis((Moment::MINUTE - past).unsigned_abs())
}
