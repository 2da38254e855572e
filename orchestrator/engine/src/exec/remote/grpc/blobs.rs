//! The Remote Execution API's storage: small blobs in batches, and large ones by ByteStream.

use std::cell::RefCell;
use std::error::Error;
use std::fs::File;
use std::io::{self, Read, Seek, Write};

use bazel_remote_apis::google::bytestream::byte_stream_client::ByteStreamClient;
use bazel_remote_apis::google::bytestream::{ReadRequest, WriteRequest};
use bazel_remote_apis::google::rpc;
use futures_util::{StreamExt, TryStreamExt, stream};
use rustc_hash::FxHashSet;
use tonic::transport::Channel;
use tonic::{Code, Status};

use super::api::content_addressable_storage_client::ContentAddressableStorageClient as Storage;
use super::{
    Client, DIGEST_FUNCTION, MAX_MESSAGE_SIZE, api, generate_uuid, parse_blob, parse_size_limit,
};
use crate::exec::remote::server::{Blob, BlobSource};
use gantry_base::with_parent_directory;

/// Well below gRPC's default message limit, which applies even if the server reports none.
const MAX_BATCH_SIZE: u64 = 2 << 20;
/// The maximum encoding overhead per blob in a message, in bytes.
const BLOB_OVERHEAD: u64 = 128;
const CHUNK_SIZE: u64 = 256 << 10;
const MAX_CONCURRENT_TRANSFERS: usize = 8;

type Receive<'a> = &'a dyn Fn(Blob, &mut dyn Read);

#[derive(Debug, PartialEq, Eq)]
enum Transfer<'a, T> {
    Batch(Vec<&'a T>),
    Stream(&'a T),
}

/// Skips the empty blob, which every server has.
fn plan_transfers<T>(items: &[T], get_size: fn(&T) -> u64, limit: u64) -> Vec<Transfer<'_, T>> {
    let (mut transfers, mut batch, mut remaining_size) = (Vec::new(), Vec::new(), limit);
    for item in items.iter().filter(|item| get_size(item) > 0) {
        let required_size = get_size(item).saturating_add(BLOB_OVERHEAD);
        if required_size > limit {
            transfers.push(Transfer::Stream(item));
            continue;
        }
        if required_size > remaining_size {
            transfers.push(Transfer::Batch(std::mem::take(&mut batch)));
            remaining_size = limit;
        }
        remaining_size -= required_size;
        batch.push(item);
    }
    if !batch.is_empty() {
        transfers.push(Transfer::Batch(batch));
    }
    transfers
}

impl Client {
    fn create_storage_client(&self) -> Storage<Channel> {
        Storage::new(self.connection.channel.clone()).max_decoding_message_size(MAX_MESSAGE_SIZE)
    }

    fn create_stream_client(&self) -> ByteStreamClient<Channel> {
        ByteStreamClient::new(self.connection.channel.clone())
            .max_decoding_message_size(MAX_MESSAGE_SIZE)
    }

    /// `prefix` is empty or ends in a slash.
    fn format_resource_name(&self, prefix: &str, Blob { digest, size }: Blob) -> String {
        let slash = if self.instance.is_empty() { "" } else { "/" };
        format!("{}{slash}{prefix}blobs/{digest}/{size}", self.instance)
    }

    async fn get_batch_limit(&self) -> Result<u64, Status> {
        Ok(parse_size_limit(self.get_capabilities().await?.max_batch_total_size_bytes)
            .min(MAX_BATCH_SIZE))
    }

    pub(super) async fn find_missing(&self, blobs: &[Blob]) -> Result<Vec<Blob>, Status> {
        let query_missing = async |blobs: &[Blob]| {
            let request = api::FindMissingBlobsRequest {
                instance_name: self.instance.clone(),
                blob_digests: blobs.iter().map(|&blob| blob.into()).collect(),
                digest_function: DIGEST_FUNCTION,
            };
            let send_request = async || {
                self.create_storage_client()
                    .find_missing_blobs(self.connection.create_request(request.clone()))
                    .await
            };
            self.connection
                .send_with_retries(send_request)
                .await
                .map(|response| response.into_inner().missing_blob_digests)
        };
        let lists = stream::iter(blobs.chunks((MAX_BATCH_SIZE / BLOB_OVERHEAD) as usize));
        let missing_blobs =
            lists.map(&query_missing).buffered(MAX_CONCURRENT_TRANSFERS).try_concat().await?;
        Ok(missing_blobs.iter().filter_map(parse_blob).collect())
    }

    pub(super) async fn read_blobs(
        &self,
        blobs: &[Blob],
        receive: Receive<'_>,
    ) -> Result<(), Status> {
        blobs
            .iter()
            .filter(|blob| blob.size == 0)
            .for_each(|&blob| receive(blob, &mut io::empty()));
        let transfers = plan_transfers(blobs, |blob| blob.size, self.get_batch_limit().await?);
        let run_download = async |transfer| match transfer {
            Transfer::Batch(blobs) => self.read_batch(blobs, receive).await,
            Transfer::Stream(&blob) => self.read_stream(blob, receive).await,
        };
        stream::iter(transfers)
            .map(Ok)
            .try_for_each_concurrent(MAX_CONCURRENT_TRANSFERS, run_download)
            .await
    }

    /// Each blob has a separate status. A retry requests only the remaining blobs.
    async fn read_batch(&self, blobs: Vec<&Blob>, receive: Receive<'_>) -> Result<(), Status> {
        let remaining_blobs: RefCell<FxHashSet<Blob>> =
            RefCell::new(blobs.into_iter().copied().collect());
        let send_request = async || {
            let request = api::BatchReadBlobsRequest {
                instance_name: self.instance.clone(),
                digests: remaining_blobs.borrow().iter().map(|&blob| blob.into()).collect(),
                digest_function: DIGEST_FUNCTION,
                ..Default::default()
            };
            let batch_response = self
                .create_storage_client()
                .batch_read_blobs(self.connection.create_request(request))
                .await?;
            let (mut remaining_blobs, mut result) = (remaining_blobs.borrow_mut(), Ok(()));
            for response in batch_response.into_inner().responses {
                let response_blob = response.digest.as_ref().and_then(parse_blob);
                let Some(blob) = response_blob.and_then(|blob| remaining_blobs.take(&blob)) else {
                    continue;
                };
                match check_blob_status(response.status) {
                    Err(status) if status.code() == Code::NotFound => {}
                    Err(status) if !is_corruption(&status) => {
                        remaining_blobs.insert(blob);
                        result = Err(status);
                    }
                    _ => receive(blob, &mut response.data.as_slice()),
                }
            }
            result
        };
        self.connection.send_with_retries(send_request).await
    }

    /// A retry resumes at the current offset.
    async fn read_stream(&self, blob: Blob, receive: Receive<'_>) -> Result<(), Status> {
        let create_temp_file = || tempfile::tempfile_in(&self.temp_directory);
        let mut temp_file =
            with_parent_directory(&self.temp_directory.join("new"), create_temp_file)
                .map_err(convert_local_error)?;
        let send_request = async || {
            let mut length = (&temp_file).stream_position().map_err(convert_local_error)?;
            let (resource_name, read_offset) = (self.format_resource_name("", blob), length as i64);
            let request = ReadRequest { resource_name, read_offset, read_limit: 0 };
            let mut chunks = self
                .create_stream_client()
                .read(self.connection.create_request(request))
                .await?
                .into_inner();
            while length <= blob.size
                && let Some(chunk) = chunks.message().await?
            {
                (&temp_file).write_all(&chunk.data).map_err(convert_local_error)?;
                length += chunk.data.len() as u64;
                self.connection.progress.record_progress();
            }
            Ok(())
        };
        match self.connection.send_with_retries(send_request).await {
            Err(status) if status.code() == Code::NotFound => Ok(()),
            Err(status) if !is_corruption(&status) => Err(status),
            _ => temp_file
                .rewind()
                .map_err(convert_local_error)
                .map(|()| receive(blob, &mut temp_file)),
        }
    }

    pub(super) async fn write_blobs(&self, blobs: &[(Blob, BlobSource)]) -> Result<(), Status> {
        let transfers = plan_transfers(blobs, |(blob, _)| blob.size, self.get_batch_limit().await?);
        let run_upload = async |transfer| match transfer {
            Transfer::Batch(blobs) => self.write_batch(blobs).await,
            Transfer::Stream(blob) => self.write_stream(blob).await,
        };
        stream::iter(transfers)
            .map(Ok)
            .try_for_each_concurrent(MAX_CONCURRENT_TRANSFERS, run_upload)
            .await
    }

    async fn write_batch(&self, blobs: Vec<&(Blob, BlobSource)>) -> Result<(), Status> {
        let send_request = async || {
            let mut request = api::BatchUpdateBlobsRequest {
                instance_name: self.instance.clone(),
                requests: Vec::new(),
                digest_function: DIGEST_FUNCTION,
            };
            for (blob, source) in &blobs {
                let (digest, mut data) = (Some((*blob).into()), Vec::new());
                open_source(source)
                    .and_then(|mut reader| reader.read_to_end(&mut data))
                    .map_err(convert_local_error)?;
                let blob_request =
                    api::batch_update_blobs_request::Request { digest, data, compressor: 0 };
                request.requests.push(blob_request);
            }
            let response = self
                .create_storage_client()
                .batch_update_blobs(self.connection.create_request(request))
                .await?;
            response
                .into_inner()
                .responses
                .into_iter()
                .try_for_each(|response| check_blob_status(response.status))
        };
        self.connection.send_with_retries(send_request).await
    }

    /// A retry restarts under a new resource name, because not every server supports resuming.
    async fn write_stream(&self, (blob, source): &(Blob, BlobSource)) -> Result<(), Status> {
        let send_request = async || {
            let mut resource_name =
                self.format_resource_name(&format!("uploads/{}/", generate_uuid()), *blob);
            let (mut content, progress) = (
                open_source(source).map_err(convert_local_error)?,
                self.connection.progress.clone(),
            );
            let size = blob.size;
            let chunks = (0..size).step_by(CHUNK_SIZE as usize).map_while(move |offset| {
                let mut data = vec![0; CHUNK_SIZE.min(size - offset) as usize];
                content.read_exact(&mut data).ok()?;
                progress.record_progress();
                Some(WriteRequest {
                    resource_name: std::mem::take(&mut resource_name),
                    write_offset: offset as i64,
                    finish_write: offset + CHUNK_SIZE >= size,
                    data,
                })
            });
            let response = self
                .create_stream_client()
                .write(self.connection.create_request(stream::iter(chunks)))
                .await?;
            if response.into_inner().committed_size == size as i64 {
                Ok(())
            } else {
                Err(Status::aborted("the server committed only part of a blob"))
            }
        };
        self.connection.send_with_retries(send_request).await
    }
}

/// Converts the status of one blob in a batch to a result.
fn check_blob_status(status: Option<rpc::Status>) -> Result<(), Status> {
    let error_status = status.filter(|status| status.code != 0);
    error_status.map_or(Ok(()), |status| Err(Status::new(status.code.into(), status.message)))
}

/// Whether the server-side verification of a blob failed. A transport error has a source.
fn is_corruption(status: &Status) -> bool {
    matches!(status.code(), Code::DataLoss | Code::Internal) && status.source().is_none()
}

fn open_source(source: &BlobSource) -> io::Result<Box<dyn Read + Send>> {
    Ok(match source {
        BlobSource::Bytes(bytes) => Box::new(io::Cursor::new(bytes.clone())),
        BlobSource::File(path) => Box::new(File::open(path)?),
    })
}

/// Converts a local I/O error to a status that is not retried.
fn convert_local_error(error: io::Error) -> Status {
    Status::failed_precondition(format!("cannot use the local cache: {error}"))
}

#[cfg(test)]
mod tests {
    use super::Transfer::{Batch, Stream};
    use super::*;

    #[test]
    fn batches_respect_the_limit_and_oversized_blobs_are_streamed() {
        let limit = 1000 + 2 * BLOB_OVERHEAD;
        let sizes = [400, 0, 600, limit, 1, u64::MAX];
        let expected =
            [Stream(&limit), Batch(vec![&400, &600]), Stream(&u64::MAX), Batch(vec![&1])];
        assert_eq!(plan_transfers(&sizes, |size| *size, limit), expected);
    }
}
