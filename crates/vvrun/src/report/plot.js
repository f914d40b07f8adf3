
// One log-log plot for each claim of `converges`, with a line for each setting.
const SERIES_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6bb1", "#7f7f7f"];
const PLOT = { left: 64, right: 500, top: 12, bottom: 290, series: 24 };

function shape(parent, tag, attributes, text = "") {
  const made = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return Object.assign(made, { textContent: text });
}

function logAxis(values, from, to) {
  const logs = values.map(Math.log10), least = logs.reduce((a, b) => Math.min(a, b)), most = logs.reduce((a, b) => Math.max(a, b));
  const margin = Math.max(most - least, 0.5) * 0.07, low = least - margin, high = most + margin, ticks = [];
  const stride = Math.ceil((high - low) / 8), digits = high - low > 2.5 ? [1] : high - low > 0.8 ? [1, 2, 5] : [1, 2, 3, 5, 7];
  for (let power = Math.floor(low); power <= high; power += stride) {
    for (const digit of digits) ticks.push(Number(`${digit}e${power}`));
  }
  const place = (value) => from + ((Math.log10(value) - low) / (high - low)) * (to - from);
  return { place, ticks: ticks.filter((it) => Math.log10(it) >= low && Math.log10(it) <= high) };
}

function drawPlot(figure, fits) {
  const { left, right, top, bottom } = PLOT, { capture, over, wanted } = fits[0];
  const points = fits.flatMap((fit) => fit.points);
  if (!points.length) return;
  const first = fits.find((fit) => fit.points.length).points, [step, error] = first[0], [finest] = first.at(-1);
  const guide = [[step, error / 2], [finest, Math.max((error / 2) * (finest / step) ** wanted, 1e-300)]];
  const x = logAxis(points.map((it) => it[0]), left, right), y = logAxis([...points, ...guide].map((it) => it[1]), bottom, top);
  const svg = shape(figure, "svg", { viewBox: "0 0 512 332", role: "img", "aria-label": `${capture} against ${over}, on logarithmic axes` });
  const draw = (line, style) => shape(svg, "polyline", { points: line.map((it) => `${x.place(it[0])},${y.place(it[1])}`).join(" "), fill: "none", ...style });
  const label = (value) => (value >= 0.001 && value < 10000 ? `${value}` : value.toExponential());
  for (const tick of x.ticks) {
    shape(svg, "path", { d: `M${x.place(tick)} ${top}V${bottom}`, stroke: "#8883" });
    shape(svg, "text", { x: x.place(tick), y: bottom + 16, "text-anchor": "middle" }, label(tick));
  }
  for (const tick of y.ticks) {
    shape(svg, "path", { d: `M${left} ${y.place(tick)}H${right}`, stroke: "#8883" });
    shape(svg, "text", { x: left - 6, y: y.place(tick) + 4, "text-anchor": "end" }, label(tick));
  }
  shape(svg, "rect", { x: left, y: top, width: right - left, height: bottom - top, fill: "none", stroke: "#888" });
  shape(svg, "text", { x: (left + right) / 2, y: bottom + 36, "text-anchor": "middle" }, over);
  shape(svg, "text", { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, capture);
  draw(guide, { stroke: "#888", "stroke-dasharray": "5 4" });
  shape(svg, "text", { x: right - 8, y: bottom - 8, "text-anchor": "end" }, `dashed: order ${wanted}`);
  for (const fit of fits) {
    draw(fit.points, { stroke: fit.colour, "stroke-width": 2 });
    for (const [step, error] of fit.points) {
      const dot = shape(svg, "circle", { cx: x.place(step), cy: y.place(error), r: 3.5, fill: fit.colour });
      shape(dot, "title", {}, `${fit.setting} ${over}=${step} ${capture}=${error}`);
    }
  }
}

for (const test of tests) {
  for (const [title, all] of groupBy(test.fits ?? [], (fit) => `${fit.capture} over ${fit.over} at order ${fit.wanted}`)) {
    const fits = all.sort((a, b) => rank(a) - rank(b)).slice(0, PLOT.series);
    fits.forEach((fit, at) => (fit.colour = SERIES_COLOURS[at % SERIES_COLOURS.length]));
    const figure = $("convergence").appendChild(element("figure"));
    const cut = all.length > fits.length ? ` (the ${fits.length} worst of ${all.length} settings)` : "";
    figure.append(element("figcaption", `${test.id}: ${title}${cut}`));
    drawPlot(figure, fits);
    const legend = figure.appendChild(element("table"));
    for (const fit of fits) {
      const row = legend.insertRow(), key = element("td", "●");
      key.style.color = fit.colour;
      row.append(key, element("td", fit.setting));
      row.insertCell().append(element("span", fit.result, `badge ${fit.result}`));
      row.append(element("td", fit.verdict));
    }
    $("convergence").hidden = false;
  }
}
