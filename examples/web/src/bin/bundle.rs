//! Builds the pages into a folder that any static web server can serve.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Parser;

const TARGET: &str = "wasm32-unknown-unknown";

/// Build the browser pages into target/web/site.
#[derive(Parser)]
struct Args {
    /// The `bin` folder of a Rust toolchain that has the WebAssembly target, if this one has not
    #[arg(long, value_name = "DIR")]
    toolchain: Option<PathBuf>,
    /// Build quickly, without optimizing
    #[arg(long)]
    debug: bool,
}

fn compile(args: &Args, package: &Path, target_dir: &Path) -> Result<PathBuf> {
    let tool = |name| args.toolchain.as_deref().unwrap_or(Path::new("")).join(name);
    let mut cargo = Command::new(tool("cargo"));
    cargo.args(["rustc", "--lib", "--crate-type=cdylib", "--target", TARGET]);
    cargo.args((!args.debug).then_some("--release"));
    cargo
        .arg("--manifest-path")
        .arg(package.join("Cargo.toml"))
        .arg("--target-dir")
        .arg(target_dir);
    if args.toolchain.is_some() {
        // `cargo run` points the loader at its own toolchain's libraries.
        cargo.env("RUSTC", std::path::absolute(tool("rustc"))?).env_remove("LD_LIBRARY_PATH");
    }
    let status =
        cargo.status().with_context(|| format!("cannot run {}", tool("cargo").display()))?;
    ensure!(
        status.success(),
        "the build failed; it needs `rustup target add {TARGET}`, or --toolchain"
    );
    Ok(target_dir.join(TARGET).join(if args.debug { "debug" } else { "release" }).join("web.wasm"))
}

fn main() -> Result<()> {
    let args = Args::parse();
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let target_dir = package.ancestors().nth(2).context("no workspace")?.join("target/web");
    let wasm = compile(&args, package, &target_dir)?;

    // As a library, it is always the version that the WebAssembly was built with.
    let site = target_dir.join("site");
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(wasm).web(true)?.typescript(true).omit_default_module_path(false);
    bindgen.remove_name_section(!args.debug).generate(site.join("wasm"))?;
    for file in fs::read_dir(package.join("page"))? {
        let file = file?;
        fs::copy(file.path(), site.join(file.file_name()))?;
    }
    println!("Serve {} on localhost or over HTTPS.", site.display());
    Ok(())
}
