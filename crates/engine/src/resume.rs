use std::path::PathBuf;
use std::process::Command;

use itertools::Itertools;
use pawtrail_model::{AgentId, MachineId, Name};
use pawtrail_report::Filter;

use crate::snapshot::the_one_session;
use crate::{Engine, EngineError, Snapshot, text};

/// How to go on with a session in its own agent.
pub struct Resumption {
    pub agent: AgentId,
    pub session: Name,
    /// The program and its arguments. They never pass through a shell.
    pub command: Vec<String>,
    /// Where the session began, which is where its agent looks for it.
    pub folder: Option<PathBuf>,
    /// The machine that has it, if this one has no copy.
    pub elsewhere: Option<String>,
}

impl Resumption {
    /// For the user to paste into a shell.
    pub fn shell_line(&self) -> String {
        let first = self.folder.as_ref().map(|folder| format!("cd {} && ", text::quoted(&folder.to_string_lossy())));
        format!("{}{}", first.unwrap_or_default(), self.command.iter().map(|word| text::quoted(word)).join(" "))
    }
}

impl Engine {
    /// The agent, ready to start. If it cannot be, the error ends in `advice`.
    pub fn resuming(
        &self,
        Resumption { command, folder, elsewhere, .. }: &Resumption,
        advice: &str,
    ) -> Result<Command, EngineError> {
        if !self.is_own_home() {
            return Err(EngineError::WrongCall(format!(
                "the agent would not see a session of another --home; {advice}"
            )));
        }
        if let Some(machine) = elsewhere {
            return Err(EngineError::Failure(format!(
                "the session is on the machine {machine}; {advice} to run there"
            )));
        }
        let mut agent = Command::new(&command[0]);
        agent.args(&command[1..]);
        if let Some(folder) = folder {
            if !(folder.is_absolute() && folder.is_dir()) {
                return Err(EngineError::Failure(format!(
                    "the session's folder {} is gone; {advice}",
                    folder.display()
                )));
            }
            agent.env("PWD", folder).current_dir(folder);
        }
        Ok(agent)
    }

    pub fn resumption(&self, snapshot: &Snapshot, start_of_id: &str) -> Result<Resumption, EngineError> {
        let settled = &snapshot.usage.settled;
        // A session that was never answered is in the archive alone. For any other, a long sync is not waited for.
        let is_named = |origin| {
            settled.origin(origin).session == start_of_id
                && settled.machine_id(origin) == MachineId::THIS
                && self.filter.takes_agent(settled.agent(origin))
                && self.filter.takes_machine(settled.machine(origin))
        };
        let has_calls = settled.calls.iter().map(|call| call.origin).dedup().any(is_named);
        let archive = (!has_calls && self.history_is_in_use()).then(|| self.archive(&())).transpose()?;
        let threads = || archive.iter().flat_map(|it| it.threads.all().map(|thread| (thread, it.machine(thread))));
        let counted = settled.origin_ids().map(|id| (settled.agent(id), settled.origin(id), settled.machine(id)));
        let copies = (counted.map(|(agent, origin, machine)| (agent, origin.session.as_str(), machine)))
            .chain(threads().map(|(thread, machine)| (&thread.agent, thread.session.as_str(), machine)))
            .filter(|(agent, _, machine)| self.filter.takes_agent(agent) && self.filter.takes_machine(*machine));
        let copies: Vec<_> = copies.map(|(_, session, machine)| (session, machine)).collect();
        let session = the_one_session(start_of_id, copies.iter().map(|(session, _)| *session))?;
        let machines = || copies.iter().filter(|(id, _)| *id == session).filter_map(|(_, machine)| *machine);
        let is_here = machines().any(|name| settled.machines.first().is_some_and(|this| this.name == name));

        let mut filter = Filter { agents: self.filter.agents.clone(), ..Filter::default() };
        filter.only_session(session);
        let first_call = snapshot
            .usage
            .records(&filter)
            .min_by_key(|call| (settled.origin(call.origin).subagent.is_some(), call.at));
        let counted = first_call.map(|call| (settled.agent(call.origin), &settled.origin(call.origin).cwd));
        let archived = || {
            let mut threads = threads().map(|(thread, _)| thread).filter(|thread| filter.takes_agent(&thread.agent));
            threads.find(|thread| thread.session == session).map(|thread| (&thread.agent, &thread.cwd))
        };
        let failure = |cause: String| EngineError::Failure(format!("cannot resume {session}: {cause}"));
        let (agent, cwd) =
            counted.or_else(archived).ok_or_else(|| failure("all of its calls are another session's".into()))?;

        let entry = self.agent(agent.as_str()).map_err(&failure)?;
        if entry.resume.is_empty() {
            return Err(failure(format!("{} has no command for that", entry.label)));
        }
        if session.starts_with('-') || session.contains(char::is_control) {
            return Err(failure("its id would not pass as an argument".into()));
        }
        Ok(Resumption {
            agent: agent.clone(),
            session: session.into(),
            command: entry.resume.iter().map(|word| word.replace("{session}", session)).collect(),
            folder: cwd.as_deref().map(PathBuf::from),
            elsewhere: machines().min().filter(|_| !is_here).map(Into::into),
        })
    }
}
