use postgres::{Client, IsolationLevel, Transaction};

use crate::{Address, TeamError, password_file, tls};

pub struct Server {
    pub(crate) client: Client,
}

impl Server {
    pub fn connect(address: &Address) -> Result<Self, TeamError> {
        let (mut config, (mode, tls)) = (address.for_driver()?, tls::for_address(address)?);
        if let Some(password) = config.get_password().is_none().then(|| password_file::password_for(address)).flatten()
        {
            config.password(password);
        }
        Ok(Self { client: config.ssl_mode(mode).connect(tls)? })
    }

    /// A reader sees one state throughout. A writer must see what was committed while it waited for a lock.
    pub(crate) fn begin(&mut self, writes: bool) -> Result<Transaction<'_>, TeamError> {
        let level = if writes { IsolationLevel::ReadCommitted } else { IsolationLevel::RepeatableRead };
        let mut transaction = self.client.build_transaction().isolation_level(level).read_only(!writes).start()?;
        transaction.batch_execute("SET LOCAL jit = off; SET LOCAL work_mem = '64MB'")?;
        if writes {
            // A laptop that falls asleep must not keep its locks, and no push waits for one for ever.
            transaction.batch_execute(
                "SET LOCAL idle_in_transaction_session_timeout = '2min'; SET LOCAL lock_timeout = '10min'",
            )?;
        } else {
            transaction.batch_execute("SET LOCAL lock_timeout = '10s'")?;
        }
        Ok(transaction)
    }
}
