//! A table gives the same rows however it was saved, and a bad one names its line and the cause.

use std::io::{self, Read};

use tickwire_table::{Table, read_text};

const CLEAN: &str = "id,name,top speed\n1,Zoë,2.5\n2,\"a, b; c\",\n";

/// Each row's line, and its cells in the order of `CLEAN`.
fn read(bytes: impl Read) -> Result<Vec<(u64, String)>, String> {
    let mut table = Table::open(bytes, &["id", "name"]).map_err(|error| error.to_string())?;
    let columns = ["id", "name", "top_speed"].map(|name| table.column(name));
    let mut rows = Vec::new();
    while table.next_row().map_err(|error| error.to_string())? {
        let cells = columns.map(|column| column.and_then(|at| table.cell(at)).unwrap_or("?"));
        rows.push((table.line(), cells.join("/")));
    }
    Ok(rows)
}

/// Gives a byte at a time, as a pipe may.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(1).read(out)
    }
}

/// Repeats its text for ever.
struct Endless(std::iter::Cycle<std::str::Bytes<'static>>);

impl Read for Endless {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        out.iter_mut().zip(&mut self.0).for_each(|(place, byte)| *place = byte);
        Ok(out.len())
    }
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn every_way_to_save_a_table_gives_the_same_cells() {
    let separated = |by: &str| CLEAN.replace(',', by).replace(&format!("a{by}"), "a,");
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().to_owned(),
        separated(";"),
        separated("\t"),
        separated("|"),
        CLEAN.replace("id,name,top speed", "# ID, \"Name\" ,Top-Speed"),
        CLEAN.replace("top speed", "\"top\r\nspeed\""),
        format!("\"A title, by id\n\nsep=,\n{CLEAN}"),
        format!("```csv\n{}```\n\u{1a}", CLEAN.replace('\n', "\n\n , ,\n")),
        CLEAN.replace("\n2", "\n\u{feff}id,name,top speed\n2"),
        "\"a\nb\",id,name,\"top\nspeed\",\n,1,Zoë,2.5,a remark\n,2,\"a, b; c\",,,,\n".to_owned(),
    ];
    let others = [
        utf16(&format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")), u16::to_le_bytes),
        utf16(&format!("\u{feff}{CLEAN}"), u16::to_be_bytes),
        utf16(CLEAN, u16::to_le_bytes),
        utf16(CLEAN, u16::to_be_bytes),
        b"id,name,top speed\n1,Zo\xeb,2.5\n2,\"a, b; c\",\n".to_vec(),
        [b"Partie \xe0 deux\n", CLEAN.as_bytes()].concat(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain(others) {
        let rows = read(&bytes[..]).unwrap();
        let cells: Vec<_> = rows.iter().map(|(_, cells)| cells).collect();
        assert_eq!(cells, ["1/Zoë/2.5", "2/a, b; c/"], "{}", String::from_utf8_lossy(&bytes));
        assert_eq!(read(Trickle(&bytes)), Ok(rows));
    }
}

#[test]
fn one_word_in_windows_1252_reads_as_its_utf_8_twin_however_late_it_comes() {
    let words: [(&[u8], &str); 6] = [
        (b"\xe9", "é"),
        (b"Li\xe8ge", "Liège"),
        (b"\xb5s", "µs"),
        (b"\x8cuvre \x80", "Œuvre €"),
        // Its last two bytes alone are valid UTF-8.
        (b"\x84Gru\xdf\x93", "„Gruß“"),
        // It starts like a byte order mark.
        (b"\xff\xfe", "ÿþ"),
    ];
    for rows_above in [0, 20_000] {
        let start = format!("id,name\n{}2,", "1,Ann\n".repeat(rows_above));
        for (bytes, word) in words {
            let file = [start.as_bytes(), bytes].concat();
            assert_eq!(read(&file[..]).unwrap()[rows_above].1, format!("2/{word}/?"));
            assert_eq!(read_text(&file[..], 1).unwrap(), format!("{start}{word}"));
        }
    }
}

#[test]
fn utf_8_stays_utf_8_beside_windows_1252() {
    let file = [b"id,name\n\xe9,", "Łódź 東京\n2,Ã©\n".as_bytes()].concat();
    assert_eq!(read(&file[..]), Ok(vec![(2, "é/Łódź 東京/?".into()), (3, "2/Ã©/?".into())]));
    let file = [b"\xef\xbb\xbf# \xe9\r", "Łódź".as_bytes()].concat();
    assert_eq!(read_text(&file[..], 1).unwrap(), "# é\nŁódź");
}

#[test]
fn a_row_is_on_the_line_that_an_editor_shows() {
    for end in ["\n", "\r\n", "\r"] {
        let text =
            "Title\n\nid,name,\"top\nspeed\"\n\n1,\"a\n\n\"\"b\"\"\",0\n2\n".replace('\n', end);
        let rows = vec![(6, "1/a\n\n\"b\"/0".to_owned()), (9, "2/?/?".to_owned())];
        assert_eq!(read(text.as_bytes()), Ok(rows));
    }
}

#[test]
fn a_row_that_starts_like_a_fence_is_a_row() {
    assert_eq!(read(&b"name,id\n```hi,1\n```\n"[..]), Ok(vec![(2, "1/```hi/?".to_owned())]));
}

#[test]
fn a_header_past_the_limit_does_not_pass_for_an_empty_file() {
    for above in ["\n", "Title\n"] {
        let read_under = |lines| read((above.repeat(lines) + CLEAN).as_bytes());
        assert_eq!(read_under(1000).unwrap().len(), 2);
        assert!(read_under(1001).unwrap_err().contains("limit is 1,000 lines"));
    }
}

#[test]
fn a_bad_table_names_the_line_and_the_cause() {
    for (text, expected) in [
        ("", "line 1: the file is empty"),
        ("\u{feff}", "line 1: the file is empty"),
        (" \n\n", "line 1: the file is empty"),
        ("\n1,2\n", "line 2: expected a header, but found \"1,2\""),
        ("Title\nid;nom\n1;2\n", "line 2: there is no column `name`"),
        ("id,name\n1,a,b\n", "line 2: the row has 3 cells, but the header has 2"),
        ("id,name,\n1,a,b,\n", "line 2: the row has 4 cells, but the header has 3"),
        ("id,name\n1,a\n2,\"b\n3,c\n", "line 3: a quote opens a cell and is never closed"),
        ("PK\u{3}\u{4}\nid,name\n", "line 1: this is not plain text"),
    ] {
        let error = read(text.as_bytes()).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn input_without_an_end_is_refused() {
    for (start, repeated, expected) in [
        ("", "y\n", "expected a header"),
        ("", "\0", "longer than the limit of 1 MiB"),
        ("", "x\",\"\n", "expected a header"),
        ("id,name\n", "\n", "empty rows"),
        ("id,name\n1,\"", "text\n", "never closed"),
    ] {
        let error = read(start.as_bytes().chain(Endless(repeated.bytes().cycle()))).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    assert!(read_text(io::repeat(0), 1).unwrap_err().to_string().contains("limit of 1 MiB"));
}

#[test]
fn a_row_is_given_before_anything_after_it_is_read() {
    struct Silent;
    impl Read for Silent {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            panic!("a pipe would have blocked here")
        }
    }
    let mut table = Table::open(b"Title\nid;name\r1;Ann\r".chain(Silent), &["id", "name"]).unwrap();
    assert!(table.next_row().unwrap());
    assert_eq!(table.cell(1), Some("Ann"));
}
