//! A private certificate authority and a server certificate, new for each simulator.

use std::sync::Arc;
use std::{fmt, io};

use aws_lc_rs::digest;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::TlsAcceptor;

#[derive(Clone, Debug)]
pub(crate) struct Certificate {
    pub pem: String,
    /// SHA-256, as upper-case pairs between colons.
    pub fingerprint: String,
    pub subject: String,
    pub not_before: i64,
    pub not_after: i64,
}

impl Certificate {
    fn describe(signed: &rcgen::Certificate, params: &CertificateParams, name: &str) -> Self {
        let hash = digest::digest(&digest::SHA256, signed.der());
        let pairs: Vec<_> = hash.as_ref().iter().map(|byte| format!("{byte:02X}")).collect();
        Self {
            pem: signed.pem(),
            fingerprint: pairs.join(":"),
            subject: format!("/CN={name}"),
            not_before: params.not_before.unix_timestamp(),
            not_after: params.not_after.unix_timestamp(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Identity {
    pub authority: Certificate,
    pub server: Certificate,
    config: Arc<ServerConfig>,
}

impl Identity {
    pub fn generate() -> io::Result<Self> {
        Self::try_generate().map_err(io::Error::other)
    }

    fn try_generate() -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        let authority_name = format!("iac-sim CA {}", uuid::Uuid::new_v4());
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, &authority_name);
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let issuer = CertifiedIssuer::self_signed(authority.clone(), KeyPair::generate()?)?;

        let mut server = CertificateParams::new(["localhost".into(), "127.0.0.1".into()])?;
        server.distinguished_name.push(DnType::CommonName, "localhost");
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        server.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let signed = server.signed_by(&key, &issuer)?;

        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(
                vec![signed.der().clone()],
                PrivatePkcs8KeyDer::from(key.serialize_der()).into(),
            )?;
        Ok(Self {
            authority: Certificate::describe(issuer.as_ref(), &authority, &authority_name),
            server: Certificate::describe(&signed, &server, "localhost"),
            config: Arc::new(config),
        })
    }

    pub fn acceptor(&self) -> TlsAcceptor {
        TlsAcceptor::from(Arc::clone(&self.config))
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Identity").field(&self.authority.fingerprint).finish()
    }
}
