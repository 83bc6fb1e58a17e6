//! A TCP proxy in front of a server on this machine, which loses replies when it is told to.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::spawn;

use snug_testkit::until;

#[derive(Default)]
pub struct Faults {
    /// Closes a connection in place of passing on the reply to `EVALSHA`.
    pub lose_replies: AtomicBool,
    /// A request that passes while this is set gets no reply: its connection waits until this is unset, and closes.
    pub swallow_replies: AtomicBool,
    /// Closes each new connection.
    pub refuse: AtomicBool,
}

/// The faults that a connection's requests have met.
#[derive(Default)]
struct Marks {
    loses: AtomicBool,
    swallows: AtomicBool,
}

/// Returns its port.
pub fn start(server: u16, faults: Arc<Faults>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    spawn(move || {
        for client in listener.incoming().flatten().filter(|_| !faults.refuse.load(SeqCst)) {
            let Ok(server) = TcpStream::connect(("127.0.0.1", server)) else { continue };
            // The request decides, since a test may see its effect, and lift the fault, before the reply is read.
            let marks = Arc::<Marks>::default();
            let marked = marks.clone();
            let [on_request, on_reply] = [faults.clone(), faults.clone()];
            relay(&client, &server, move |request| {
                let is_script = request.windows(7).any(|word| word == b"EVALSHA");
                marks.loses.fetch_or(is_script && on_request.lose_replies.load(SeqCst), SeqCst);
                marks.swallows.fetch_or(on_request.swallow_replies.load(SeqCst), SeqCst);
                true
            });
            relay(&server, &client, move |reply| {
                if marked.swallows.load(SeqCst) {
                    until(60, "replies may pass", || !on_reply.swallow_replies.load(SeqCst));
                    return false;
                }
                !marked.loses.load(SeqCst) || reply == b"+PONG\r\n"
            });
        }
    });
    port
}

pub fn relay(from: &TcpStream, to: &TcpStream, passes: impl Fn(&mut [u8]) -> bool + Send + 'static) {
    let mut from = from.try_clone().unwrap();
    let mut to = to.try_clone().unwrap();
    spawn(move || {
        let mut buffer = [0; 65_536];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if !passes(&mut buffer[..length]) || to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Both);
    });
}
