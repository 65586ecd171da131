//! TLS as `sslmode` asks for it.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::parameters::Parameters;
use crate::{Context, Result};

/// Takes the TLS parameters out, and leaves the `sslmode` that the driver knows.
pub(super) fn connector(parameters: &mut Parameters) -> Result<MakeRustlsConnect> {
    let [mode, root_file, certificate_file, key_file] =
        ["sslmode", "sslrootcert", "sslcert", "sslkey"].map(|name| parameters.remove(name));
    let is_socket = parameters.get("host").is_some_and(|host| host.starts_with('/'));
    let from_system = root_file.as_deref() == Some("system");
    // Terraform's default, where libpq's would settle for clear text.
    let mode = mode.as_deref().unwrap_or(if from_system { "verify-full" } else { "require" });
    let (driver_mode, checks_issuer) = match mode {
        "disable" => ("disable", false),
        "allow" | "prefer" => ("prefer", root_file.is_some()),
        "require" => ("require", root_file.is_some()),
        "verify-ca" | "verify-full" => ("require", true),
        _ => {
            return Err(
                "sslmode must be disable, allow, prefer, require, verify-ca or verify-full".into(),
            );
        }
    };
    parameters.insert("sslmode".into(), if is_socket { "disable" } else { driver_mode }.into());

    let root_file = root_file.filter(|_| !from_system);
    if checks_issuer && root_file.is_none() && mode != "verify-full" {
        return Err(
            "a public CA vouches for anyone: give sslrootcert, or use sslmode=verify-full".into()
        );
    }
    let provider = Arc::new(crypto::aws_lc_rs::default_provider());
    let verifier = Verifier {
        roots: checks_issuer.then(|| roots(root_file.as_deref())).transpose()?,
        checks_name: mode == "verify-full",
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .context("setting up TLS")?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let config = match (certificate_file, key_file) {
        (None, None) => builder.with_no_client_auth(),
        (Some(certificate_file), Some(key_file)) => {
            // The parser's own errors quote lines of the file.
            let key = std::fs::read(&key_file).context(format_args!("cannot read {key_file}"))?;
            let key = PrivateKeyDer::from_pem_slice(&key).ok();
            let key =
                key.context(format_args!("{key_file} holds no unencrypted key in PEM form"))?;
            let chain = certificates(&certificate_file)?;
            builder.with_client_auth_cert(chain, key).context("sslcert and sslkey")?
        }
        _ => return Err("sslcert and sslkey go together".into()),
    };
    Ok(MakeRustlsConnect::new(config))
}

fn certificates(path: &str) -> Result<Vec<CertificateDer<'static>>> {
    let pem = std::fs::read(path).context(format_args!("cannot read {path}"))?;
    let found: Option<Vec<_>> = CertificateDer::pem_slice_iter(&pem).map(Result::ok).collect();
    found
        .filter(|found| !found.is_empty())
        .context(format_args!("{path} holds no certificate in PEM form"))
}

fn roots(file: Option<&str>) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match file {
        Some(path) => certificates(path)?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    Ok(roots)
}

/// Checks as much as `sslmode` asks. The handshake's signatures are always checked.
#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                roots,
                chain,
                now,
                self.algorithms.all,
            )?;
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
