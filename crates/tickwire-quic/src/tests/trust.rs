use super::network::SERVER;
use super::rig::{End, Rig};
use crate::{Identity, QuicClient, QuicClientBuilder, QuicServer};

/// The client's cause of failure, if it fails.
fn join(identity: Identity, builder: QuicClientBuilder) -> Result<(), String> {
    let mut rig = Rig::new(QuicServer::builder(), identity, "off");
    rig.clients.push(End::new(rig.net.client(builder, &SERVER.parse().unwrap())));
    rig.run(10, Some(10));
    let client = &mut rig.clients[0];
    assert_eq!(client.packets() > 0, client.causes.is_empty());
    assert_eq!(rig.server.packets() > 0, client.causes.is_empty());
    client.causes.pop().map_or(Ok(()), Err)
}

#[test]
fn a_distant_self_made_certificate_needs_its_fingerprint_or_insecure() {
    let identity = Identity::generate().unwrap();
    let cause = join(identity.clone(), QuicClient::builder()).unwrap_err();
    assert!(cause.starts_with("the server's certificate is not trusted"), "{cause}");
    assert_eq!(
        join(identity.clone(), QuicClient::builder().fingerprint(identity.fingerprint())),
        Ok(())
    );
    assert_eq!(join(identity, QuicClient::builder().insecure(true)), Ok(()));
}

#[test]
fn a_wrong_fingerprint_is_refused_even_when_insecure() {
    let (identity, other) = (Identity::generate().unwrap(), Identity::generate().unwrap());
    let builder = QuicClient::builder().fingerprint(other.fingerprint()).insecure(true);
    let cause = join(identity.clone(), builder).unwrap_err();
    let expected = format!(
        "the server's fingerprint is {}, not {}",
        identity.fingerprint(),
        other.fingerprint()
    );
    assert!(cause.starts_with(&expected), "{cause}");
}

#[test]
fn an_authority_vouches_only_for_the_name_in_the_certificate() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, pem: String| {
        std::fs::write(folder.path().join(name), pem).unwrap();
        folder.path().join(name)
    };
    let mut params = rcgen::CertificateParams::default();
    params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    let authority =
        rcgen::CertifiedIssuer::self_signed(params, rcgen::KeyPair::generate().unwrap()).unwrap();
    let roots = save("roots.pem", authority.pem());

    let join_as = |name: &str| {
        let key = rcgen::KeyPair::generate().unwrap();
        let params = rcgen::CertificateParams::new([name.to_owned()]).unwrap();
        let chain = save("chain.pem", params.signed_by(&key, &authority).unwrap().pem());
        let identity =
            Identity::from_pem_files(chain, save("key.pem", key.serialize_pem())).unwrap();
        join(identity, QuicClient::builder().roots_pem_file(&roots))
    };
    assert_eq!(join_as("192.0.2.1"), Ok(()));
    assert!(join_as("other.example").unwrap_err().contains("not valid for name"));
}
