use std::fs;

use tickwire_quic::Identity;

const FIXTURE: &str = include_str!("../fixtures/identity-format-1.pem");

/// From `openssl x509 -outform der | sha256sum`.
const FINGERPRINT: &str = "a499b8f77f8d39b26b02fb72b766f02354e0cbda7609f0f42e108e49e3bf8b35";

fn load(bytes: &[u8]) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let loaded = Identity::load_or_create(&file);
    assert_eq!(fs::read(&file).unwrap(), bytes, "the file was changed");
    loaded.map(|identity| identity.fingerprint().to_string()).map_err(|error| error.to_string())
}

#[test]
fn a_kept_identity_has_the_same_fingerprint_after_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state/identity.pem");
    let first = Identity::load_or_create(&path).unwrap().fingerprint();
    assert_eq!(Identity::load_or_create(&path).unwrap().fingerprint(), first);
    assert_eq!(fs::read_to_string(&path).unwrap().lines().next(), FIXTURE.lines().next());
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path).unwrap()) & 0o777, 0o600);
}

#[test]
fn format_1_loads_however_an_editor_saved_it() {
    let bare = FIXTURE.split_once('\n').unwrap().1;
    let utf16 = format!("\u{feff}{FIXTURE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = [FIXTURE.into(), format!("\u{feff}{bare}"), FIXTURE.replace('\n', " \r\n  ")];
    for bytes in saved.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(load(&bytes).as_deref(), Ok(FINGERPRINT));
    }
}

#[test]
fn a_file_that_cannot_be_used_is_explained_and_left_alone() {
    let key_at = FIXTURE.find("-----BEGIN PRIVATE").unwrap();
    let other_key = rcgen::KeyPair::generate().unwrap().serialize_pem();
    for (text, cause) in [
        (String::new(), "no `BEGIN CERTIFICATE`"),
        (FIXTURE[..200].into(), "cut short"),
        (FIXTURE[..key_at].into(), "no whole `BEGIN PRIVATE KEY`"),
        (FIXTURE.replace("PRIVATE KEY", "ENCRYPTED PRIVATE KEY"), "passphrase"),
        (FIXTURE[..key_at].to_owned() + &other_key, "does not belong"),
        (FIXTURE.replace("format 1", "format 2"), "newer Tickwire"),
    ] {
        let error = load(text.as_bytes()).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
