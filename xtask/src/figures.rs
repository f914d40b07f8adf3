//! Keeps the figures and plots in the docs equal to the benchmarks' data files.
//!
//! A figure is a link to a data file, whose title picks one cell:
//! `[0.755](pairwise/summary.tsv "Rows / PICT's; Default")`. A plot is an image named after a data
//! file, whose title picks its bars: `![…](vvrun/run.svg "vvrun; CTest")`. Each name in a title is
//! the heading of a column, or else a cell that the row must have.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use pulldown_cmark::{Event, Options, Parser, Tag};
use xtask::root;

use crate::bars::{self, Group};
use crate::workspace::{self, read};

/// Rewrites each page and plot that differs from the data.
pub fn write() -> Result<()> {
    outdated()?.into_iter().try_for_each(|(file, text)| Ok(fs::write(root().join(file), text)?))
}

/// The pages and plots that differ from the data, each with what it should hold.
pub fn outdated() -> Result<Vec<(PathBuf, String)>> {
    let mut files = Vec::new();
    for page in workspace::files("md")? {
        files.extend(render(&page, &read(&page)?).with_context(|| page.display().to_string())?);
    }
    files.retain(|(file, text)| !read(file).is_ok_and(|stored| stored == *text));
    Ok(files)
}

/// The plots of a page, and last the page itself with current figures.
fn render(page: &Path, source: &str) -> Result<Vec<(PathBuf, String)>> {
    let (mut files, mut text, mut copied) = (Vec::new(), String::new(), 0);
    for (event, span) in Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::Link { dest_url, title, .. })
                if dest_url.ends_with(".tsv") && !title.is_empty() =>
            {
                let data = read(&page.with_file_name(&*dest_url))?;
                let figure = Selection::new(&data, &title)?.figure();
                let figure = figure.with_context(|| format!("\"{title}\" in {dest_url}"))?;
                text += &source[copied..span.start];
                text += &format!("[{figure}]({dest_url} \"{title}\")");
                copied = span.end;
            }
            Event::Start(Tag::Image { dest_url, title, .. }) if !title.is_empty() => {
                let plot = page.with_file_name(&*dest_url);
                let data = read(&plot.with_extension("tsv"))?;
                files.push((plot, Selection::new(&data, &title)?.plot()));
            }
            _ => {}
        }
    }
    files.push((page.to_owned(), text + &source[copied..]));
    Ok(files)
}

/// What a title picks from a table.
struct Selection<'a> {
    headings: Vec<&'a str>,
    /// The first cell of each row, and its cells under those headings.
    groups: Vec<Group<'a>>,
}

impl<'a> Selection<'a> {
    fn new(data: &'a str, title: &'a str) -> Result<Self> {
        let mut rows = data.lines().map(|line| Vec::from_iter(line.split('\t')));
        let header = rows.next().unwrap_or_default();
        let (headings, cells): (Vec<&str>, Vec<&str>) =
            title.split("; ").partition(|name| header.contains(name));
        let columns = Vec::from_iter(
            headings.iter().filter_map(|name| header.iter().position(|heading| heading == name)),
        );
        let groups = Vec::from_iter(
            rows.filter(|row| cells.iter().all(|cell| row.contains(cell))).map(|row| Group {
                label: row[0],
                figures: columns.iter().map(|&column| row[column]).collect(),
            }),
        );
        ensure!(!headings.is_empty() && !groups.is_empty(), "\"{title}\" picks no cell");
        Ok(Self { headings, groups })
    }

    fn figure(&self) -> Result<&'a str> {
        match &self.groups[..] {
            [Group { figures, .. }] if figures.len() == 1 => Ok(figures[0]),
            _ => bail!("it picks several cells"),
        }
    }

    fn plot(&self) -> String {
        bars::draw(&self.headings, &self.groups)
    }
}

#[test]
fn a_title_picks_one_cell_or_is_refused() {
    let data = "Job\tPeer\tTime\nsum\tgrep\t1 s\nsum\tawk\t2 s\n";
    let figure = |title| Selection::new(data, title).and_then(|it| it.figure()).ok();
    assert_eq!(figure("sum; awk; Time"), Some("2 s"));
    assert_eq!(["sum; Time", "sed; Time", "awk", "awk; Job; Time"].map(figure), [None; 4]);
}

#[test]
fn an_old_figure_is_replaced() {
    let link = |figure| format!("a [{figure}](vvrun/gold.tsv \"1 GB, the same text; Workload\") b");
    let files = render(Path::new("docs/benchmarks/page.md"), &link("old")).unwrap();
    assert_eq!(files[0].1, link("1 GB, the same text"));
}
