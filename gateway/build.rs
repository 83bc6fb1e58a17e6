//! Builds the gateway again when the console changes, which `include_dir!` does not notice by itself.

fn main() {
    println!("cargo::rerun-if-changed=console/src");
}
