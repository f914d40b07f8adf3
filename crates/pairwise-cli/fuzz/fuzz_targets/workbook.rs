//! Any bytes as a workbook's cells and shared strings give a bounded text or an error.
//!
//! They are packed into an archive here, since a changed archive would fail on its checksum.
#![no_main]

#[expect(dead_code, reason = "the command uses more of it")]
#[path = "../../src/workbook.rs"]
mod workbook;

use std::io::{Cursor, Write};

use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

const MAX_BYTES: usize = 1 << 16;
const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

fn archive(cells: &str, strings: &str) -> zip::result::ZipResult<Vec<u8>> {
    let relation = |kind: &str, target: &str| {
        let attributes = format!(r#"Id="r" Type="{RELATIONS}/{kind}" Target="{target}""#);
        format!("<Relationships><Relationship {attributes}/></Relationships>")
    };
    let sheets = r#"<sheets><sheet name="s" sheetId="1" r:id="r"/></sheets>"#;
    let styles = r#"<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="46"/></cellXfs>"#;
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/s.xml")),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{RELATIONS}">{sheets}</workbook>"#)),
        ("xl/styles.xml", format!("<styleSheet>{styles}</styleSheet>")),
        ("xl/sharedStrings.xml", format!("<sst{strings}</sst>")),
        ("xl/worksheets/s.xml", format!("<worksheet><sheetData>{cells}</sheetData></worksheet>")),
    ] {
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        zip.start_file(name, stored)?;
        zip.write_all(text.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}

libfuzzer_sys::fuzz_target!(
    init: {
        let plain = archive("<row><c><v>7</v></c></row>", ">").expect("memory takes any archive");
        assert_eq!(workbook::read(&plain, MAX_BYTES, |_| true).expect("the frame is valid"), "7");
    },
    |text: &str| {
        let (cells, strings) = text.split_once('@').unwrap_or((text, ">"));
        let bytes = archive(cells, strings).expect("memory takes any archive");
        if let Ok(csv) = workbook::read(&bytes, MAX_BYTES, |_| true) {
            assert!(csv.len() <= MAX_BYTES);
        }
    }
);
