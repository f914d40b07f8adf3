//! Reads an Excel workbook as the CSV that it would be saved as.

use std::io::{self, Cursor};

use calamine::{Data, Reader, SheetType, SheetVisible, Xlsx};

const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;

pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// The first visible worksheet that is `wanted`, as CSV with a line for each row; or no text.
pub fn read(bytes: &[u8], max_bytes: usize, wanted: impl Fn(&str) -> bool) -> io::Result<String> {
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(io::Error::other)?;
    for sheet in book.sheets_metadata().to_vec() {
        if sheet.typ != SheetType::WorkSheet || sheet.visible != SheetVisible::Visible {
            continue;
        }
        let mut cells = book.worksheet_cells_reader(&sheet.name).map_err(io::Error::other)?;
        let (mut csv, mut last) = (String::new(), None);
        while let Some(cell) = cells.next_cell().map_err(io::Error::other)? {
            let (place, text) = (cell.get_position(), spelt(cell.get_value().clone().into()));
            if text.is_empty() {
                continue;
            } else if last >= Some(place) || place.0 >= MAX_ROWS || place.1 >= MAX_COLUMNS {
                return Err(io::Error::other("the workbook has a cell out of place"));
            }
            let (row, column) = last.replace(place).unwrap_or_default();
            csv += &"\n".repeat((place.0 - row) as usize);
            csv += &",".repeat((place.1 - if place.0 == row { column } else { 0 }) as usize);
            match text.contains(['"', ',', ';', '\t', '\n', '\r']) {
                true => csv += &format!("\"{}\"", text.replace('"', "\"\"")),
                false => csv += &text,
            }
            if csv.len() > max_bytes {
                let limit = format!("its cells pass the limit of {} MiB", max_bytes >> 20);
                return Err(io::Error::other(limit));
            }
        }
        if wanted(&csv) {
            return Ok(csv);
        }
    }
    Ok(String::new())
}

/// A date is stored as a count of days, which must not pass for a number.
fn spelt(cell: Data) -> String {
    let Data::DateTime(date) = cell else { return cell.to_string() };
    match date.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
        (.., hour, minute, second, _) if date.as_f64() < 1.0 => {
            format!("{hour:02}:{minute:02}:{second:02}")
        }
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}
