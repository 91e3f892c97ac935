use std::io;
use std::time::Duration;

use pawtrail_model::read_at_most;

#[derive(Debug, thiserror::Error)]
#[error("cannot fetch {url}: {cause}")]
pub struct FetchError {
    url: String,
    cause: io::Error,
}

/// pawtrail's only way onto the network for prices. A report never comes here.
pub fn fetch(url: &str) -> Result<String, FetchError> {
    const LARGEST_MIB: u64 = 64;
    const LONGEST: Duration = Duration::from_secs(30);
    let agent: ureq::Agent = ureq::Agent::config_builder().timeout_global(Some(LONGEST)).build().into();
    let response = agent.get(url).call().map_err(ureq::Error::into_io);
    let body = response.and_then(|response| read_at_most(response.into_body().into_reader(), LARGEST_MIB));
    let body = body.and_then(|bytes| io::read_to_string(&bytes[..]));
    body.map_err(|cause| FetchError { url: url.into(), cause })
}
