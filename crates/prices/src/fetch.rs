use std::io;
use std::time::Duration;

use pawtrail_model::read_at_most;

#[derive(Debug, thiserror::Error)]
#[error("cannot fetch {url}: {cause}")]
pub struct FetchError {
    url: String,
    cause: String,
}

/// pawtrail's only way onto the network for prices. A report never comes here.
pub fn fetch(url: &str) -> Result<String, FetchError> {
    const LARGEST_MIB: u64 = 64;
    const LONGEST: Duration = Duration::from_secs(30);
    let agent: ureq::Agent = ureq::Agent::config_builder().timeout_global(Some(LONGEST)).build().into();
    let response = agent.get(url).call().map_err(ureq::Error::into_io);
    let body = response.and_then(|response| read_at_most(response.into_body().into_reader(), LARGEST_MIB));
    let body = body.and_then(|bytes| io::read_to_string(&bytes[..]));
    body.map_err(|cause| FetchError { url: citable(url), cause: cause.to_string().replace(url, &citable(url)) })
}

/// Without a mirror's password or token.
pub fn citable(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or(url);
    let Some((scheme, rest)) = url.split_once("://") else { return "an address that is no URL".into() };
    let authority = rest.split('/').next().unwrap_or(rest);
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cited_url_holds_no_secret() {
        assert_eq!(super::citable("https://me:pw@mirror.test/a@b.md?token=1"), "https://mirror.test/a@b.md");
    }
}
