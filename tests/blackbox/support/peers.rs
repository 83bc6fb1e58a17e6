//! The other programs that Snug talks to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use super::{Ran, Value};

/// Answers every request with the status and body that `answer` makes of its headers and body. Returns its own URL.
pub fn http_server(answer: impl Fn(Value, Vec<u8>) -> (u16, String) + Send + Sync + 'static) -> String {
    http_server_with("", answer)
}

/// Each answer also has these lines among its headers.
pub fn http_server_with(
    header_lines: &'static str,
    answer: impl Fn(Value, Vec<u8>) -> (u16, String) + Send + Sync + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let serve = Arc::new(move |mut stream: BufReader<TcpStream>| {
        let head: Vec<_> = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let fields = head.iter().filter_map(|line| line.split_once(": "));
        let headers: Value = fields.map(|(name, value)| (name.to_lowercase(), value)).collect();
        let mut body = vec![0; headers["content-length"].as_str().map_or(0, |length| length.parse().unwrap())];
        if let Ok((status, reply)) = stream.read_exact(&mut body).map(|()| answer(headers, body)) {
            let _ = write!(
                stream.get_mut(),
                "HTTP/1.1 {status} \r\n{header_lines}connection: close\r\ncontent-length: {}\r\n\r\n{reply}",
                reply.len()
            );
        }
    });
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let serve = serve.clone();
            std::thread::spawn(move || serve(BufReader::new(stream)));
        }
    });
    url
}

pub fn python_command(script: &str) -> Command {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert!(root.join("target/venv").exists(), "tests/run sets Python up");
    let mut command = Command::new(root.join("target/venv/bin/python"));
    command.arg(root.join(script)).env_clear();
    command
}

pub fn python(script: &str, arguments: &[&str]) -> Ran {
    python_command(script).args(arguments).output().unwrap().into()
}
