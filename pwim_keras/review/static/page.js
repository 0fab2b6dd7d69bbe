// Users' text only ever becomes a text node.
const $ = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const history = [];
let status, asked, chosen, page = 0, listing = 0, isBusy = false;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const button = (text, onclick) => element("button", { onclick }, text);

async function call(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(`api/${path}`, body && { ...post, body: JSON.stringify(body) })
    .catch(() => Promise.reject(Error("pwim review has stopped. Earlier answers are in the file.")));
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw Error(`Not done: ${answer.error}`);
  if (answer.status) showStatus(answer.status);
  return answer;
}

function showError(message) {
  Object.assign($("error"), { textContent: message, hidden: !message });
}

function showStatus(latest) {
  status = latest;
  const { yes, no, unsure } = status.labels, isLink = status.tables.length > 1;
  $("tables").textContent = status.tables.join(" and ");
  $("counts").textContent = `${counted(status.rows, "row")} in ${counted(status.clusters, "cluster")}, ` +
    `${number(status.doubtful)} rows doubtful. Labels: ${yes} yes, ${no} no, ${unsure} unsure.`;
  const figures = Object.entries(status.estimate).map(([name, values]) => {
    const [middle, low, high] = values.map((value) => value.toFixed(2));
    return `${name} ${middle} (${low} to ${high})`;
  });
  $("estimate").textContent = (status.refitting ? "Refitting… " : "") +
    (figures.length ? `Estimated ${figures.join(", ")}` : "20 labels give a first estimate of accuracy.");
  $("result-name").textContent = isLink ? "The links" : "Every row, with its cluster";
  $("command").textContent = isLink ? "pwim link" : "pwim dedupe";
  $("merged").hidden = isLink;
  for (const undo of document.querySelectorAll(".undo")) undo.disabled = !history.length;
  if (status.failure) showError(`The model could not be refitted: ${status.failure}`);
}

function pairTable(pair) {
  const widest = Math.max(5, ...pair.fields.map((field) => Math.abs(field.effect ?? 0)));
  const value = (parts) => element("td", { dir: "auto" },
    parts.map(([text, differs]) => (differs ? element("mark", {}, text) : text)));
  const effect = (size) => {
    const bar = element("div", { className: size < 0 ? "bar against" : "bar" });
    bar.style.width = `${(50 * Math.abs(size)) / widest}%`;
    const text = size.toLocaleString("en", { maximumFractionDigits: 1, signDisplay: "exceptZero" });
    return element("td", { className: "effect" }, element("div", { className: "axis" }, bar), text);
  };
  const filled = pair.fields.filter((field) => field.parts.flat().some(([text]) => text));
  const heads = ["", ...pair.ids.map((id) => `Row ${id}`), ...("score" in pair ? ["Effect"] : [])];
  return element("table", { className: "pair" },
    element("tr", {}, heads.map((text) => element("th", { scope: "col" }, element("bdi", {}, text)))),
    filled.map((field) => element("tr", {}, element("th", { scope: "row", dir: "auto" }, field.name),
      field.parts.map(value), "effect" in field && effect(field.effect))));
}

function ask(pair) {
  asked = pair;
  $("ask").textContent = pair ? "Are these the same?" : "There is nothing left to ask.";
  $("question").replaceChildren(pair ? pairTable(pair) : "");
  for (const id of ["yes", "no", "unsure"]) $(id).disabled = !pair;
}

// One change at a time, so that a second key cannot answer a pair that nobody has seen.
async function exclusively(action) {
  if (isBusy) return;
  isBusy = true;
  try {
    showError("");
    await action();
  } finally {
    isBusy = false;
  }
}

const change = (path, body) => exclusively(async () => {
  const answer = await call(path, body);
  history.push(answer.undo);
  showStatus(answer.status);
  chosen = undefined;
  await (view() === "label" ? ask(answer.pair) : list());
});

const answer = (label) => asked && change("labels", { labels: [[...asked.rows, label]] });

const undo = () => history.length && exclusively(async () => {
  const labels = history.at(-1), latest = await call("labels", { labels });
  history.pop();
  showStatus(latest.status);
  await (view() === "label" ? ask(await call(`pair?a=${labels[0][0]}&b=${labels[0][1]}`)) : list());
});

async function why(a, b) {
  const pair = await call(`pair?a=${a}&b=${b}&why`);
  $("why-title").textContent = `Score ${pair.score.toFixed(2)}`;
  $("why-body").replaceChildren(pairTable(pair));
  $("why").showModal();
}

function card(cluster, isPreview) {
  const rows = isPreview ? cluster.rows.toSorted((a, b) => a.part - b.part) : cluster.rows;
  const rival = !isPreview && cluster.rival, first = rows[0].row;
  const shown = status.fields.map((_, at) => at)
    .filter((at) => [...rows, rival].some((row) => row && row.cells[at]));
  const line = (row, className, ...actions) => element("tr", { className },
    element("td", {}, row.partner >= 0 && button("Why", () => why(row.row, row.partner)), actions),
    [row.id, ...shown.map((at) => row.cells[at])].map((text) => element("td", { dir: "auto" }, text)));
  const isChosen = rows.some((row) => row.row === chosen);
  const choose = () => {
    chosen = isChosen ? undefined : first;
    return list();
  };
  const merge = (a, b) => change("merge", { a, b });
  const title = counted(cluster.size, "row") + (cluster.size > rows.length ? `, ${rows.length} shown` : "") +
    (cluster.doubt > 0.2 && !isPreview ? ": doubtful" : "");
  return element("article", { className: isChosen ? "chosen" : "" },
    element("div", {}, element("h3", {}, title), !isPreview && (chosen === undefined || isChosen
      ? button(isChosen ? "Cancel" : "Merge with…", choose)
      : button("Merge with the chosen one", () => merge(chosen, first)))),
    element("div", { className: "scroll" }, element("table", {},
      element("tr", {}, ["", "id", ...shown.map((at) => status.fields[at])]
        .map((text) => element("th", { scope: "col", dir: "auto" }, text))),
      rows.map((row, at) => line(row, at && row.part !== rows[at - 1].part ? "part" : "",
        !isPreview && cluster.size > 1 && button("Take out", () => change("take-out", { a: row.row })))),
      rival && element("tr", { className: "rival" },
        element("th", { colSpan: shown.length + 2 }, "The nearest row of another cluster")),
      rival && line(rival, "rival", button("Merge", () => merge(rival.partner, rival.row))))));
}

// A slow answer must not replace that of a later request.
async function showClusters(path, isPreview, summary) {
  const turn = ++listing, hadFocus = $("clusters").contains(document.activeElement);
  $("summary").textContent = "Working…";
  const found = await call(path);
  if (turn !== listing) return;
  $("summary").replaceChildren(...summary(found));
  $("clusters").replaceChildren(...found.clusters.map((cluster) => card(cluster, isPreview)));
  $("earlier").disabled = isPreview || !page;
  $("later").disabled = isPreview || !found.more;
  if (hadFocus) $("clusters").querySelector("button")?.focus({ preventScroll: true });
}

const list = () => showClusters(`clusters?${new URLSearchParams({ search: $("search").value, page })}`, false, (found) => {
  $("threshold").value = status.threshold;
  $("threshold-value").value = status.threshold.toFixed(2);
  const hint = chosen === undefined ? "" : " Now find the cluster to merge with.";
  return [`${counted(found.total, "cluster")}, the most doubtful first.${hint}`];
});

function preview() {
  const threshold = $("threshold").valueAsNumber;
  return showClusters(`threshold?threshold=${threshold}`, true, (found) => [
    `At ${threshold.toFixed(2)}, ${counted(found.changed, "row")} would change, and ${number(found.before)} ` +
      `clusters would become ${number(found.after)}. These would ` +
      `${found.after < found.before ? "merge" : "split"} at the dashes. `,
    button("Use it", () => call("threshold", { threshold }).then(list)), " ", button("Cancel", list),
  ]);
}

const view = () => (["#review", "#finish"].includes(location.hash) ? location.hash.slice(1) : "label");

async function route() {
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${view()}` ? "page" : null;
    $(`${link.hash.slice(1)}-view`).hidden = !link.ariaCurrent;
  }
  await (view() === "review" ? list() : ask((await call("question")).pair));
}

function turn(to) {
  page = to;
  scrollTo(0, 0);
  return list();
}

for (const label of ["yes", "no", "unsure"]) $(label).onclick = () => answer(label);
for (const each of document.querySelectorAll(".undo")) each.onclick = undo;
$("close").onclick = () => $("why").close();
$("search").oninput = () => turn(0);
$("earlier").onclick = () => turn(page - 1);
$("later").onclick = () => turn(page + 1);
$("threshold").oninput = () => ($("threshold-value").value = $("threshold").valueAsNumber.toFixed(2));
$("threshold").onchange = preview;
addEventListener("hashchange", route);
addEventListener("unhandledrejection", (event) => showError(event.reason.message));
addEventListener("keydown", (event) => {
  const isTyping = event.target === $("search") || $("why").open;
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const go = (name) => () => (location.hash = name);
  const keys = { 1: go("label"), 2: go("review"), 3: go("finish"), u: undo };
  if (view() === "review") keys["/"] = () => $("search").focus();
  if (view() === "label") Object.assign(keys, { y: $("yes").onclick, n: $("no").onclick, s: $("unsure").onclick });
  // On a keyboard of another script, a key goes by its place.
  const key = /^[ -~]$/.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "");
  if (keys[key.toLowerCase()]) {
    event.preventDefault();
    keys[key.toLowerCase()]();
  }
});
setInterval(() => status?.refitting && call("status").then(showStatus), 1000);
route();
