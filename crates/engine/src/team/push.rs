use std::thread;
use std::time::Duration;

use pawtrail_ledger::LedgerError;
use pawtrail_model::{Key, Name};
use pawtrail_report::project_name;
use pawtrail_team::{Address, Changes, Offer, Plan, Server, Source, scrubbed};

use super::failure;
use crate::{Engine, EngineError, Snapshot};

/// Long enough for a server to restart, since a container that is about to end has no second chance.
const PAUSES_IN_SECONDS: [u64; 4] = [1, 2, 4, 8];

pub struct Pusher {
    address: Option<Address>,
}

pub struct Pushed {
    pub member: String,
    pub changes: Changes,
}

impl Engine {
    /// Only a dry run can do without a server.
    pub fn pusher(&self, typed: Option<&str>, is_dry: bool) -> Result<Pusher, EngineError> {
        self.refuse_filters_but_agent(
            "a push takes no filter but --agent, since what counts is decided over all times, models and projects",
        )?;
        Ok(Pusher { address: if is_dry { self.named_server(typed)? } else { Some(self.server(typed)?) } })
    }

    fn offer(&self, snapshot: &Snapshot) -> Result<Offer, EngineError> {
        // What a scan could not save is in no ledger, and a push that left it out must not pass for whole.
        if !snapshot.is_saved {
            return Err(EngineError::at(
                &self.data_dir,
                "nothing was pushed, since the ledger there could not be written; --data-dir names another place",
            ));
        }
        self.offer_of_ledger(snapshot).map_err(|error| self.ledger_error(error))
    }

    fn offer_of_ledger(&self, snapshot: &Snapshot) -> Result<Offer, LedgerError> {
        let (Some(mut ledger), ..) = self.open_ledger()? else { return Ok(Offer::default()) };
        let own_id = self.identity(&mut ledger)?;
        let _one_state = ledger.as_of_now()?;
        let machines = ledger.machines(&self.configured_machines)?;
        let mut offer = Offer { sources: Vec::new(), tombstones: ledger.tombstones()? };
        for held in ledger.held(&machines)? {
            if self.is_switched_on(held.name.agent.as_str()) && self.filter.takes_agent(&held.name.agent) {
                let machine = &machines[held.machine.index()];
                let project =
                    |cwd: &str| Name::new(project_name(snapshot.usage.ownership.project_of(held.machine, cwd)));
                offer.sources.push(Source {
                    key: Key::of("pushed", (machine.ledger.unwrap_or(own_id), held.name.key())),
                    machine: machine.name.clone(),
                    generation: held.generation,
                    is_imported: machine.ledger.is_some(),
                    lacks_counts: self.lacks_counts(&held.name.agent, held.content),
                    batch: scrubbed(ledger.batch(&held)?, project),
                    agent: held.name.agent,
                });
            }
        }
        Ok(offer)
    }
}

impl Pusher {
    pub fn address(&self) -> Option<&Address> {
        self.address.as_ref()
    }

    /// What a push would send. The `snapshot` is the latest scan's.
    pub fn plan(&self, engine: &Engine, snapshot: &Snapshot) -> Result<Plan, EngineError> {
        let offer = engine.offer(snapshot)?;
        let Some(address) = &self.address else { return Ok(Plan::first(offer)) };
        Server::connect(address).and_then(|mut server| server.plan(offer)).map_err(|error| failure(address, error))
    }

    /// `on_retry` is told why it is about to try again.
    pub fn push(&self, engine: &Engine, snapshot: &Snapshot, on_retry: impl Fn(&str)) -> Result<Pushed, EngineError> {
        let address = self.address.as_ref().expect("only a dry run has no server");
        let mut pauses = PAUSES_IN_SECONDS.into_iter();
        loop {
            let offer = engine.offer(snapshot)?;
            let error = match Server::connect(address).and_then(|mut server| server.push(offer)) {
                Ok((member, changes)) => return Ok(Pushed { member, changes }),
                Err(error) => error,
            };
            let Some(pause) = pauses.next().filter(|_| error.passes()) else { return Err(failure(address, error)) };
            on_retry(&format!("{}; trying again in {pause} s", failure(address, error)));
            thread::sleep(Duration::from_secs(pause));
        }
    }
}
