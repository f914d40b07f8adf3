//! A bar chart as SVG, for the plots in the docs.

/// One row of a table: its name, and a figure for each series, as the table shows it.
pub struct Group<'a> {
    pub label: &'a str,
    pub figures: Vec<&'a str>,
}

/// Okabe and Ito's colours, which colour-blind readers can tell apart. The first series is ours.
const COLOURS: [&str; 4] = ["#0072b2", "#d55e00", "#999999", "#e69f00"];
const WIDTH: usize = 760;
/// The room for the labels, to the left of the bars.
const LABELS: usize = 270;
const LONGEST_BAR: f64 = 420.0;
const BAR_HEIGHT: usize = 14;
const GAP: usize = 8;
const LEGEND_HEIGHT: usize = 32;

pub fn draw(series: &[&str], groups: &[Group<'_>]) -> String {
    let group_height = series.len() * BAR_HEIGHT + GAP;
    let height = LEGEND_HEIGHT + groups.len() * group_height;
    let largest = groups.iter().flat_map(|it| &it.figures).map(|it| size(it)).fold(0.0, f64::max);
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" fill="#222">
<rect width="100%" height="100%" fill="white"/>
<text x="{LABELS}" y="18">"##
    );
    for (name, colour) in series.iter().zip(COLOURS) {
        svg += &format!("<tspan fill=\"{colour}\">■</tspan> {}\u{2003}", escape(name));
    }
    svg += "</text>\n";
    for (index, group) in groups.iter().enumerate() {
        let top = LEGEND_HEIGHT + index * group_height;
        let (x, y, label) = (LABELS - GAP, top + group_height / 2, escape(group.label));
        svg += &format!("<text x=\"{x}\" y=\"{y}\" text-anchor=\"end\">{label}</text>\n");
        for (bar, (figure, colour)) in group.figures.iter().zip(COLOURS).enumerate() {
            let width = (size(figure) / largest * LONGEST_BAR).round() as usize;
            let (y, height) = (top + bar * BAR_HEIGHT, BAR_HEIGHT - 2);
            svg += &format!(
                "<rect x=\"{LABELS}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" fill=\"{colour}\"/>\
                 <text x=\"{}\" y=\"{}\">{}</text>\n",
                LABELS + width + GAP / 2,
                y + height - 2,
                escape(figure)
            );
        }
    }
    svg + "</svg>\n"
}

/// The number in a figure, with times in seconds. An empty cell has no bar.
fn size(figure: &str) -> f64 {
    let (number, unit) = figure.split_once(' ').unwrap_or((figure, ""));
    let scale = match unit {
        "ms" => 1e-3,
        "µs" => 1e-6,
        _ => 1.0,
    };
    number.parse().unwrap_or(0.0) * scale
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

#[test]
fn bars_are_in_proportion_across_units() {
    let svg = draw(&["a", "b"], &[Group { label: "x < y", figures: vec!["500 ms", "2.00 s"] }]);
    assert!(["width=\"105\"", "width=\"420\"", ">x &lt; y<"].iter().all(|it| svg.contains(it)));
}
