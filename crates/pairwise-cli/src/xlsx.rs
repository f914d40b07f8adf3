//! Writes an Excel workbook of one sheet, in which every cell is text (ECMA-376, part 1).
//!
//! rust_xlsxwriter needs the system's clock and random numbers, which WebAssembly lacks.

use std::{
    collections::HashMap,
    fmt::Write as _,
    io::{self, Write},
};

use rawzip::{CompressionMethod, DataDescriptorOutput, ZipArchiveWriter, time::UtcDateTime};

const MAX_ROWS: usize = 1 << 20;
const MAX_COLUMNS: usize = 1 << 14;
const MAX_CELL_LENGTH: usize = 32_767;

const SCHEMAS: &str = "http://schemas.openxmlformats.org";
const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// Style 1 is for the header and 2 for values. With format 49 a cell stays text when it is edited.
const STYLES: &str = r#"<fonts><font><sz val="11"/><name val="Calibri"/></font>
<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
<xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>
<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/></cellXfs>
<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>"#;

const FROZEN_HEADER: &str = r#"<sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>"#;

/// The first row is the header.
pub fn write<'a>(
    out: &mut dyn Write,
    rows: impl Iterator<Item = io::Result<Vec<&'a str>>>,
) -> io::Result<()> {
    let mut sheet = Sheet::default();
    for (number, texts) in (1..).zip(rows) {
        sheet.push(number, &texts?)?;
    }
    let columns = sheet.columns.iter().zip(1..).map(|((_, longest), number)| {
        let width = (longest + 2).clamp(8, 60);
        format!(r#"<col min="{number}" max="{number}" width="{width}" customWidth="1"/>"#)
    });
    let columns = format!("{FROZEN_HEADER}<cols>{}</cols><sheetData>", String::from_iter(columns));
    let sheets = format!(
        r#"<bookViews><workbookView/></bookViews>
<sheets><sheet xmlns:r="{RELATIONS}" name="Sheet1" sheetId="1" r:id="worksheet"/></sheets>"#
    );
    let relation = |kind: &str, target: &str| {
        format!(r#"<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{target}"/>"#)
    };
    let (mut types, mut relations) = (String::new(), String::new());
    types += r#"<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>"#;
    for (kind, name) in [
        ("sheet.main", "workbook.xml"),
        ("worksheet", "worksheets/sheet1.xml"),
        ("styles", "styles.xml"),
        ("sharedStrings", "sharedStrings.xml"),
    ] {
        let media = format!("application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}");
        types += &format!(r#"<Override PartName="/xl/{name}" ContentType="{media}+xml"/>"#);
        relations.extend((name != "workbook.xml").then(|| relation(kind, name)));
    }

    let mut zip = ZipArchiveWriter::new(Vec::new());
    let mut part = |name: &str, root: &str, namespace: &str, content: &[&str]| {
        let open = format!(r#"<?xml version="1.0" encoding="UTF-8"?><{root} xmlns="{namespace}">"#);
        let xml = [&[&open[..]], content, &["</", root, ">"]].concat().concat();
        pack(&mut zip, name, xml.as_bytes()).map_err(io::Error::other)
    };
    let package = &format!("{SCHEMAS}/package/2006/relationships");
    let content_types = &format!("{SCHEMAS}/package/2006/content-types");
    part("[Content_Types].xml", "Types", content_types, &[&types])?;
    let book = relation("officeDocument", "xl/workbook.xml");
    part("_rels/.rels", "Relationships", package, &[&book])?;
    part("xl/_rels/workbook.xml.rels", "Relationships", package, &[&relations])?;
    part("xl/workbook.xml", "workbook", MAIN, &[&sheets])?;
    part("xl/styles.xml", "styleSheet", MAIN, &[STYLES])?;
    part("xl/sharedStrings.xml", "sst", MAIN, &[&sheet.strings])?;
    part("xl/worksheets/sheet1.xml", "worksheet", MAIN, &[&columns, &sheet.rows, "</sheetData>"])?;
    out.write_all(&zip.finish().map_err(io::Error::other)?)
}

fn pack(zip: &mut ZipArchiveWriter<Vec<u8>>, name: &str, xml: &[u8]) -> Result<(), rawzip::Error> {
    // A fixed date keeps the bytes the same from run to run.
    let file = zip.new_file(name).last_modified(UtcDateTime::from_unix(946_684_800));
    let (mut entry, _) = file.compression_method(CompressionMethod::DEFLATE).start()?;
    entry.write_all(&miniz_oxide::deflate::compress_to_vec(xml, 3))?;
    entry.finish(DataDescriptorOutput::new(rawzip::crc32(xml), xml.len() as u64)).map(drop)
}

#[derive(Default)]
struct Sheet<'a> {
    /// Each column's letters, and the length of its longest text.
    columns: Vec<(String, usize)>,
    /// Each distinct text's place among the `strings`, by which cells refer to it.
    places: HashMap<&'a str, usize>,
    strings: String,
    rows: String,
}

impl<'a> Sheet<'a> {
    fn push(&mut self, row: usize, texts: &[&'a str]) -> io::Result<()> {
        if row > MAX_ROWS || texts.len() > MAX_COLUMNS {
            let limits = format!("a worksheet holds {MAX_ROWS} rows and {MAX_COLUMNS} columns");
            return Err(io::Error::other(limits));
        }
        self.columns.extend((self.columns.len()..texts.len()).map(|column| (letters(column), 0)));
        let style = row.min(2);
        self.rows += &format!(r#"<row r="{row}">"#);
        for (&text, (letters, longest)) in texts.iter().zip(&mut self.columns) {
            *longest = text.encode_utf16().count().max(*longest);
            if *longest > MAX_CELL_LENGTH {
                return Err(io::Error::other(format!("a cell holds {MAX_CELL_LENGTH} characters")));
            }
            let next = self.places.len();
            let place = self.places.entry(text).or_insert_with(|| {
                self.strings +=
                    &format!(r#"<si><t xml:space="preserve">{}</t></si>"#, escape(text));
                next
            });
            write!(self.rows, r#"<c r="{letters}{row}" s="{style}" t="s"><v>{place}</v></c>"#)
                .map_err(io::Error::other)?;
        }
        self.rows += "</row>";
        Ok(())
    }
}

/// `A` for 0, `AA` for 26.
fn letters(column: usize) -> String {
    let mut name = (column / 26).checked_sub(1).map_or(String::new(), letters);
    name.push((b'A' + (column % 26) as u8).into());
    name
}

/// What XML cannot hold is written `_xHHHH_`, so a `_x` of the text's own is escaped too.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for (at, character) in text.char_indices() {
        let rest = &text.as_bytes()[at..];
        match character {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '_' if rest.starts_with(b"_x") && rest.get(6) == Some(&b'_') => escaped += "_x005F_",
            '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}' => {
                escaped += &format!("_x{:04X}_", character as u32)
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

#[cfg(test)]
#[test]
fn any_text_in_any_column_is_read_back() {
    use calamine::{Data, Reader, Xlsx};

    let odd = ["<a&b>", " x ", "=1+1", "3.10", "_x0041_", "a\u{1}\r\n\tb", "😀\u{ffff}", "]]>"];
    let row: Vec<_> = odd.into_iter().cycle().take(800).collect();
    let mut bytes = Vec::new();
    write(&mut bytes, [Ok(row.clone()), Ok(row.clone())].into_iter()).unwrap();
    let cells = Xlsx::new(io::Cursor::new(bytes)).unwrap().worksheet_range_at(0).unwrap().unwrap();
    let expected: Vec<_> = row.iter().map(|&text| Data::String(text.into())).collect();
    assert_eq!(Vec::from_iter(cells.rows()), [&expected, &expected]);
    assert!(write(&mut Vec::new(), [Ok(vec![&"x".repeat(32_768)[..]])].into_iter()).is_err());
}
