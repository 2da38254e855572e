//! The connection parameters of a remote cache, passed from the settings to the engine.

use std::fmt;
use std::time::Duration;

pub struct RemoteCache {
    pub address: Address,
    pub writes: bool,
    pub timeout: Duration,
    /// Sent with every request. The names are in lower case.
    pub headers: Vec<(String, String)>,
    /// Certificates to trust instead of the system's, as PEM.
    pub authorities: Option<String>,
    /// The client's certificate and key, as PEM.
    pub identity: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Address {
    pub is_encrypted: bool,
    /// The host, with an optional port.
    pub authority: String,
    pub instance: String,
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.is_encrypted { "grpcs" } else { "grpc" };
        let slash = if self.instance.is_empty() { "" } else { "/" };
        write!(f, "{scheme}://{}{slash}{}", self.authority, self.instance)
    }
}
