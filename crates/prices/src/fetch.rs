use std::time::Duration;

#[derive(Debug, thiserror::Error)]
#[error("cannot fetch {url}: {cause}")]
pub struct FetchError {
    url: String,
    cause: ureq::Error,
}

/// pawtrail's only way onto the network for prices. A report never comes here.
pub fn fetch(url: &str) -> Result<String, FetchError> {
    const LARGEST: u64 = 64 << 20;
    const LONGEST: Duration = Duration::from_secs(30);
    let agent: ureq::Agent = ureq::Agent::config_builder().timeout_global(Some(LONGEST)).build().into();
    let body = agent
        .get(url)
        .call()
        .and_then(|response| response.into_body().into_with_config().limit(LARGEST).read_to_string());
    body.map_err(|cause| FetchError { url: url.into(), cause })
}
