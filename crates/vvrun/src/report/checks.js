
// The sections for the checks of the tests that the list shows, the worst first and a few at a time.
const FIGURES_SHOWN = 6, SETTINGS_SHOWN = SERIES_COLOURS.length;
const percent = (fraction) => (fraction == null ? "" : `${short(100 * fraction, 3)}%`);

function addTable(parent, headings, rows) {
  const table = parent.appendChild(element("table", "", "numbers"));
  table.insertRow().append(...headings.map((it) => element("th", it)));
  for (const cells of rows) table.insertRow().append(...cells.map((it) => element("td", it)));
  return table;
}

function addFigure(parent, test, result, title) {
  const figure = parent.appendChild(element("figure"));
  figure.appendChild(element("figcaption")).append(badge(result), " ", link(test), `: ${title}`);
  return figure;
}

// What goes beside a plot.
const addSide = (figure) => figure.appendChild(element("div", "", "side"));

function drawComparison(parent, test, { result, verdict, worst }) {
  const figure = addFigure(parent, test, result, verdict);
  const row = (it) => [it.line, it.heading ? `${it.column} (${it.heading})` : it.column, it.expected, it.found, short(it.absolute, 3), short(it.relative, 3)];
  if (worst) addTable(figure, ["Line", "Column", "Expected", "Found", "Absolute error", "Relative error"], worst.map(row));
}

// One log-log plot for a claim of `converges`, with a line and a table for each setting.
function drawFits(parent, test, { result, title, all }) {
  const fits = all.slice(0, SETTINGS_SHOWN), { capture, over, wanted } = fits[0], points = fits.flatMap((fit) => fit.points);
  const figure = addFigure(parent, test, result, title + (all.length > fits.length ? ` (the ${fits.length} worst of ${all.length} settings)` : ""));
  if (points.length) {
    const first = fits.find((fit) => fit.points.length).points, [step, error] = first[0], [finest] = first.at(-1);
    const guide = [[step, error / 2], [finest, Math.max((error / 2) * (finest / step) ** wanted, 1e-300)]];
    const pen = plot(figure, logAxis(`${over} (dashed: order ${wanted})`, points.map((it) => it[0])), logAxis(capture, [...points, ...guide].map((it) => it[1])), 332);
    pen.line(guide, { stroke: "#888", "stroke-dasharray": "5 4" });
    fits.forEach((fit, at) => {
      pen.line(fit.points, { stroke: SERIES_COLOURS[at], "stroke-width": 2 });
      for (const point of fit.points) pen.dot(point, { fill: SERIES_COLOURS[at] }, `${fit.setting} ${over}=${point[0]} ${capture}=${point[1]}`);
    });
  }
  const side = addSide(figure);
  fits.forEach((fit, at) => {
    const key = element("span", "● ");
    key.style.color = SERIES_COLOURS[at];
    side.appendChild(element("p")).append(key, badge(fit.result), ` ${fit.setting}${fit.setting && ": "}${fit.verdict}`);
    const order = ([step, error], before) => (before && before[0] !== step ? (Math.log(before[1] / error) / Math.log(before[0] / step)).toFixed(3) : "");
    addTable(side, [over, capture, "Order"], fit.points.map((it, row) => [short(it[0]), short(it[1]), order(it, fit.points[row - 1])]));
  });
}

// The values against the step, with the error band of the finest and the extrapolated value at zero.
function drawExtrapolation(parent, test, { result, capture, over, setting, verdict, points, estimates, extrapolated, band }) {
  const figure = addFigure(parent, test, result, `${capture} over ${over}${setting && " with "}${setting}`);
  const hasBand = band != null && extrapolated != null;
  if (points.length) {
    const finest = points.at(-1), ends = hasBand ? [finest[1] - band, finest[1] + band] : [];
    const pen = plot(figure, linearAxis(over, [0, ...points.map((it) => it[0])]), linearAxis(capture, [...points.map((it) => it[1]), ...ends]));
    if (hasBand) {
      pen.band(...ends);
      pen.line([finest, [0, extrapolated]], { stroke: "#888", "stroke-dasharray": "5 4" });
      pen.dot([0, extrapolated], { fill: "Canvas", stroke: SERIES_COLOURS[1], "stroke-width": 2 }, `extrapolated: ${extrapolated}`);
    }
    pen.line(points, { stroke: SERIES_COLOURS[0], "stroke-width": 2 });
    for (const point of points) pen.dot(point, { fill: SERIES_COLOURS[0] }, `${over}=${point[0]} ${capture}=${point[1]}`);
  }
  const side = addSide(figure), cells = (it) => [it?.order?.toFixed(3) ?? it?.behaviour ?? "", short(it?.extrapolated, 7), percent(it?.gci)];
  side.append(element("p", verdict));
  addTable(side, [over, capture, "Order", "Extrapolated", "GCI"], points.map((it, at) => [short(it[0]), short(it[1], 8), ...cells(estimates[at])]));
  if (hasBand) side.append(element("small", `Shaded: the finest value ± ${short(band, 3)}. Ring: the extrapolated value.`));
}

// A figure across the saved runs and this one, with the limits that it is held to now.
function drawFigure(parent, test, { result, verdict, name, unit, value, reference, lower, upper, earlier }) {
  const figure = addFigure(parent, test, result, verdict);
  const runs = value == null ? earlier : [...earlier, [test.started, value, test.result]];
  if (!runs.length) return;
  const points = runs.map((it, at) => [at + 1 - runs.length, it[1]]), limits = [reference, lower, upper].filter((it) => it != null);
  const x = { ...linearAxis("runs ago", [-1, ...points.map((it) => it[0])], 1), label: (it) => `${Math.abs(it)}` };
  x.ticks = x.ticks.filter((it) => it <= 0);
  const pen = plot(figure, x, linearAxis(unit ? `${name} (${unit})` : name, [...points.map((it) => it[1]), ...limits]), 210);
  if (reference != null) pen.band(lower, upper), pen.level(reference);
  pen.line(points, { stroke: "#888" });
  runs.forEach(([started, value, result], at) => pen.dot(points[at], { class: result }, `${new Date(started * 1000).toLocaleString()}: ${value}, ${result}`));
}

const worstFirst = (items) => items.sort((a, b) => rank(a) - rank(b));
const claims = (fits) => [...groupBy(worstFirst(fits), (fit) => `${fit.capture} over ${fit.over} at order ${fit.wanted}`)];

// Each section, the checks that a test has for it, and how one is drawn.
const SECTIONS = [
  ["comparisons", (test) => test.comparisons, drawComparison],
  ["convergence", (test) => claims(test.fits).map(([title, all]) => ({ result: all[0].result, title, all })), drawFits],
  ["extrapolation", (test) => test.extrapolations, drawExtrapolation],
  ["performance", (test) => test.figures.map((it, at) => ({ ...it, earlier: test.trends[at] ?? [] })), drawFigure],
];

function showChecks(some) {
  for (const [id, checksOf, draw] of SECTIONS) {
    const all = some.filter((test) => test.result !== "error").flatMap((test) => checksOf(test).map((check) => ({ test, check, result: check.result })));
    const body = $(id).lastElementChild, more = element("button", "Show more", "link more"), groups = groupBy(worstFirst(all), (it) => it.result);
    $(id).hidden = !all.length;
    $(id).querySelector("small").textContent = [...groups].map(([result, members]) => `${members.length} ${result}`).join(", ");
    body.replaceChildren();
    let shown = 0;
    more.onclick = () => {
      for (const { test, check } of all.slice(shown, (shown += shown ? 4 * FIGURES_SHOWN : FIGURES_SHOWN))) draw(body, test, check);
      shown < all.length ? body.append(more) : more.remove();
    };
    more.onclick();
  }
}

filter();
