//! Bytes and words that a peer made up.

use fastrand::Rng;

use super::sample::Everything;
use super::*;
use crate::Schema;
use crate::schema::{LayoutProjection, SchemaError};
use crate::wire::WireError;

fn any_words(rng: &mut Rng) -> Vec<i64> {
    let word = |rng: &mut Rng| match rng.u8(..8) {
        0 => rng.choice([i64::MIN, i64::MAX, -1]).unwrap(),
        1 => rng.i64(..) >> rng.u32(..64),
        _ => rng.i64(0..4),
    };
    (0..rng.usize(..90)).map(|_| word(rng)).collect()
}

fn damage(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..bytes.len());
        bytes[at] ^= 1 << rng.u8(..8);
    }
    bytes
}

/// Does all that can be done with words. What the codec gives for them is well-formed.
fn use_any_words(layout: &Layout, rng: &mut Rng) {
    let (a, b, mut out) = (any_words(rng), any_words(rng), Vec::new());
    assert_eq!(layout.values(&a).len(), layout.fields().len());
    layout.shift(&a, &b, &a, rng.f64() * 3.0, &mut out);
    layout.shift(&a, &b, &a, 1e300, &mut out);
    assert_eq!(layout.jumps(&a, &b), layout.jumps(&b, &a));
    let mut bits = BitWriter::default();
    layout.encode(None, &a, &mut bits, &mut |_, _| {});
    out.clear();
    layout.decode(None, &mut BitReader::new(bits.as_bytes()), &mut out, &mut |_, _| {}).unwrap();
    send_words(layout, None, &out);
    bits.clear();
    layout.encode(Some(&b), &a, &mut bits, &mut |_, _| {});
    layout
        .decode(Some(&b), &mut BitReader::new(bits.as_bytes()), &mut out, &mut |_, _| {})
        .unwrap();
}

#[test]
fn any_words_give_a_value_that_can_be_sent() {
    let (mut rng, layout) = (Rng::with_seed(1), layout::<Everything>());
    for _ in 0..1500 {
        use_any_words(&layout, &mut rng);
        let value: Everything = layout.read(&any_words(&mut rng), &|_| true);
        assert!(layout.write(&value, &mut Vec::new()).is_ok());
    }
}

#[test]
fn a_damaged_or_cut_record_gives_an_error_or_a_well_formed_value() {
    let (mut rng, layout) = (Rng::with_seed(2), layout::<Everything>());
    let mut refused = 0;
    for _ in 0..60 {
        let (old, new) =
            (words(&Everything::random(&mut rng)), words(&Everything::random(&mut rng)));
        let (baseline, mut bits) = (rng.bool().then_some(&old[..]), BitWriter::default());
        layout.encode(baseline, &new, &mut bits, &mut |_, _| {});
        let decode = |bytes: &[u8]| {
            let mut out = Vec::new();
            let result =
                layout.decode(baseline, &mut BitReader::new(bytes), &mut out, &mut |_, _| {});
            assert_eq!(result.is_err(), out.is_empty());
            result.map(|()| send_words(&layout, baseline, &out))
        };
        let bytes = bits.as_bytes();
        assert_eq!(decode(&bytes[..rng.usize(..bytes.len())]), Err(WireError::Truncated));
        refused += (0..40).filter(|_| decode(&damage(bytes, &mut rng)).is_err()).count();
    }
    assert!((1..2400).contains(&refused));
}

#[test]
fn elements_that_take_no_bits_cannot_fill_the_memory() {
    #[derive(Replicate)]
    enum Only {
        One,
    }
    newtype!(
        Huge(Vec<Vec<(bool, [Option<[u8; 999]>; 9])>>),
        max_len = 1 << 24,
        item_max_len = 1 << 24
    );
    let free = layout::<Vec<Vec<[Only; 9999]>>>();
    let mut bits = BitWriter::default();
    (0..2).for_each(|_| bits.write_unsigned(60_000));
    bits.write_bytes(&[0; 1000]);
    for layout in [free, layout::<Huge>()] {
        let mut out = Vec::new();
        let result =
            layout.decode(None, &mut BitReader::new(bits.as_bytes()), &mut out, &mut |_, _| {});
        assert_eq!(result, Err(WireError::Invalid("a value of more than 16 MiB")));
        assert!(out.capacity() <= 1 << 22);
    }
}

#[test]
fn a_damaged_schema_is_refused_or_safe_to_use() {
    let local = layout::<Everything>();
    let bytes = Schema::builder().component::<Everything>().build().unwrap().to_bytes();
    assert!((0..bytes.len()).all(|len| Schema::from_bytes(&bytes[..len]).is_err()));
    let (mut rng, mut usable) = (Rng::with_seed(3), 0);
    for _ in 0..2500 {
        let Ok(schema) = Schema::from_bytes(&damage(&bytes, &mut rng)) else { continue };
        for server in schema.components() {
            use_any_words(server, &mut rng);
            let Ok(projection) = LayoutProjection::new(server, &local) else { continue };
            let (a, b) = (any_words(&mut rng), any_words(&mut rng));
            let value: Everything = projection.read_blended(&a, &b, 0.5, &|_| true);
            let mut written = Vec::new();
            if projection.write(&value, &mut written).is_ok() {
                send_words(server, None, &written);
                usable += 1;
            }
        }
    }
    assert!(usable > 100, "{usable}");
}

/// A schema of one message, whose shape `write` gives.
fn forged(write: impl Fn(&mut BitWriter)) -> Result<Schema, String> {
    let mut bits = BitWriter::default();
    bits.write(1, 8);
    [0, 1, 1].into_iter().for_each(|count| bits.write_unsigned(count));
    bits.write_bytes(b"M");
    write(&mut bits);
    bits.write_unsigned(0);
    Schema::from_bytes(bits.as_bytes()).map_err(|error| error.to_string())
}

#[test]
fn a_schema_that_is_too_deep_too_wide_or_too_long_is_refused() {
    let arrays = |depth, len| {
        forged(move |bits| {
            for _ in 0..depth {
                bits.write(11, 4);
                bits.write_unsigned(len);
            }
            bits.write(0, 4);
        })
    };
    assert_eq!(arrays(2, 2).unwrap().messages()[0].fields().len(), 4);
    assert!(arrays(100_000, 1).unwrap_err().contains("nested more than 16 deep"));
    assert!(arrays(3, 1 << 24).unwrap_err().contains("more than 16,384 numbers"));
    assert!(arrays(7, 4).unwrap_err().contains("more than 4,096 fields"));
    assert!(matches!(Schema::from_bytes(&vec![1; 300_000]), Err(SchemaError::TooLarge(_))));
    assert_eq!(Schema::from_bytes(&[3, 0]).unwrap_err(), SchemaError::UnknownFormat(3));
}
