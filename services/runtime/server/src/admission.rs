//! What is checked before a call's message is decoded: its token, access and scope, its caller's shares, and its lists.

use std::pin::pin;
use std::sync::Arc;

use futures_util::FutureExt;
use http::request::Parts;
use http_body_util::Full;
use hyper::body::Bytes;
use prost_reflect::MethodDescriptor;
use snug_api::principal::Principal;
use snug_api::{Error, MAX_LARGE_MESSAGE_BYTES, MAX_MESSAGE_BYTES, Overlong, Result};
use snug_auth::Verifier;
use snug_proto::keys::Access;
use snug_proto::options;
use snug_proto::shape::{Misfit, Shape};
use snug_queue::{CallerId, FairPermit, FairSemaphore};
use tonic::body::Body;
use tonic::metadata::MetadataMap;

use crate::body::{BodyReader, too_large};
use crate::connection_shedder::ConnectionPermit;
use crate::load_shedder::{LoadShedder, RequestPermit};

/// A flag and a length come before each message.
const PREFIX_BYTES: usize = 5;
/// Room for the longest path that the gateway takes.
const MAX_ANONYMOUS_BYTES: usize = 80 << 10;
/// A stream's task, and a message as small as most are.
const STREAM_BYTES: usize = 6 << 10;
const USUAL_MESSAGE_BYTES: usize = 1 << 10;
/// What a header takes besides its text.
const HEADER_BYTES: usize = 128;
/// The memory that it takes to serve an entry of a batch, and an entry of a list in that.
const OUTER_ENTRY_BYTES: usize = 1024;
const INNER_ENTRY_BYTES: usize = 128;

/// Admits the calls of one method.
pub(crate) struct Admission {
    shedder: Arc<LoadShedder>,
    verifier: Arc<Verifier>,
    shape: Shape,
    anonymous: bool,
    access: Access,
    scope: Option<String>,
    fails_open: bool,
    max_bytes: usize,
    /// If the method is slow or heavy.
    semaphore: Option<Arc<FairSemaphore>>,
}

pub(crate) struct Admitted {
    pub request: http::Request<Body>,
    pub caller: CallerId,
    pub permit: RequestPermit,
    /// The method's, and a large message's.
    pub fair_permits: [Option<FairPermit>; 2],
}

impl Admission {
    pub fn new(shedder: &Arc<LoadShedder>, verifier: &Arc<Verifier>, method: &MethodDescriptor) -> Self {
        let semaphore = if options::is_slow(method) {
            Some(shedder.slow_calls.clone())
        } else {
            options::is_heavy(method).then(|| shedder.heavy_calls.clone())
        };
        Self {
            shedder: shedder.clone(),
            verifier: verifier.clone(),
            shape: Shape::of(&method.input()),
            anonymous: options::is_anonymous(method),
            access: options::access(method).unwrap_or(Access::Full),
            scope: options::scope(method),
            fails_open: options::fails_open(method),
            max_bytes: if options::is_large(method) { MAX_LARGE_MESSAGE_BYTES } else { MAX_MESSAGE_BYTES },
            semaphore,
        }
    }

    pub async fn admit(&self, request: http::Request<Body>) -> Result<Admitted> {
        let (mut head, body) = request.into_parts();
        let metadata = MetadataMap::from_headers(std::mem::take(&mut head.headers));
        // A call from this process has none.
        let connection = head.extensions.get::<ConnectionPermit>();
        let (caller, permit, mut body) = if self.anonymous {
            // Read first, so that a stream that stalls holds no permit that the gateway's calls need.
            let hold =
                |bytes| Ok(connection.filter(|_| bytes > USUAL_MESSAGE_BYTES).map(|connection| connection.hold(bytes)));
            let body = counted_against(connection, &metadata, read(body, MAX_ANONYMOUS_BYTES, hold)).await?;
            let caller = self.likely_caller(&metadata);
            let mut permit = self.shedder.admit(caller, connection)?;
            permit.hold_body(caller, body.len())?;
            (caller, permit, body)
        } else {
            let principal = counted_against(connection, &metadata, self.principal(&metadata)).await?;
            let caller = CallerId::of(&principal.id);
            let mut permit = self.shedder.admit(caller, connection)?;
            head.extensions.insert(principal);
            let body = read(body, self.max_bytes, |bytes| permit.hold_body(caller, bytes)).await?;
            (caller, permit, body)
        };
        head.headers = metadata.into_headers();
        let work = self.measure(&mut head, &mut body)?;
        // Boxed, so that a check does not carry the state of a wait.
        let of_method = match &self.semaphore {
            Some(semaphore) => Some(Box::pin(semaphore.acquire(caller)).await?),
            None => None,
        };
        let of_message = if LoadShedder::is_large(work) {
            Some(Box::pin(self.shedder.admit_large(caller, work)).await?)
        } else {
            None
        };
        let fair_permits = [of_method, of_message];
        Ok(Admitted {
            request: http::Request::from_parts(head, Body::new(Full::new(body))),
            caller,
            permit,
            fair_permits,
        })
    }

    /// All that is left to do for a request that this process's gateway has admitted.
    pub async fn identify<T>(&self, request: &mut tonic::Request<T>) -> Result<CallerId> {
        if self.anonymous {
            return Ok(self.likely_caller(request.metadata()));
        }
        let principal = self.principal(request.metadata()).await?;
        let caller = CallerId::of(&principal.id);
        request.extensions_mut().insert(principal);
        Ok(caller)
    }

    /// For a call whose bytes have been accounted for, and whose message has no lists.
    pub async fn admit_decoded<T>(
        &self,
        request: &mut tonic::Request<T>,
        connection: Option<&ConnectionPermit>,
    ) -> Result<(CallerId, RequestPermit)> {
        let caller = self.identify(request).await?;
        Ok((caller, self.shedder.admit(caller, connection)?))
    }

    fn likely_caller(&self, metadata: &MetadataMap) -> CallerId {
        self.verifier.remembered(metadata).map_or(CallerId::ANONYMOUS, |principal| CallerId::of(&principal.id))
    }

    async fn principal(&self, metadata: &MetadataMap) -> Result<Arc<Principal>> {
        let principal = self.verifier.caller(metadata).await?;
        principal.require_access(self.access)?;
        self.scope.iter().try_for_each(|scope| principal.require_named(scope))?;
        Ok(principal)
    }

    /// About how many bytes it takes to serve the entries of a message's lists, unless one is too long.
    pub fn entries_bytes(&self, message: &[u8]) -> Result<usize, Misfit> {
        self.shape.count(message).map(|entries| entries.outer * OUTER_ENTRY_BYTES + entries.inner * INNER_ENTRY_BYTES)
    }

    /// About how many bytes it takes to serve the call.
    fn measure(&self, head: &mut Parts, body: &mut Bytes) -> Result<usize> {
        match self.entries_bytes(body.get(PREFIX_BYTES..).unwrap_or_default()) {
            Ok(entries) => Ok(body.len() + entries),
            Err(Misfit::Overlong { .. }) if self.fails_open => {
                head.extensions.insert(Overlong);
                *body = Bytes::from_static(&[0; PREFIX_BYTES]);
                Ok(0)
            }
            Err(misfit) => Err(Error::invalid(misfit.to_string())),
        }
    }
}

/// Reads one message with its prefix, once there is room for as much as that announces.
async fn read<R>(body: Body, limit: usize, make_room: impl FnOnce(usize) -> Result<R>) -> Result<Bytes> {
    let mut reader = BodyReader::new(body);
    reader.ends_within(PREFIX_BYTES - 1).await?;
    let Some(&[compressed, a, b, c, d]) = reader.so_far().first_chunk() else {
        return Err(Error::invalid("the call has no message"));
    };
    let length = u32::from_be_bytes([a, b, c, d]) as usize;
    if length > limit {
        return Err(too_large(limit));
    }
    // tonic refuses compression in the words that clients expect, and needs no more than this to do so.
    if compressed != 0 {
        return Ok(reader.finish().slice(..PREFIX_BYTES));
    }
    let _room = make_room(length)?;
    if !reader.ends_within(PREFIX_BYTES + length).await? {
        return Err(Error::invalid("the call has more than one message"));
    }
    Ok(reader.finish())
}

/// If `work` has to wait, the stream counts against its connection meanwhile.
async fn counted_against<T>(
    connection: Option<&ConnectionPermit>,
    metadata: &MetadataMap,
    work: impl Future<Output = T>,
) -> T {
    let mut work = pin!(work);
    if let Some(done) = work.as_mut().now_or_never() {
        return done;
    }
    let headers = metadata.as_ref().iter().map(|(name, value)| HEADER_BYTES + name.as_str().len() + value.len());
    let bytes = STREAM_BYTES + headers.sum::<usize>();
    let _held = connection.map(|connection| connection.hold(bytes));
    work.await
}
