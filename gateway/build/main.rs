//! Writes a handler for each route that the contracts declare, and the manual's page of routes.

mod handler;
mod page;
mod route;

use std::path::PathBuf;
use std::{env, error::Error, fs};

use prost_reflect::DescriptorPool;

use crate::route::Route;

fn main() -> Result<(), Box<dyn Error>> {
    // `include_dir!` does not notice a change by itself.
    println!("cargo::rerun-if-changed=console/src");
    let contracts = DescriptorPool::decode(&*fs::read(env::var("DEP_SNUG_PROTO_DESCRIPTORS")?)?)?;
    let services = contracts.services().map(|service| Route::all_of(&service));
    let services: Vec<_> = services.filter(|routes| !routes.is_empty()).collect();

    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("routes.rs"), services.iter().map(|routes| handler::module(routes)).collect::<String>())?;
    fs::write(out.join("routes.md"), page::write(&services.concat()))?;
    Ok(())
}
