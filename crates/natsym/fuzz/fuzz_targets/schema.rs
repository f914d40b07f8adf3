//! Any text is tables or an error, and statements or an error. Tables read back as they print.
#![no_main]

use natsym_sql::schema::{read_tables, statements};

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = statements(text);
    for table in read_tables(text).unwrap_or_default() {
        assert!(read_tables(&table.to_string()).unwrap()[0].columns == table.columns);
    }
});
