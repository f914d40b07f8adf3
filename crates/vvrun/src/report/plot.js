
// Plots in SVG: axes, and the lines, dots and bands that go on them.
const SERIES_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6bb1", "#7f7f7f", "#b22222", "#6b8e23"];
const FRAME = { left: 78, right: 500, top: 12 };

function shape(parent, tag, attributes, text = "") {
  const made = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return Object.assign(made, { textContent: text });
}

// A number with at most so many significant digits.
function short(value, digits = 5) {
  if (value == null) return "";
  const rounded = Number(value.toPrecision(digits)), size = Math.abs(rounded);
  return size === 0 || (size >= 0.001 && size < 1e6) ? `${rounded}` : rounded.toExponential();
}

const extent = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];

// An axis has its ticks, and gives each value's place as a fraction of its length.
function logAxis(title, values) {
  const [least, most] = extent(values.map(Math.log10));
  const margin = Math.max(most - least, 0.5) * 0.07, low = least - margin, high = most + margin, ticks = [];
  const stride = Math.ceil((high - low) / 8), digits = high - low > 2.5 ? [1] : high - low > 0.8 ? [1, 2, 5] : [1, 2, 3, 5, 7];
  for (let power = Math.floor(low); power <= high; power += stride) {
    for (const digit of digits) ticks.push(Number(`${digit}e${power}`));
  }
  const place = (value) => (Math.log10(value) - low) / (high - low);
  return { title, place, ticks: ticks.filter((it) => place(it) >= 0 && place(it) <= 1), label: (it) => short(it) };
}

function linearAxis(title, values, leastStep = 0) {
  const [least, most] = extent(values);
  const margin = Math.max((most - least) * 0.08 || Math.abs(most) * 0.05 || 1, Math.abs(most) * 1e-13), low = least - margin, high = most + margin;
  const rough = Math.max((high - low) / 6, leastStep), power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((it) => it * power).find((it) => it >= rough);
  const ticks = Array.from({ length: 8 }, (_, at) => (Math.ceil(low / step) + at) * step).filter((it) => it <= high);
  return { title, place: (value) => (value - low) / (high - low), ticks, label: (it) => short(it, 10) };
}

// Draws the axes, and returns the pens for what goes on them. A point is `[x, y]`.
function plot(parent, x, y, height = 300) {
  const { left, right, top } = FRAME, bottom = height - 42;
  const across = (value) => left + x.place(value) * (right - left), up = (value) => bottom - y.place(value) * (bottom - top);
  const svg = shape(parent, "svg", { viewBox: `0 0 512 ${height}`, role: "img", "aria-label": `${y.title} against ${x.title}` });
  for (const tick of x.ticks) {
    shape(svg, "path", { d: `M${across(tick)} ${top}V${bottom}`, stroke: "#8883" });
    shape(svg, "text", { x: across(tick), y: bottom + 16, "text-anchor": "middle" }, x.label(tick));
  }
  for (const tick of y.ticks) {
    shape(svg, "path", { d: `M${left} ${up(tick)}H${right}`, stroke: "#8883" });
    shape(svg, "text", { x: left - 6, y: up(tick) + 4, "text-anchor": "end" }, y.label(tick));
  }
  shape(svg, "rect", { x: left, y: top, width: right - left, height: bottom - top, fill: "none", stroke: "#888" });
  shape(svg, "text", { x: (left + right) / 2, y: bottom + 36, "text-anchor": "middle" }, x.title);
  shape(svg, "text", { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, y.title);
  return {
    line: (points, style) => shape(svg, "polyline", { points: points.map((it) => `${across(it[0])},${up(it[1])}`).join(" "), fill: "none", ...style }),
    dot: (point, style, title) => shape(shape(svg, "circle", { cx: across(point[0]), cy: up(point[1]), r: 3.5, ...style }), "title", {}, title),
    level: (value) => shape(svg, "path", { d: `M${left} ${up(value)}H${right}`, stroke: "#888", "stroke-dasharray": "5 4" }),
    // A side that is null is open.
    band(low, high) {
      const [from, to] = [high == null ? top : up(high), low == null ? bottom : up(low)];
      shape(svg, "rect", { x: left, y: from, width: right - left, height: Math.max(to - from, 0), fill: "#0072b222", class: "band" });
    },
  };
}
