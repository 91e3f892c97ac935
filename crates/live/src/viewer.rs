//! Reads the folder for the pool on each tick, dresses its windows, and does the folder's chores.

use std::path::Path;

use jiff::tz::TimeZone;
use pawtrail_model::Moment;

use crate::demo::Demo;
use crate::files::sidecar::{FLAT_FILES, Sidecars};
use crate::files::slice::newest;
use crate::folder::{Purpose, Slices};
use crate::json_file::Object;
use crate::logs::Logs;
use crate::pool::{Outcome, Pet, Pool, Scene};
use crate::{
    Absence, AppState, Assignments, Away, Customization, Folder, Labels, Mood, Prompts, Result, SessionKey, Slice,
    View, Window, WindowKey, origin_label,
};

const FIRST_SWEEP: i64 = 5_000;
const BETWEEN_SWEEPS: i64 = 30 * Moment::MINUTE;

pub struct Viewer {
    folder: Folder,
    zone: TimeZone,
    pool: Pool,
    demo: Demo,
    /// Both from the first tick on.
    logs: Option<Logs>,
    next_sweep: Option<Moment>,
    /// As of the last look.
    prunes: Option<Object>,
}

/// The files that say how a window looks.
struct Wardrobe<'a> {
    customization: &'a Customization,
    labels: &'a Labels,
    prompts: Prompts,
    assignments: &'a Assignments,
    app_state: &'a AppState,
    has_rpg: bool,
    now: Moment,
}

impl Viewer {
    pub fn new(folder: Folder, zone: TimeZone) -> Self {
        Self { folder, zone, pool: Pool::default(), demo: Demo::default(), logs: None, next_sweep: None, prunes: None }
    }

    /// Shows a new state every three seconds, from a folder of its own inside `temporary`.
    pub fn demo(temporary: &Path, zone: TimeZone) -> Self {
        Self::new(Folder::at(temporary.join("codogotchi-demo")).for_demo(), zone)
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    pub fn tick(&mut self, now: Moment) -> View {
        let mut failures = Vec::new();
        if self.folder.purpose == Purpose::Own {
            if self.next_sweep.is_none() {
                failures.extend([self.folder.retire_legacy_state(now), self.folder.seed_assignments()]);
                failures.extend(FLAT_FILES.map(|name| self.folder.file(name).remove()));
                self.logs = Some(Logs::starting(now));
            }
            if now >= *self.next_sweep.get_or_insert(now.plus(FIRST_SWEEP)) {
                failures.push(self.folder.sweep(now));
                self.next_sweep = Some(now.plus(BETWEEN_SWEEPS));
            }
        }
        self.look(failures, now)
    }

    /// For a viewer that will not stay: it sweeps at once, and sees no transition to log.
    pub fn glance(&mut self, now: Moment) -> View {
        let chores = match self.folder.purpose {
            Purpose::Own => vec![self.folder.retire_legacy_state(now), self.folder.sweep(now)],
            _ => Vec::new(),
        };
        self.look(chores, now)
    }

    pub fn show(&mut self, key: &WindowKey, now: Moment) -> Result {
        self.pool.call(key);
        self.folder.refresh_for_show(key, now)?;
        self.folder.unhide(key)
    }

    /// Sessions over the cap stay away, since they could only displace each other.
    pub fn show_all(&mut self, now: Moment) -> Result {
        let away = self.look(Vec::new(), now).away;
        away.iter().filter(|away| away.why != Absence::OverCap).try_for_each(|away| self.show(&away.key, now))
    }

    pub fn prune(&mut self, session: &SessionKey) -> Result {
        self.folder.prune(session)
    }

    fn look(&mut self, mut outcomes: Vec<Result>, now: Moment) -> View {
        let folder = &self.folder;
        if folder.is_demo() {
            outcomes.push(self.demo.advance(folder, now));
        }
        let (entries, prunes) = (folder.entries(), folder.prunes());
        for (origin, count) in &prunes {
            if self.prunes.as_ref().is_some_and(|before| before.get(origin) != Some(count)) {
                self.pool.note_prune(origin);
            }
        }
        self.prunes = Some(prunes);
        let (slices, sidecars) = (Slices::read(&entries, now), Sidecars::by_session(&entries, now));
        if let Some(logs) = &mut self.logs {
            logs.note(folder, newest(slices.all.iter().filter(|slice| !slice.is_stale(now))), &sidecars, now);
        }
        let (customization, config, mut app_state) = (folder.customization(), folder.config(), folder.app_state());
        let scene = Scene {
            slices: &slices.all,
            sidecars: &sidecars,
            flat_sidecars: &Sidecars::flat(folder, now),
            customization: &customization,
            hidden: &app_state.hidden,
            hud: config.hud,
        };
        let Outcome { shown, away, displacements, unhidden } = self.pool.tick(&scene, now);
        for (newcomer, displaced) in displacements {
            if let Some(frame) = app_state.frames.get(&displaced).copied() {
                outcomes.extend((folder.purpose != Purpose::Foreign).then(|| folder.save_frame(&newcomer, frame)));
                app_state.frames.insert(newcomer, frame);
            }
        }
        outcomes.extend(unhidden.iter().filter(|_| folder.purpose != Purpose::Foreign).map(|key| folder.unhide(key)));

        let (labels, assignments, rpg) = (folder.labels(), folder.assignments(), folder.rpg(&config, &self.zone, now));
        let wardrobe = Wardrobe {
            customization: &customization,
            labels: &labels,
            prompts: folder.prompts(now),
            assignments: &assignments,
            app_state: &app_state,
            has_rpg: rpg.is_some(),
            now,
        };
        let windows = shown.into_iter().map(|pet| wardrobe.dress(pet)).collect();
        let away =
            away.into_iter().map(|(key, slice, why)| Away { label: wardrobe.label(&key, slice, None), key, why });
        let away = away.collect();
        let of_files =
            [&slices.too_new, &customization.problems, &config.problems, &app_state.problems, &labels.problems];
        let failures = outcomes.into_iter().filter_map(|outcome| outcome.err()).map(|error| error.to_string());
        View {
            windows,
            away,
            rpg,
            problems: of_files.into_iter().flatten().cloned().chain(assignments.problems).chain(failures).collect(),
            needs_update: !slices.too_new.is_empty(),
            is_onboarded: app_state.is_onboarded || folder.is_demo(),
            no_hook_has_run: folder.no_hook_has_run(),
            customization,
            config,
        }
    }
}

impl Wardrobe<'_> {
    fn dress(&self, pet: Pet) -> Window {
        let (state, slice, origin) = (pet.state(), pet.slice, pet.key.origin());
        let (chip, prompt) = match &pet.key {
            WindowKey::Origin(origin) => (Some(origin_label(origin)), self.prompts.of_origin(origin)),
            WindowKey::Session(session) => (None, self.prompts.of_session(session)),
            WindowKey::Combined => (Some("Combined"), self.prompts.of_session(&slice.key)),
        };
        let conflict = |count: usize| {
            let (agent, cap) = (origin_label(&slice.key.origin), self.customization.session_cap(&slice.key.origin));
            let sessions = if count == 1 { "session is" } else { "sessions are" };
            format!("{count} more {agent} {sessions} working, over the cap of {cap}")
        };
        let frames = &self.app_state.frames;
        Window {
            slice: slice.clone(),
            state,
            gate: pet.gate,
            is_strip: self.customization.is_strip(&pet.key),
            label: self.label(&pet.key, slice, pet.number),
            chip: chip.map(Into::into),
            number: pet.number,
            badge: match pet.mood {
                Mood::Calm => state.label(),
                Mood::Impatient => "Impatient",
                Mood::Frustrated => "Frustrated",
            },
            mood: pet.mood,
            bubble: slice.bubble(),
            conflict: pet.kept_out.map(conflict),
            prompt: prompt.map(Into::into),
            ticket: pet.sidecars.and_then(|sidecars| sidecars.ticket(slice, self.now)),
            turn_millis: slice.turn_millis(self.now),
            has_hud: pet.has_hud && self.has_rpg,
            pet: self.assignments.pet(origin).map(Into::into),
            frame: frames.get(&pet.key).or_else(|| frames.get(&self.forebear(&pet.key)?)).copied(),
            key: pet.key,
        }
    }

    /// The window that a grandfathered session was in.
    fn forebear(&self, key: &WindowKey) -> Option<WindowKey> {
        let WindowKey::Session(session) = key else { return None };
        self.customization.is_grandfathered(session).then(|| WindowKey::Origin(session.origin.clone()))
    }

    /// A window with no number is named for its project.
    fn label(&self, key: &WindowKey, slice: &Slice, number: Option<u32>) -> String {
        let renamed = self.labels.rename(key).or_else(|| self.labels.rename(&self.forebear(key)?));
        let project = || Path::new(slice.repo_root.as_ref()?).file_name()?.to_str();
        match (renamed.or_else(|| self.labels.of_session(&slice.key)), number) {
            (Some(label), _) => label.into(),
            (None, Some(number)) => format!("Session {number}"),
            (None, None) => project().unwrap_or(origin_label(&slice.key.origin)).into(),
        }
    }
}
