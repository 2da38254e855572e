//! The Remote Execution API's capabilities and action cache.

mod blobs;
mod connection;

use std::io::Read;
use std::time::SystemTime;

use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use camino::Utf8PathBuf;
use futures_util::{StreamExt, TryStreamExt, stream};
use gantry_base::Digest;
use gantry_base::remote_cache::RemoteCache;
use prost::Message;
use tokio::sync::OnceCell;
use tonic::transport::Channel;
use tonic::{Code, Status};

use self::api::action_cache_client::ActionCacheClient;
use self::api::capabilities_client::CapabilitiesClient;
use self::connection::{Connection, MAX_IN_FLIGHT_REQUESTS, get_root_cause};
use super::cached_result::{FILES_DIRECTORY, RESULTS_DIRECTORY};
use super::server::{Blob, BlobSource, Entry, RemoteError, RemoteResult, Server};

const MAX_MESSAGE_SIZE: usize = 64 << 20;
const DIGEST_FUNCTION: i32 = api::digest_function::Value::Sha256 as i32;

pub struct Client {
    connection: Connection,
    instance: String,
    /// The directory for partially downloaded blobs.
    temp_directory: Utf8PathBuf,
    capabilities: OnceCell<Result<api::CacheCapabilities, Status>>,
    /// The encoded `Command` of every action.
    command: Vec<u8>,
}

impl Client {
    pub fn new(settings: &RemoteCache, temp_directory: Utf8PathBuf) -> RemoteResult<Client> {
        let connection = Connection::new(settings, &generate_uuid())
            .map_err(|error| RemoteError::new(get_root_cause(&*error)))?;
        // This command is never run. It separates the results of different tools, versions and
        // formats.
        let command = api::Command {
            arguments: ["gantry", env!("CARGO_PKG_VERSION"), crate::SOURCE_DIGEST]
                .map(String::from)
                .into(),
            output_paths: [FILES_DIRECTORY, RESULTS_DIRECTORY].map(String::from).into(),
            ..Default::default()
        };
        let (instance, command) = (settings.address.instance.clone(), command.encode_to_vec());
        Ok(Client { connection, instance, temp_directory, capabilities: OnceCell::new(), command })
    }

    async fn get_capabilities(&self) -> Result<&api::CacheCapabilities, Status> {
        let send_request = async || {
            let request = api::GetCapabilitiesRequest { instance_name: self.instance.clone() };
            let mut client = CapabilitiesClient::new(self.connection.channel.clone());
            client.get_capabilities(self.connection.create_request(request)).await
        };
        let fetch_capabilities = async || {
            validate_capabilities(
                self.connection.send_with_retries(send_request).await?.into_inner(),
            )
        };
        self.capabilities.get_or_init(fetch_capabilities).await.as_ref().map_err(Status::clone)
    }

    /// Returns the encoded `Action` that represents `key`.
    fn encode_action(&self, key: &Digest) -> Vec<u8> {
        let action = api::Action {
            command_digest: Some(Blob::from_bytes(&self.command).into()),
            input_root_digest: Some(Blob::from_bytes(&[]).into()),
            salt: key.0.into(),
            ..Default::default()
        };
        action.encode_to_vec()
    }

    fn create_action_cache_client(&self) -> ActionCacheClient<Channel> {
        ActionCacheClient::new(self.connection.channel.clone())
            .max_decoding_message_size(MAX_MESSAGE_SIZE)
    }

    async fn get_entry(&self, key: &Digest) -> Result<Entry, Status> {
        let request = api::GetActionResultRequest {
            instance_name: self.instance.clone(),
            action_digest: Some(Blob::from_bytes(&self.encode_action(key)).into()),
            digest_function: DIGEST_FUNCTION,
            ..Default::default()
        };
        let send_request = async || {
            self.create_action_cache_client()
                .get_action_result(self.connection.create_request(request.clone()))
                .await
        };
        let files = match self.connection.send_with_retries(send_request).await {
            Ok(result) => result.into_inner().output_files,
            Err(status) if status.code() == Code::NotFound => Vec::new(),
            Err(status) => return Err(status),
        };
        Ok(files
            .into_iter()
            .filter_map(|file| Some((file.path, parse_blob(&file.digest?)?)))
            .collect())
    }

    async fn set_entry(&self, (key, entry): &(Digest, Entry)) -> Result<(), Status> {
        let to_output_file = |(path, blob): &(String, Blob)| api::OutputFile {
            path: path.clone(),
            digest: Some((*blob).into()),
            ..Default::default()
        };
        let output_files = entry.iter().map(to_output_file).collect();
        let request = api::UpdateActionResultRequest {
            instance_name: self.instance.clone(),
            action_digest: Some(Blob::from_bytes(&self.encode_action(key)).into()),
            digest_function: DIGEST_FUNCTION,
            action_result: Some(api::ActionResult { output_files, ..Default::default() }),
            ..Default::default()
        };
        let send_request = async || {
            self.create_action_cache_client()
                .update_action_result(self.connection.create_request(request.clone()))
                .await
        };
        self.connection.send_with_retries(send_request).await.map(drop)
    }
}

impl Server for Client {
    /// The protocol has no batch request for entries, so the requests are concurrent.
    fn get_entries(&self, keys: &[Digest]) -> RemoteResult<Vec<Entry>> {
        self.connection.block_on(async {
            self.get_capabilities().await?;
            stream::iter(keys)
                .map(|key| self.get_entry(key))
                .buffered(MAX_IN_FLIGHT_REQUESTS)
                .try_collect()
                .await
        })
    }

    fn download_blobs(
        &self,
        blobs: &[Blob],
        receive: &dyn Fn(Blob, &mut dyn Read),
    ) -> RemoteResult<()> {
        self.connection.block_on(self.read_blobs(blobs, receive))
    }

    fn get_upload_limit(&self) -> RemoteResult<u64> {
        let capabilities = self.connection.block_on(self.get_capabilities())?;
        if !capabilities
            .action_cache_update_capabilities
            .is_some_and(|update| update.update_enabled)
        {
            return Err(RemoteError {
                cause: "The server does not accept uploads.".into(),
                is_rejection: true,
            });
        }
        Ok(parse_size_limit(capabilities.max_cas_blob_size_bytes))
    }

    fn find_missing_blobs(&self, blobs: &[Blob]) -> RemoteResult<Vec<Blob>> {
        self.connection.block_on(self.find_missing(blobs))
    }

    fn upload_blobs(&self, blobs: &[(Blob, BlobSource)]) -> RemoteResult<()> {
        self.connection.block_on(self.write_blobs(blobs))
    }

    fn set_entries(&self, entries: &[(Digest, Entry)]) -> RemoteResult<()> {
        // The protocol requires an action and its command to be uploaded before its result.
        let command = entries.first().map(|_| self.command.clone());
        let messages = entries.iter().map(|(key, _)| self.encode_action(key)).chain(command);
        let messages = messages.map(|bytes| (Blob::from_bytes(&bytes), BlobSource::Bytes(bytes)));
        self.upload_blobs(&messages.collect::<Vec<_>>())?;
        let entries = stream::iter(entries).map(Ok);
        self.connection.block_on(
            entries.try_for_each_concurrent(MAX_IN_FLIGHT_REQUESTS, |entry| self.set_entry(entry)),
        )
    }

    fn disconnect(&self) {
        self.connection.disconnect();
    }
}

fn validate_capabilities(
    server: api::ServerCapabilities,
) -> Result<api::CacheCapabilities, Status> {
    let min_versions = server.deprecated_api_version.iter().chain(&server.low_api_version);
    let is_too_new =
        min_versions.map(|version| version.major).filter(|&major| major > 0).min() > Some(2);
    let missing_feature = match server.cache_capabilities {
        _ if is_too_new => "version 2 of the protocol",
        None => "a cache for this instance",
        Some(cache) if !cache.digest_functions.contains(&DIGEST_FUNCTION) => "SHA-256",
        Some(cache) => return Ok(cache),
    };
    Err(Status::failed_precondition(format!("the server does not provide {missing_feature}")))
}

/// A limit of 0 means unlimited.
fn parse_size_limit(bytes: i64) -> u64 {
    bytes.try_into().ok().filter(|&bytes| bytes > 0).unwrap_or(u64::MAX)
}

impl From<Blob> for api::Digest {
    fn from(blob: Blob) -> api::Digest {
        api::Digest { hash: blob.digest.to_string(), size_bytes: blob.size as i64 }
    }
}

fn parse_blob(digest: &api::Digest) -> Option<Blob> {
    let parse_half = |text| Some(u128::from_str_radix(text, 16).ok()?.to_be_bytes());
    let (high, low) = digest.hash.split_at_checked(32)?;
    let hash = [parse_half(high)?, parse_half(low)?].concat().try_into().ok()?;
    Some(Blob { digest: Digest(hash), size: digest.size_bytes.try_into().ok()? })
}

/// Generates a version 4 UUID.
fn generate_uuid() -> String {
    use std::hash::{BuildHasher, RandomState};
    let generate_random = || u128::from(RandomState::new().hash_one(SystemTime::now()));
    let hex = format!("{:032x}", generate_random() << 64 | generate_random());
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn server_without_sha256_or_cache_is_rejected() {
        let create_capabilities = |digest_functions: Vec<i32>| api::ServerCapabilities {
            cache_capabilities: Some(api::CacheCapabilities {
                digest_functions,
                ..Default::default()
            }),
            ..Default::default()
        };
        let blake3 = api::digest_function::Value::Blake3.into();
        assert!(
            validate_capabilities(create_capabilities(vec![
                blake3,
                api::digest_function::Value::Sha256.into()
            ]))
            .is_ok()
        );
        assert!(
            validate_capabilities(create_capabilities(vec![blake3]))
                .unwrap_err()
                .message()
                .contains("SHA-256")
        );
        assert!(
            validate_capabilities(Default::default()).unwrap_err().message().contains("a cache")
        );
    }
}
