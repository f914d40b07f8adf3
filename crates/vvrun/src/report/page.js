"use strict";
// Everything from a test is set through textContent, so it stays text.
const [run, ...tests] = JSON.parse(document.getElementById("data").textContent);
const WORST_FIRST = ["error", "fail", "timeout", "diff", "notdone", "notrun", "flaky", "pass", "skip"];
const PAGE = 200, GRID_SIDE = 40, CHANGES_SHOWN = 6;
const $ = (id) => document.getElementById(id);
const rank = (test) => WORST_FIRST.indexOf(test.result);
const view = { results: new Set(), only: null, order: "result", matching: [], shown: 0 };

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    groups.has(name) ? groups.get(name).push(item) : groups.set(name, [item]);
  }
  return groups;
}

function duration(seconds) {
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
  return seconds < 3600 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const badge = (result) => element("span", result, `badge ${result}`);

// A test's name, which opens its log if it has one.
function link(test) {
  return test.log ? Object.assign(element("button", test.id, "link"), { onclick: () => openLog(test) }) : element("span", test.id);
}

// The log lies over the page, so the list keeps its size and its place.
function openLog(test) {
  const others = view.matching.filter((it) => it.log), at = others.indexOf(test);
  $("viewed").replaceChildren(badge(test.result), " ", test.id);
  $("about").textContent = [test.note, test.started && duration(test.seconds), test.source, test.change].filter(Boolean).join(" · ");
  $("log").textContent = test.log;
  for (const [id, other] of [["previous", others[at - 1]], ["next", others[at + 1]]]) {
    Object.assign($(id), { disabled: !other, onclick: () => openLog(other) });
  }
  if (!$("viewer").open) $("viewer").showModal();
  $("log").scrollTop = $("log").scrollHeight;
}

function addRow(test) {
  const row = $("tests").tBodies[0].appendChild(element("tr", "", "test"));
  row.insertCell().append(badge(test.result));
  row.insertCell().append(link(test), ...(test.change ? [" ", element("small", test.change, "change")] : []));
  row.append(element("td", test.started ? duration(test.seconds) : "", "time"), element("td", test.note), element("td", test.source, "source"));
}

function showMore() {
  view.matching.slice(view.shown, (view.shown += PAGE)).forEach(addRow);
  $("more").hidden = view.shown >= view.matching.length;
}

function setUpChanges() {
  const groups = groupBy(tests, (test) => test.change);
  for (const change of ["newly failing", "newly passing", "flaky"].filter((it) => groups.has(it))) {
    const members = groups.get(change), row = $("changes").lastElementChild.insertRow();
    const all = Object.assign(element("button", `${members.length} ${change}`, "link"), { onclick: () => showOnly(members) });
    row.appendChild(element("th")).append(all);
    const cell = row.insertCell();
    for (const test of members.slice(0, CHANGES_SHOWN)) {
      const runs = [...test.recent, test.result].map((result) => Object.assign(element("i", "", `run ${result}`), { title: result }));
      cell.appendChild(element("span", "", "changed")).append(link(test), " ", ...runs);
    }
    if (members.length > CHANGES_SHOWN) cell.append(`and ${members.length - CHANGES_SHOWN} more`);
    $("changes").hidden = false;
  }
}

function filter() {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const text = (test) => (test.text ??= [test.id, ...test.keywords, test.note, test.source, test.change, test.log].join("\n").toLowerCase());
  const orders = {
    result: (a, b) => rank(a) - rank(b),
    id: (a, b) => (a.id < b.id ? -1 : 1),
    seconds: (a, b) => b.seconds - a.seconds,
  };
  view.matching = (view.only ?? tests)
    .filter((test) => (!view.results.size || view.results.has(test.result)) && words.every((word) => text(test).includes(word)))
    .sort(orders[view.order]);
  $("matching").replaceChildren(`${view.matching.length} of ${tests.length}`);
  if (view.only) {
    $("matching").append(" · ", Object.assign(element("button", "show all"), { onclick: () => showOnly(null) }));
  }
  view.shown = 0;
  $("tests").tBodies[0].replaceChildren();
  showMore();
  showChecks(view.matching);
  drawTimeline();
}

function showOnly(some) {
  view.only = some;
  filter();
  $("matching").scrollIntoView({ block: "nearest" });
}

function setUpCounts() {
  const groups = groupBy(tests, (test) => test.result);
  for (const result of WORST_FIRST.filter((it) => groups.has(it))) {
    const button = $("counts").appendChild(element("button", `${groups.get(result).length} ${result}`, result));
    button.setAttribute("aria-pressed", false);
    button.onclick = () => {
      view.results.delete(result) || view.results.add(result);
      button.setAttribute("aria-pressed", view.results.has(result));
      filter();
    };
  }
}

const families = groupBy(tests.filter((test) => test.parameters.length), (test) => test.family);

function chooseFamily() {
  const names = families.get($("family").value)[0].parameters.map(([name]) => name);
  $("down").replaceChildren(new Option("(none)", ""), ...names.map((name) => new Option(name, name)));
  $("across").replaceChildren(...names.map((name) => new Option(name, name)));
  $("down").value = names.length > 1 ? names[0] : "";
  $("across").value = names[1] ?? names[0];
  drawGrid();
}

function drawGrid() {
  const label = (axis) => (test) => test.parameters.find(([name]) => name === $(axis).value)?.join("=") ?? "";
  const members = families.get($("family").value);
  const worst = (group) => group.reduce((a, b) => (rank(b) < rank(a) ? b : a));
  // Where there are too many values, those with the worst results are kept.
  const side = (axis) => {
    const groups = [...groupBy(members, label(axis))];
    const kept = new Set([...groups].sort((a, b) => rank(worst(a[1])) - rank(worst(b[1]))).slice(0, GRID_SIDE));
    if (groups.length > GRID_SIDE) $("cut").textContent = `Only the ${GRID_SIDE} worst values of a parameter are shown.`;
    return groups.filter((group) => kept.has(group));
  };
  $("cut").textContent = "";
  const columns = side("across").map(([name]) => name);
  $("grid").replaceChildren();
  $("grid").insertRow().append(element("th"), ...columns.map((name) => element("th", name)));
  for (const [name, inRow] of side("down")) {
    const row = $("grid").insertRow(), cells = groupBy(inRow, label("across"));
    row.append(element("th", name));
    for (const group of columns.map((column) => cells.get(column))) {
      const cell = row.insertCell();
      if (!group) continue;
      const { result } = worst(group), alike = group.filter((test) => test.result === result).length;
      const button = element("button", group.length > 1 ? `${alike}/${group.length} ${result}` : result, result);
      cell.append(Object.assign(button, { onclick: () => showOnly(group) }));
    }
  }
}

function setUpGrid() {
  $("sweeps").hidden = !families.size;
  if (!families.size) return;
  const trouble = new Map([...families].map(([name, members]) => [name, members.filter((test) => rank(test) < 6).length]));
  const names = [...families.keys()].sort((a, b) => trouble.get(b) - trouble.get(a));
  for (const name of names) $("family").append(new Option(name, name));
  $("family").onchange = chooseFamily;
  $("down").onchange = $("across").onchange = drawGrid;
  chooseFamily();
}

// The latest run's tests, each in the first lane that is free when it starts.
const timeline = (() => {
  const ran = tests.filter((test) => test.started), latest = ran.filter((test) => test.started >= run.started);
  const bars = (latest.length ? latest : ran).sort((a, b) => a.started - b.started), lanes = [];
  for (const test of bars) {
    test.lane = lanes.findIndex((end) => end <= test.started);
    if (test.lane < 0) test.lane = lanes.length;
    lanes[test.lane] = test.started + test.seconds;
  }
  const start = bars[0]?.started ?? 0, length = Math.max(lanes.reduce((a, b) => Math.max(a, b), start) - start, 0.001);
  return { bars, start, length, lanes: lanes.length, laneHeight: Math.min(22, 400 / lanes.length) };
})();

function drawTimeline() {
  const canvas = $("timeline"), { bars, start, length, lanes, laneHeight } = timeline;
  $("history").hidden = !bars.length;
  if (!bars.length) return;
  const width = canvas.clientWidth, height = lanes * laneHeight, pen = canvas.getContext("2d");
  canvas.style.height = `${height + 22}px`;
  [canvas.width, canvas.height] = [width * devicePixelRatio, (height + 22) * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  const colours = new Map([...$("counts").children].map((it) => [it.className, getComputedStyle(it).getPropertyValue("--colour")]));
  const matching = new Set(view.matching);
  for (const test of [...bars].sort((a, b) => rank(b) - rank(a))) {
    pen.fillStyle = matching.has(test) ? colours.get(test.result) : "#8883";
    const left = ((test.started - start) / length) * width, span = (test.seconds / length) * width;
    pen.fillRect(left, test.lane * laneHeight, Math.max(span - 1, 1), Math.max(laneHeight - 2, laneHeight / 2));
  }
  pen.fillStyle = getComputedStyle(canvas).color;
  pen.font = "12px system-ui, sans-serif";
  for (let tick = 0; tick <= 4; tick++) {
    pen.textAlign = tick === 0 ? "left" : tick === 4 ? "right" : "center";
    pen.fillText(duration((length * tick) / 4), (width * tick) / 4, height + 16);
  }
}

function pointedAt(event) {
  const { bars, start, length, laneHeight } = timeline, perPixel = length / event.target.clientWidth;
  const at = start + event.offsetX * perPixel, lane = Math.floor(event.offsetY / laneHeight);
  return bars.findLast((test) => test.lane === lane && test.started <= at && at <= test.started + test.seconds + perPixel);
}

$("timeline").onmousemove = (event) => {
  const test = pointedAt(event);
  $("pointed").textContent = test ? `${test.id}: ${test.result}, ${duration(test.seconds)}` : "";
};
$("timeline").onclick = (event) => pointedAt(event) && showOnly([pointedAt(event)]);
$("search").oninput = filter;
$("more").onclick = showMore;
window.onresize = drawTimeline;
for (const button of document.querySelectorAll("[data-sort]")) {
  button.onclick = () => {
    view.order = button.dataset.sort;
    filter();
  };
}
document.title = $("title").textContent = `Test results: ${run.title}`;
for (const [label, text] of run.facts) $("facts").append(element("dt", label), element("dd", text));
$("close").onclick = () => $("viewer").close();
$("viewer").onclick = (event) => event.target === $("viewer") && $("viewer").close();
Object.assign($("explanations"), { textContent: run.explanations.join("\n"), hidden: !run.explanations.length });
setUpCounts();
setUpChanges();
setUpGrid();
