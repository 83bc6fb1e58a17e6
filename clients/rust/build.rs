//! Generates the clients from the contracts, which `proto/snug` links to, so they are never stale.

const CONTRACTS: [&str; 6] = ["admission", "audit", "keys", "meter", "platform_limiter", "throttle"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let contracts = protox::compile(CONTRACTS.map(|name| format!("snug/{name}/v1/{name}.proto")), ["proto"])?;
    Ok(tonic_prost_build::configure()
        .build_server(false)
        .build_transport(false)
        .include_file("packages.rs")
        .compile_fds(contracts)?)
}
