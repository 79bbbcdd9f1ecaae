//! The C header and C#'s raw bindings are what their generators make of this crate.

use std::fs;
use std::path::Path;

/// With `TICKWIRE_WRITE` set, it brings the file up to date instead.
fn check(committed: &str, generated: &Path) {
    let generated = fs::read_to_string(generated).unwrap();
    if std::env::var_os("TICKWIRE_WRITE").is_some() {
        fs::write(committed, &generated).unwrap();
    }
    let is_current = fs::read_to_string(committed).unwrap() == generated;
    assert!(is_current, "{committed} is out of date; run `.ci/checks/c --write`");
}

#[test]
fn the_header_has_not_drifted() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs");
    builder.generate().unwrap().write(&file);
    check("include/tickwire.h", file.path());
}

#[test]
fn the_raw_bindings_for_csharp_have_not_drifted() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let sources =
        ["status", "handles", "types", "session", "entities", "interest", "messages", "events"];
    sources
        .into_iter()
        .fold(csbindgen::Builder::default(), |it, name| {
            it.input_extern_file(format!("src/{name}.rs"))
        })
        .csharp_dll_name("tickwire_c")
        .csharp_dll_name_if("UNITY_IOS && !UNITY_EDITOR", "__Internal")
        .csharp_namespace("Tickwire")
        .csharp_class_name("Native")
        .csharp_use_function_pointer(false)
        .csharp_generate_const_filter(|name| name.starts_with("TW_"))
        .generate_csharp_file(file.path())
        .unwrap();
    check("../../csharp/Tickwire/Native.g.cs", file.path());
}
