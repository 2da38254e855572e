//! An in-memory server for cases that BuildGrid cannot produce. It validates the protocol's client
//! requirements, uses NativeLink's batch limit, and serves entries whose blobs were evicted.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use bazel_remote_apis::google::bytestream::byte_stream_server::{ByteStream, ByteStreamServer};
use bazel_remote_apis::google::{bytestream as bytes, rpc};
use futures_util::stream::{self, BoxStream, StreamExt};
use gantry_probes::inputs::Digest;
use prost::Message;
use tonic::transport::server::{Server, TcpIncoming};
use tonic::{Code, Request, Response, Status, Streaming};

use self::api::action_cache_server::{ActionCache, ActionCacheServer};
use self::api::capabilities_server::{Capabilities, CapabilitiesServer};
use self::api::content_addressable_storage_server::{
    ContentAddressableStorage, ContentAddressableStorageServer,
};
use crate::engine::servers::bind_loopback;

const BATCH_LIMIT: usize = 64 << 10;

type RpcResult<T> = Result<Response<T>, Status>;
type ResponseStream<T> = BoxStream<'static, Result<T, Status>>;

/// `blobs`, `entries` and `faults` are keyed by hash.
#[derive(Default)]
pub struct State {
    pub blobs: HashMap<String, Vec<u8>>,
    pub entries: HashMap<String, api::ActionResult>,
    /// The errors to return for the next reads of each blob.
    pub faults: HashMap<String, Vec<Status>>,
    /// A digest that `FindMissingBlobs` always reports, even if it was not requested.
    pub forced_missing_digest: Option<api::Digest>,
    /// The delay before each 1 KiB chunk of a streamed read.
    pub chunk_delay: Duration,
}

impl State {
    fn get_blob(&mut self, hash: &str) -> Result<Vec<u8>, Status> {
        match self.faults.get_mut(hash).and_then(Vec::pop) {
            Some(fault) => Err(fault),
            None => self.blobs.get(hash).cloned().ok_or_else(|| Status::not_found(hash)),
        }
    }

    fn put_blob(&mut self, hash: &str, data: Vec<u8>) -> Result<(), Status> {
        check_requirement(
            Digest::from_bytes(&data).to_string() == hash,
            "blob data must match its digest",
        )?;
        self.blobs.insert(hash.into(), data);
        Ok(())
    }

    fn has_blob(&self, blob: &api::Digest) -> bool {
        blob.size_bytes == 0 || self.blobs.contains_key(&blob.hash)
    }
}

#[derive(Clone, Default)]
pub struct MockServer(Arc<Mutex<State>>);

impl MockServer {
    /// Starts a server that runs until this process exits. Returns its handle and port.
    pub fn start() -> (MockServer, u16) {
        let (mock, (listener, port)) = (MockServer::default(), bind_loopback().unwrap());
        listener.set_nonblocking(true).unwrap();
        let router = Server::builder()
            .add_service(CapabilitiesServer::new(mock.clone()))
            .add_service(ActionCacheServer::new(mock.clone()))
            .add_service(ContentAddressableStorageServer::new(mock.clone()))
            .add_service(ByteStreamServer::new(mock.clone()));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        std::thread::spawn(move || {
            runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                router.serve_with_incoming(TcpIncoming::from(listener)).await
            })
        });
        (mock, port)
    }

    pub fn lock_state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }
}

fn check_digest_function(value: i32) -> Result<(), Status> {
    check_requirement(
        value == api::digest_function::Value::Sha256 as i32,
        "`digest_function` must be SHA256",
    )
}

fn check_requirement(is_satisfied: bool, requirement: &str) -> Result<(), Status> {
    if is_satisfied { Ok(()) } else { Err(Status::invalid_argument(requirement)) }
}

fn to_rpc_status<T>(result: &Result<T, Status>) -> Option<rpc::Status> {
    let (code, message) =
        result.as_ref().err().map_or((Code::Ok, ""), |status| (status.code(), status.message()));
    Some(rpc::Status { code: code.into(), message: message.into(), details: Vec::new() })
}

fn parse_resource_hash(resource: &str) -> &str {
    resource.rsplit('/').nth(1).unwrap()
}

fn return_unimplemented<T>() -> RpcResult<T> {
    Err(Status::unimplemented(""))
}

#[tonic::async_trait]
impl Capabilities for MockServer {
    async fn get_capabilities(
        &self,
        _: Request<api::GetCapabilitiesRequest>,
    ) -> RpcResult<api::ServerCapabilities> {
        let updates = api::ActionCacheUpdateCapabilities { update_enabled: true };
        let cache_capabilities = Some(api::CacheCapabilities {
            digest_functions: vec![api::digest_function::Value::Sha256.into()],
            action_cache_update_capabilities: Some(updates),
            max_batch_total_size_bytes: BATCH_LIMIT as i64,
            ..Default::default()
        });
        Ok(api::ServerCapabilities { cache_capabilities, ..Default::default() }.into())
    }
}

#[tonic::async_trait]
impl ActionCache for MockServer {
    async fn get_action_result(
        &self,
        request: Request<api::GetActionResultRequest>,
    ) -> RpcResult<api::ActionResult> {
        check_digest_function(request.get_ref().digest_function)?;
        let hash = request.into_inner().action_digest.unwrap().hash;
        Ok(self
            .lock_state()
            .entries
            .get(&hash)
            .cloned()
            .ok_or_else(|| Status::not_found(""))?
            .into())
    }

    async fn update_action_result(
        &self,
        request: Request<api::UpdateActionResultRequest>,
    ) -> RpcResult<api::ActionResult> {
        check_digest_function(request.get_ref().digest_function)?;
        let (request, mut state) = (request.into_inner(), self.lock_state());
        let (action, result) = (request.action_digest.unwrap(), request.action_result.unwrap());
        check_requirement(
            state.has_blob(&action),
            "the action must be uploaded before its result",
        )?;
        let command = api::Action::decode(&*state.blobs[&action.hash]).unwrap().command_digest;
        check_requirement(
            state.has_blob(&command.unwrap()),
            "the command must be uploaded before its result",
        )?;
        let mut files = result.output_files.iter().flat_map(|file| &file.digest);
        check_requirement(
            files.all(|file| state.has_blob(file)),
            "output files must be uploaded before their result",
        )?;
        state.entries.insert(action.hash, result.clone());
        Ok(result.into())
    }
}

#[tonic::async_trait]
impl ContentAddressableStorage for MockServer {
    type GetTreeStream = ResponseStream<api::GetTreeResponse>;
    type GetChunkMappingStream = ResponseStream<api::GetChunkMappingResponse>;

    async fn find_missing_blobs(
        &self,
        request: Request<api::FindMissingBlobsRequest>,
    ) -> RpcResult<api::FindMissingBlobsResponse> {
        check_digest_function(request.get_ref().digest_function)?;
        let (requested_blobs, state) =
            (request.into_inner().blob_digests.into_iter(), self.lock_state());
        let missing_blobs = requested_blobs
            .filter(|blob| !state.has_blob(blob))
            .chain(state.forced_missing_digest.clone());
        Ok(api::FindMissingBlobsResponse { missing_blob_digests: missing_blobs.collect() }.into())
    }

    async fn batch_update_blobs(
        &self,
        request: Request<api::BatchUpdateBlobsRequest>,
    ) -> RpcResult<api::BatchUpdateBlobsResponse> {
        check_digest_function(request.get_ref().digest_function)?;
        let blobs = request.into_inner().requests;
        let size: usize = blobs.iter().map(|blob| blob.data.len()).sum();
        check_requirement(size <= BATCH_LIMIT, "the batch size must not exceed `BATCH_LIMIT`")?;
        let responses = blobs.into_iter().map(|blob| {
            let status = to_rpc_status(
                &self.lock_state().put_blob(&blob.digest.as_ref().unwrap().hash, blob.data),
            );
            api::batch_update_blobs_response::Response { digest: blob.digest, status }
        });
        Ok(api::BatchUpdateBlobsResponse { responses: responses.collect() }.into())
    }

    async fn batch_read_blobs(
        &self,
        request: Request<api::BatchReadBlobsRequest>,
    ) -> RpcResult<api::BatchReadBlobsResponse> {
        check_digest_function(request.get_ref().digest_function)?;
        let blobs = request.into_inner().digests;
        let size: i64 = blobs.iter().map(|blob| blob.size_bytes).sum();
        check_requirement(
            size <= BATCH_LIMIT as i64,
            "the batch size must not exceed `BATCH_LIMIT`",
        )?;
        let responses = blobs.into_iter().map(|blob| {
            let data = self.lock_state().get_blob(&blob.hash);
            let (digest, status, data) =
                (Some(blob), to_rpc_status(&data), data.unwrap_or_default());
            api::batch_read_blobs_response::Response { digest, status, data, compressor: 0 }
        });
        Ok(api::BatchReadBlobsResponse { responses: responses.collect() }.into())
    }

    async fn get_tree(&self, _: Request<api::GetTreeRequest>) -> RpcResult<Self::GetTreeStream> {
        return_unimplemented()
    }

    async fn split_blob(
        &self,
        _: Request<api::SplitBlobRequest>,
    ) -> RpcResult<api::SplitBlobResponse> {
        return_unimplemented()
    }

    async fn splice_blob(
        &self,
        _: Request<api::SpliceBlobRequest>,
    ) -> RpcResult<api::SpliceBlobResponse> {
        return_unimplemented()
    }

    async fn get_chunk_mapping(
        &self,
        _: Request<api::GetChunkMappingRequest>,
    ) -> RpcResult<Self::GetChunkMappingStream> {
        return_unimplemented()
    }

    async fn register_chunk_mapping(
        &self,
        _: Request<Streaming<api::RegisterChunkMappingRequest>>,
    ) -> RpcResult<api::RegisterChunkMappingResponse> {
        return_unimplemented()
    }
}

#[tonic::async_trait]
impl ByteStream for MockServer {
    type ReadStream = ResponseStream<bytes::ReadResponse>;

    async fn read(&self, request: Request<bytes::ReadRequest>) -> RpcResult<Self::ReadStream> {
        let (request, mut state) = (request.into_inner(), self.lock_state());
        let (blob, chunk_delay) =
            (state.get_blob(parse_resource_hash(&request.resource_name))?, state.chunk_delay);
        let chunks = blob[request.read_offset as usize..].chunks(1 << 10).map(Vec::from);
        let chunks = stream::iter(chunks.collect::<Vec<_>>()).then(move |data| async move {
            tokio::time::sleep(chunk_delay).await;
            Ok(bytes::ReadResponse { data })
        });
        Ok(chunks.boxed().into())
    }

    async fn write(
        &self,
        request: Request<Streaming<bytes::WriteRequest>>,
    ) -> RpcResult<bytes::WriteResponse> {
        let (mut chunks, mut name, mut data) = (request.into_inner(), None, Vec::new());
        while let Some(chunk) = chunks.message().await? {
            check_requirement(
                chunk.write_offset == data.len() as i64,
                "chunks must be contiguous",
            )?;
            let name = name.get_or_insert(chunk.resource_name);
            data.extend(chunk.data);
            if chunk.finish_write {
                let committed_size = data.len() as i64;
                self.lock_state().put_blob(parse_resource_hash(name), data)?;
                return Ok(bytes::WriteResponse { committed_size }.into());
            }
        }
        Err(Status::invalid_argument("the write was not finished"))
    }

    async fn query_write_status(
        &self,
        _: Request<bytes::QueryWriteStatusRequest>,
    ) -> RpcResult<bytes::QueryWriteStatusResponse> {
        return_unimplemented()
    }
}
