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

/// The tasks must be built in: their names go into the markup as they are.
pub fn draw(efforts: &[Effort], comparisons: &[Comparison]) -> String {
    let width = PANEL.0 * PANELS_ACROSS as f64;
    let height = LEGEND_HEIGHT + PANEL.1 * comparisons.len().div_ceil(PANELS_ACROSS) as f64;
    let efforts: Vec<String> = efforts.iter().map(|it| it.title().to_lowercase()).collect();
    let efforts = efforts.join(", ");
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11" fill="#222">
<rect width="100%" height="100%" fill="white"/>
<text x="45" y="20" font-size="13">Rows against time; lower left is better.<tspan dx="24" fill="{OURS}">● pairwise ({efforts})</tspan><tspan dx="24" fill="{PEER}">■ PICT</tspan><tspan dx="24" fill="#666">- - record</tspan></text>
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
    let pict = comparison.pict().and_then(|pict| Some((pict.seconds, pict.rows?)));
    let sizes = || ours.iter().chain(&pict).map(|it| it.1).chain(task.record);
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
    if let Some((seconds, rows)) = pict {
        let (x, y) = (x(seconds), y(rows) + 4.0);
        parts.push(format!(
            r#"<text x="{x:.1}" y="{y:.1}" text-anchor="middle" fill="{PEER}">■</text>"#
        ));
    }
    parts.join("\n")
}
