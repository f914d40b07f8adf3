//! The column that says which rows passed.

use testkit_model::Diagnostic;

use super::Sheet;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Pass,
    Fail,
    NotRun,
}

/// `1` and `yes` mean a pass only in a column whose name says so.
fn verdict(column: &str, cell: &str) -> Option<Verdict> {
    let word = |text: &str| text.trim().trim_matches('"').to_lowercase();
    let yes = match word(cell).as_str() {
        "pass" | "passed" | "p" | "ok" | "success" | "✓" | "✔" | "✅" => {
            return Some(Verdict::Pass);
        }
        "fail" | "failed" | "f" | "failure" | "error" | "crash" | "timeout" | "✗" | "✘" | "❌" =>
        {
            return Some(Verdict::Fail);
        }
        "" | "-" | "skip" | "skipped" | "not run" | "blocked" | "n/a" => {
            return Some(Verdict::NotRun);
        }
        "1" | "true" | "yes" | "y" => true,
        "0" | "false" | "no" | "n" => false,
        _ => return None,
    };
    match verdict("", word(column).trim_end_matches('?'))? {
        Verdict::NotRun => None,
        named => Some(if yes == (named == Verdict::Pass) { Verdict::Pass } else { Verdict::Fail }),
    }
}

/// The verdicts of the `chosen` column, or of the one extra column that holds the most.
pub fn read(sheet: &Sheet, chosen: Option<&str>) -> Result<Vec<Verdict>, Diagnostic> {
    let names = &sheet.header.names;
    let mut columns = sheet.extra_columns();
    columns.retain(|&column| {
        chosen.is_none_or(|name| name.to_lowercase() == names[column].to_lowercase())
    });
    let mut given = vec![0; names.len()];
    for cells in (0..sheet.rows.len()).map(|row| sheet.cells(row)) {
        for &column in columns.iter().take_while(|&&column| column < cells.len()) {
            let verdict = verdict(&names[column], &cells[column]);
            given[column] += usize::from(matches!(verdict, Some(Verdict::Pass | Verdict::Fail)));
        }
    }
    columns.retain(|&column| given[column] > 0);
    columns.sort_by_key(|&column| std::cmp::Reverse(given[column]));
    let column = match columns[..] {
        [first, second, ..] if given[first] == given[second] => {
            let message = format!("both `{}` and `{}` hold verdicts", names[first], names[second]);
            return Err(Diagnostic::error(message)
                .at(sheet.header.span)
                .help("choose one with `--column`"));
        }
        [first, ..] => first,
        [] => {
            let message = chosen.map_or("no column holds verdicts".into(), |name| {
                format!("no column `{name}` holds verdicts")
            });
            return Err(Diagnostic::error(message)
                .at(sheet.header.span)
                .help("add a column that says `pass` or `fail` for each row"));
        }
    };
    let read = |row: usize| {
        let cells = sheet.cells(row);
        let cell = cells.get(column).unwrap_or_default();
        verdict(&names[column], cell).ok_or_else(|| {
            let error = Diagnostic::error(format!("`{}` is no verdict", cell.trim()))
                .at(sheet.rows[row].span);
            error.help("write `pass` or `fail`, or nothing if the row was not run")
        })
    };
    (0..sheet.rows.len()).map(read).collect()
}
