//! What libpq's `sslmode` means, with `verify-full` as the default for a server that is not on this machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use postgres::config::SslMode;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Address, TeamError};

#[derive(Debug)]
struct Verifier {
    /// `None` takes any certificate.
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

pub fn for_address(address: &Address) -> Result<(SslMode, MakeRustlsConnect), TeamError> {
    let file = |key, usual: &str| {
        let usual = || Some(address.home.as_ref()?.join(".postgresql").join(usual)).filter(|path| path.exists());
        address.get(key).map(PathBuf::from).or_else(usual)
    };
    let authorities = file("sslrootcert", "root.crt");
    let default = if address.is_local() && address.get("sslrootcert").is_none() { "prefer" } else { "verify-full" };
    let (mode, checks_chain, checks_name) = match &*address.get("sslmode").unwrap_or(default).to_lowercase() {
        "disable" => (SslMode::Disable, false, false),
        "allow" | "prefer" => (SslMode::Prefer, false, false),
        "require" => (SslMode::Require, authorities.is_some(), false),
        "verify-ca" => (SslMode::Require, true, false),
        "verify-full" => (SslMode::Require, true, true),
        _ => return Err(TeamError::BadAddress("sslmode is disable, prefer, require, verify-ca or verify-full".into())),
    };
    let authorities = authorities.filter(|path| path != Path::new("system"));
    // Anyone can get a certificate from a public authority, so there only the name proves anything.
    let checks_name = checks_name || authorities.is_none();
    let provider = Arc::new(aws_lc_rs::default_provider());
    let roots = checks_chain.then(|| roots(authorities.as_deref())).transpose()?;
    let verifier = Verifier { roots, checks_name, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .expect("the default provider has the default versions")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match file("sslcert", "postgresql.crt").zip(file("sslkey", "postgresql.key")) {
        Some((own, path)) => {
            let key = PrivateKeyDer::from_pem_file(&path).map_err(|_| unusable(&path, "it holds no private key"))?;
            builder.with_client_auth_cert(certificates(&own)?, key).map_err(|cause| unusable(&path, cause))?
        }
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    let is_socket = address.get("host").is_some_and(|host| host.starts_with('/') && !host.contains(','));
    let mode = if is_socket && address.get("hostaddr").is_none() { SslMode::Disable } else { mode };
    Ok((mode, MakeRustlsConnect::new(config)))
}

fn roots(file: Option<&Path>) -> Result<RootCertStore, TeamError> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(
        file.map_or_else(|| Ok(rustls_native_certs::load_native_certs().certs), certificates)?,
    );
    Ok(roots)
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, TeamError> {
    let all = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    Some(all.map_err(|cause| unusable(path, cause))?)
        .filter(|all| !all.is_empty())
        .ok_or_else(|| unusable(path, "it holds no certificate in PEM"))
}

fn unusable(path: &Path, cause: impl std::fmt::Display) -> TeamError {
    TeamError::BadAddress(format!("{}: {cause}", path.display()))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.roots {
            let certificate = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(&certificate, roots, intermediates, now, self.algorithms.all)?;
            if self.checks_name {
                verify_server_name(&certificate, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
