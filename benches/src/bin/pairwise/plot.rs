//! Rows against time as SVG, with a panel for each task.

use crate::ours::Effort;
use crate::tables::Comparison;

const PANELS_ACROSS: usize = 4;
const PANEL: (f64, f64) = (250.0, 185.0);
/// The part of a panel that lies within its axes.
const AREA: (f64, f64) = (190.0, 125.0);
const LEGEND_HEIGHT: f64 = 36.0;
/// The ends of the time axis, as powers of ten of a second.
const TIMES: (f64, f64) = (-5.5, 2.5);
const OURS: &str = "#0072b2";
const PEER: &str = "#d55e00";

/// Peers that are not run here: the task, the peer's mark, its seconds and its rows.
const RECORDED: &[(&str, char, f64, usize)] = &[
    ("3^13", FASTCA, 0.005, 15),
    ("4^15 3^17 2^29", FASTCA, 0.2, 29),
    ("4^1 3^39 2^35", FASTCA, 0.11, 21),
    ("2^100", FASTCA, 0.12, 10),
    ("10^20", FASTCA, 9.3, 187),
    ("6^20", FASTCA, 2.6, 68),
    ("5^10", FASTCA, 4.8, 1441),
    ("2^50", FASTCA, 4.3, 89),
    ("4^12", FASTCA, 5.0, 3705),
    ("3^12", FASTCA, 5.0, 2531),
    ("5^10", LIBRECA, 0.009, 1716),
    ("2^50", LIBRECA, 0.12, 102),
    ("4^12", LIBRECA, 0.05, 4033),
    ("3^12", LIBRECA, 0.03, 2839),
    ("10^100", LIBRECA, 0.035, 310),
];
const PICT: char = '■';
const FASTCA: char = '△';
const LIBRECA: char = '◇';

/// The tasks must be built in: their names go into the markup as they are.
pub fn draw(efforts: &[Effort], comparisons: &[Comparison]) -> String {
    let width = PANEL.0 * PANELS_ACROSS as f64;
    let height = LEGEND_HEIGHT + PANEL.1 * comparisons.len().div_ceil(PANELS_ACROSS) as f64;
    let efforts: Vec<String> = efforts.iter().map(|it| it.title().to_lowercase()).collect();
    let efforts = efforts.join(", ");
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11" fill="#222">
<rect width="100%" height="100%" fill="white"/>
<text x="45" y="20" font-size="13">Rows against time; lower left is better.<tspan dx="24" fill="{OURS}">● pairwise ({efforts})</tspan><tspan dx="24" fill="{PEER}">{PICT} PICT</tspan><tspan dx="24" fill="{PEER}">{FASTCA} FastCA and {LIBRECA} LibreCA, from another run</tspan><tspan dx="24" fill="#666">- - record</tspan></text>
"##
    );
    for (index, comparison) in comparisons.iter().enumerate() {
        let x = 45.0 + PANEL.0 * (index % PANELS_ACROSS) as f64;
        let y = LEGEND_HEIGHT + 24.0 + PANEL.1 * (index / PANELS_ACROSS) as f64;
        svg += &format!("<g transform=\"translate({x} {y})\">\n{}\n</g>\n", panel(comparison));
    }
    svg + "</svg>\n"
}

fn panel(comparison: &Comparison) -> String {
    let task = &comparison.task;
    let ours: Vec<(f64, usize)> = comparison.ours.iter().map(|it| (it.seconds, it.rows)).collect();
    let pict = comparison.pict().and_then(|pict| Some((PICT, pict.seconds, pict.rows?)));
    let recorded = RECORDED.iter().filter(|it| it.0 == task.name).map(|it| (it.1, it.2, it.3));
    let peers: Vec<(char, f64, usize)> = recorded.chain(pict).collect();
    let sizes = || ours.iter().map(|it| it.1).chain(peers.iter().map(|it| it.2)).chain(task.record);
    let (least, most) = (sizes().min().unwrap_or(0), sizes().max().unwrap_or(0));
    let (width, height) = AREA;
    let x =
        |seconds: f64| width * ((seconds.log10() - TIMES.0) / (TIMES.1 - TIMES.0)).clamp(0.0, 1.0);
    let y =
        |rows: usize| height * (0.9 - 0.8 * (rows - least) as f64 / (most - least).max(1) as f64);

    let mut parts = vec![
        format!(r#"<text y="-7" font-weight="bold">{}, t={}</text>"#, task.name, task.order),
        format!(r##"<rect width="{width}" height="{height}" fill="none" stroke="#bbb"/>"##),
    ];
    for (seconds, label) in [(1e-4, "0.1 ms"), (1e-2, "10 ms"), (1.0, "1 s"), (1e2, "100 s")] {
        let (x, below) = (x(seconds), height + 14.0);
        parts.push(format!(r##"<path d="M{x:.1} 0V{height}" stroke="#eee"/>"##));
        parts.push(format!(r#"<text x="{x:.1}" y="{below}" text-anchor="middle">{label}</text>"#));
    }
    for rows in [least, most] {
        parts.push(format!(
            r#"<text x="-5" y="{:.1}" text-anchor="end">{rows}</text>"#,
            y(rows) + 4.0
        ));
    }
    if let Some(y) = task.record.map(y) {
        parts
            .push(format!(r##"<path d="M0 {y:.1}H{width}" stroke="#666" stroke-dasharray="4"/>"##));
    }
    let points: Vec<(f64, f64)> =
        ours.iter().map(|&(seconds, rows)| (x(seconds), y(rows))).collect();
    let line: String = points.iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
    parts.push(format!(r#"<polyline points="{line}" fill="none" stroke="{OURS}"/>"#));
    for (x, y) in points {
        parts.push(format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="4" fill="{OURS}"/>"#));
    }
    for (mark, seconds, rows) in peers {
        let (x, y) = (x(seconds), y(rows) + 4.0);
        parts.push(format!(
            r#"<text x="{x:.1}" y="{y:.1}" text-anchor="middle" fill="{PEER}">{mark}</text>"#
        ));
    }
    parts.join("\n")
}
