//! A proxy between a client and Snug, which counts checks, and can be slow or cut.

use std::net::{TcpListener, TcpStream};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::*;

/// The id of each plan that a test makes starts with this.
const PLAN: &[u8] = b"plan-";

#[derive(Default)]
pub struct Wire {
    /// How often the client has named a plan, whether or not that reached Snug.
    tries: AtomicUsize,
    is_cut: AtomicBool,
}

impl Wire {
    /// Returns the same principal, through a wire that holds each piece of a reply back for `delay`.
    pub fn start(me: &User, delay: Duration) -> (User, Arc<Self>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let wired = User { grpc: listener.local_addr().unwrap().port(), ..me.clone() };
        let (wire, port) = (Arc::<Self>::default(), me.grpc);
        let shared = wire.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
                [&client, &server].iter().for_each(|stream| _ = stream.set_nodelay(true));
                let wire = shared.clone();
                proxy::relay(&client, &server, move |request| {
                    wire.tries.fetch_add(request.windows(PLAN.len()).filter(|&word| word == PLAN).count(), SeqCst);
                    !wire.is_cut.load(SeqCst)
                });
                proxy::relay(&server, &client, move |_| {
                    std::thread::sleep(delay);
                    true
                });
            }
        });
        (wired, wire)
    }

    pub fn tries(&self) -> usize {
        self.tries.load(SeqCst)
    }

    /// Each connection is closed as soon as the client writes to it.
    pub fn cut(&self) {
        self.is_cut.store(true, SeqCst);
    }
}
