//! The ways to prove who is asking that need more than a header.

use serde::{Deserialize, Serialize};

use crate::template::Template;

/// How connections to a service are secured and signed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Transport {
    /// PEM certificates to trust besides the system's.
    pub ca_pem: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_certificate: Option<ClientCertificate>,
    /// The keys that sign each request for AWS.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aws: Option<AwsLogin<Template>>,
}

impl Transport {
    pub(crate) fn templates(&self) -> impl Iterator<Item = &Template> {
        let of_aws = self.aws.iter().flat_map(|login| {
            let keys =
                [&login.region, &login.service, &login.access_key_id, &login.secret_access_key];
            keys.into_iter().chain(&login.session_token)
        });
        of_aws.chain(self.client_certificate.iter().map(|certificate| &certificate.key))
    }
}

/// A certificate that the client presents in the TLS handshake.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClientCertificate {
    /// The certificate and its chain, as PEM.
    pub pem: String,
    /// The private key as PEM. It is a secret, so the plan has only its name.
    pub key: Template,
    /// The files as the job names them. `key_file` is absent if a variable holds the key.
    pub file: String,
    pub key_file: Option<String>,
}

/// What AWS's Signature Version 4 needs. A plan has templates of text and secrets, and a
/// connection has their values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AwsLogin<T> {
    pub region: T,
    /// The service's signing name, such as `es`.
    pub service: T,
    pub access_key_id: T,
    pub secret_access_key: T,
    pub session_token: Option<T>,
}

impl<T> AwsLogin<T> {
    /// Converts every field.
    pub fn map<U>(&self, convert: impl Fn(&T) -> U) -> AwsLogin<U> {
        AwsLogin {
            region: convert(&self.region),
            service: convert(&self.service),
            access_key_id: convert(&self.access_key_id),
            secret_access_key: convert(&self.secret_access_key),
            session_token: self.session_token.as_ref().map(&convert),
        }
    }
}
