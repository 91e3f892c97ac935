//! Claude Code stores its quotas nowhere, so those that it sends the status line are kept, a line each.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use itertools::Itertools;
use pawtrail_ledger::{create_private_file, create_private_folder};
use pawtrail_model::{AgentId, Quota};

use super::quotas::is_same_window;
use super::{CLAUDE, QuotaStatus};
use crate::Engine;
use crate::whole_file::write_whole;

/// Of each kind of window. Every status line reads them all.
const FEWEST_KEPT: usize = 150;

impl Engine {
    fn readings_file(&self) -> PathBuf {
        self.data_dir.join("claude-quotas.jsonl")
    }

    pub(super) fn kept_readings(&self) -> Vec<Quota> {
        let bytes = self.is_switched_on(CLAUDE).then(|| fs::read(self.readings_file()).ok()).flatten();
        let lines = bytes.iter().flat_map(|bytes| bytes.split(|byte| *byte == b'\n'));
        lines.filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }

    /// Keeps what is new in the readings that a session has `sent`, and returns the quotas as they stand for it.
    pub fn take_claude_readings(&self, sent: &[Quota]) -> Vec<QuotaStatus> {
        if !self.is_switched_on(CLAUDE) {
            return Vec::new();
        }
        let mut kept = self.kept_readings();
        let is_known = |quota: &Quota| {
            kept.iter().any(|known| is_same_window(known, quota) && known.used_percent >= quota.used_percent)
        };
        let new = sent.iter().filter(|quota| !is_known(quota)).cloned().collect_vec();
        kept.extend(new.iter().cloned());
        if !new.is_empty() {
            // The line shows them all the same, and the next one tries again.
            let _ = self.keep_readings(&new, &kept);
        }
        // A session that names a running window may be on another account than the latest reading.
        let running = sent.iter().filter(|quota| quota.resets_at > Some(self.now)).collect_vec();
        let is_elsewhere = |quota: &Quota| {
            running.iter().any(|own| own.window_minutes == quota.window_minutes && !is_same_window(own, quota))
        };
        let kinds = kept.iter().filter(|quota| !is_elsewhere(quota)).into_group_map_by(|quota| quota.window_minutes);
        let statuses = kinds.values().filter_map(|readings| self.quota_status(&AgentId::new(CLAUDE), readings));
        statuses.sorted_by_key(|status| status.window_minutes).collect()
    }

    fn keep_readings(&self, new: &[Quota], all: &[Quota]) -> io::Result<()> {
        // Each starts a line, so that one cut short by a full disk costs only itself.
        let line = |quota: &Quota| serde_json::to_string(quota).map(|json| format!("\n{json}"));
        if all.len() <= 4 * FEWEST_KEPT {
            create_private_folder(&self.data_dir)?;
            let lines: String = new.iter().map(line).try_collect()?;
            return create_private_file(&self.readings_file())?.write_all(lines.as_bytes());
        }
        let kinds = all.iter().into_group_map_by(|quota| quota.window_minutes);
        let latest = kinds.into_values().flat_map(|readings| readings.into_iter().tail(FEWEST_KEPT));
        write_whole(&self.readings_file(), &latest.map(line).collect::<Result<String, _>>()?)
    }
}
