//! The gRPC connection: TLS, headers, retries, the concurrency limit and timeouts.

use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use bazel_remote_apis::build::bazel::remote::execution::v2::{RequestMetadata, ToolDetails};
use bazel_remote_apis::google::{protobuf, rpc};
use gantry_base::remote_cache::RemoteCache;
use prost::Message;
use tokio::runtime::Runtime;
use tokio::sync::{Semaphore, watch};
use tonic::metadata::{AsciiMetadataKey, AsciiMetadataValue, MetadataMap, MetadataValue};
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};
use tonic::{Code, Request, Status};

use crate::exec::remote::create_timeout_error;
use crate::exec::remote::server::{RemoteError, RemoteResult};

/// The upper bound of the request window. Each `ResourceExhausted` status shrinks the window by
/// one, and every [`RESPONSES_PER_WINDOW_INCREASE`] responses grow it by one.
pub const MAX_IN_FLIGHT_REQUESTS: usize = 256;
const RESPONSES_PER_WINDOW_INCREASE: usize = 8;

/// The time of the last progress on any request. A transfer times out only if it stalls.
#[derive(Clone)]
pub struct ProgressTimer(Arc<Mutex<Instant>>);

impl ProgressTimer {
    pub fn record_progress(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    fn get_idle_time(&self) -> Duration {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).elapsed()
    }
}

pub struct Connection {
    pub channel: Channel,
    pub progress: ProgressTimer,
    runtime: Option<Runtime>,
    metadata: MetadataMap,
    timeout: Duration,
    window: Semaphore,
    window_size: AtomicUsize,
    response_count: AtomicUsize,
    is_disconnected: watch::Sender<bool>,
}

impl Connection {
    /// Connects at the first request.
    pub fn new(settings: &RemoteCache, invocation_id: &str) -> Result<Connection, Box<dyn Error>> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let channel = {
            let _runtime_guard = runtime.enter();
            create_endpoint(settings)?.connect_lazy()
        };
        Ok(Connection {
            channel,
            progress: ProgressTimer(Arc::new(Mutex::new(Instant::now()))),
            runtime: Some(runtime),
            metadata: create_metadata(settings, invocation_id)?,
            timeout: settings.timeout,
            window: Semaphore::new(MAX_IN_FLIGHT_REQUESTS),
            window_size: MAX_IN_FLIGHT_REQUESTS.into(),
            response_count: 0.into(),
            is_disconnected: watch::Sender::new(false),
        })
    }

    pub fn create_request<T>(&self, message: T) -> Request<T> {
        Request::from_parts(self.metadata.clone(), Default::default(), message)
    }

    pub fn disconnect(&self) {
        self.is_disconnected.send_replace(true);
    }

    /// Waits for `future`. Fails on an idle timeout or a disconnect.
    pub fn block_on<T>(&self, future: impl Future<Output = Result<T, Status>>) -> RemoteResult<T> {
        let idle_timeout = async {
            let mut remaining_time = self.timeout;
            while !remaining_time.is_zero() {
                tokio::time::sleep(remaining_time).await;
                remaining_time = self.timeout.saturating_sub(self.progress.get_idle_time());
            }
        };
        let mut disconnect_receiver = self.is_disconnected.subscribe();
        self.runtime.as_ref().expect("only `drop` takes it").block_on(async {
            tokio::select! {
                biased;
                _ = disconnect_receiver.wait_for(|&is_disconnected| is_disconnected) => Err(RemoteError::new("disconnected")),
                result = future => result.map_err(|status| convert_status(&status)),
                () = idle_timeout => Err(create_timeout_error(self.timeout)),
            }
        })
    }

    /// Sends a request, and retries it after transient failures.
    pub async fn send_with_retries<T>(
        &self,
        send_request: impl AsyncFn() -> Result<T, Status>,
    ) -> Result<T, Status> {
        let (mut failure_count, mut rejection_count) = (0, 0);
        loop {
            let permit = self.window.acquire().await.expect("the semaphore is never closed");
            let result = send_request().await;
            let backoff = match result.as_ref().map_err(Status::code) {
                Err(Code::ResourceExhausted) if rejection_count < 12 => {
                    if self.resize_window(|window_size| (window_size > 1).then(|| window_size - 1))
                    {
                        permit.forget();
                    }
                    rejection_count += 1;
                    Duration::from_millis(1 << rejection_count).min(Duration::from_millis(500))
                }
                Err(code) if is_transient(code) && failure_count < 3 => {
                    drop(permit);
                    failure_count += 1;
                    Duration::from_millis(25 << failure_count)
                }
                _ => {
                    self.progress.record_progress();
                    let response_count = self.response_count.fetch_add(1, Ordering::Relaxed);
                    if response_count.is_multiple_of(RESPONSES_PER_WINDOW_INCREASE)
                        && self.resize_window(|window_size| {
                            (window_size < MAX_IN_FLIGHT_REQUESTS).then_some(window_size + 1)
                        })
                    {
                        self.window.add_permits(1);
                    }
                    return result;
                }
            };
            tokio::time::sleep(
                result.err().and_then(|status| get_retry_delay(&status)).unwrap_or(backoff),
            )
            .await;
        }
    }

    fn resize_window(&self, compute_size: impl Fn(usize) -> Option<usize>) -> bool {
        self.window_size.fetch_update(Ordering::Relaxed, Ordering::Relaxed, compute_size).is_ok()
    }
}

impl Drop for Connection {
    /// Dropping a runtime would wait for a name lookup that hangs.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn create_endpoint(settings: &RemoteCache) -> Result<Endpoint, Box<dyn Error>> {
    let address = &settings.address;
    let scheme = if address.is_encrypted { "https" } else { "http" };
    let endpoint = Endpoint::from_shared(format!("{scheme}://{}", address.authority))?
        .initial_stream_window_size(8 << 20)
        .initial_connection_window_size(32 << 20);
    if !address.is_encrypted {
        return Ok(endpoint);
    }
    let mut tls = match &settings.authorities {
        Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
        None => ClientTlsConfig::new().with_native_roots(),
    };
    if let Some(pem) = &settings.identity {
        tls = tls.identity(Identity::from_pem(pem, pem));
    }
    Ok(endpoint.tls_config(tls)?)
}

fn create_metadata(
    settings: &RemoteCache,
    invocation_id: &str,
) -> Result<MetadataMap, Box<dyn Error>> {
    let mut metadata = MetadataMap::new();
    for (name, value) in &settings.headers {
        let mut value: AsciiMetadataValue = value.parse()?;
        value.set_sensitive(true);
        metadata.append(name.parse::<AsciiMetadataKey>()?, value);
    }
    let (tool_name, tool_version) = ("gantry".into(), env!("CARGO_PKG_VERSION").into());
    let request_metadata = RequestMetadata {
        tool_details: Some(ToolDetails { tool_name, tool_version }),
        tool_invocation_id: invocation_id.into(),
        ..Default::default()
    };
    let encoded_metadata = MetadataValue::from_bytes(&request_metadata.encode_to_vec());
    metadata.insert_bin("build.bazel.remote.execution.v2.requestmetadata-bin", encoded_metadata);
    Ok(metadata)
}

fn is_transient(code: Code) -> bool {
    use Code::{Aborted, Cancelled, DeadlineExceeded, Internal, Unavailable, Unknown};
    matches!(code, Aborted | Cancelled | DeadlineExceeded | Internal | Unavailable | Unknown)
}

/// `google.rpc.RetryInfo`, which the bindings do not include.
#[derive(Message)]
struct RetryInfo {
    #[prost(message, optional, tag = "1")]
    retry_delay: Option<protobuf::Duration>,
}

fn get_retry_delay(status: &Status) -> Option<Duration> {
    let details = rpc::Status::decode(status.details()).ok()?.details;
    let info = details.iter().find(|detail| detail.type_url.ends_with("/google.rpc.RetryInfo"))?;
    let delay = RetryInfo::decode(&*info.value).ok()?.retry_delay?;
    Duration::try_from_secs_f64(delay.seconds as f64 + f64::from(delay.nanos) / 1e9).ok()
}

fn convert_status(status: &Status) -> RemoteError {
    use Code::{
        FailedPrecondition, InvalidArgument, PermissionDenied, ResourceExhausted, Unauthenticated,
        Unimplemented,
    };
    let code = status.code();
    let is_rejection = matches!(
        code,
        FailedPrecondition
            | InvalidArgument
            | PermissionDenied
            | ResourceExhausted
            | Unauthenticated
            | Unimplemented
    );
    let format_status = || format!("{code:?}: {}", status.message());
    RemoteError { cause: status.source().map_or_else(format_status, get_root_cause), is_rejection }
}

/// Returns the innermost error's message, because the outer ones are only "transport error".
pub fn get_root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), get_root_cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_delay_is_decoded_from_status_details() {
        let retry_delay = Some(protobuf::Duration { seconds: 2, nanos: 500_000_000 });
        let info = protobuf::Any {
            type_url: "type.googleapis.com/google.rpc.RetryInfo".into(),
            value: RetryInfo { retry_delay }.encode_to_vec(),
        };
        let details = rpc::Status { details: vec![info], ..Default::default() }.encode_to_vec();
        let status = Status::with_details(Code::Unavailable, "", details.into());
        assert_eq!(get_retry_delay(&status), Some(Duration::from_millis(2500)));
        assert_eq!(get_retry_delay(&Status::unavailable("")), None);
    }
}
