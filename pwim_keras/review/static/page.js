import { $, button, card, counted, element, estimate, number, pairTable } from "./draw.js";

// A pair that has been up for less than this has not been seen.
const GLANCE_MS = 250;
const VIEWS = ["label", "review", "finish", "history"];
// This tab's own steps, so that its undo never takes back another tab's.
const own = JSON.parse(sessionStorage.getItem("steps") ?? "[]");
let status, asked, askedAt, chosen, listed, page = 0, listing = 0, saving = Promise.resolve();

const view = () => VIEWS.find((name) => `#${name}` === location.hash) ?? "label";
const keysOf = (pair) => pair.rows.map((row) => row.key);

async function fetched(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, body && { ...post, body: JSON.stringify(body) })
    .catch(() => Promise.reject(Error("pwim review has stopped. Earlier answers are in the file.")));
  if (response.ok) return response;
  throw Error(`Not done: ${(await response.json().catch(() => ({}))).error ?? response.statusText}`);
}

async function call(path, body) {
  const answer = await (await fetched(`api/${path}`, body)).json();
  if ("entry" in answer) own.push(answer.entry);
  if (answer.status) showStatus(answer.status);
  return answer;
}

function showError(message) {
  $("error").textContent = message;
  $("error").togglePopover(false); // so that it comes up above a dialog
  $("error").togglePopover(Boolean(message));
}

// Changes go out one after another, and none is dropped. One that fails redraws the view.
function queued(action) {
  showError("");
  saving = saving.then(action).catch((error) => route().catch(() => {}).then(() => showError(error.message)));
}

function showStatus(latest) {
  status = latest;
  const { yes, no, unsure } = status.labels, isLink = status.links !== null, odd = status.surprising;
  $("tables").textContent = status.tables.join(isLink ? " and " : ", ");
  $("counts").textContent = `${counted(status.rows, "row")}, ` +
    `${isLink ? counted(status.links, "link") : counted(status.clusters, "cluster")}, ` +
    `${number(status.doubtful)} doubtful. Labels: ${yes} yes, ${no} no, ${unsure} unsure.` +
    (status.refitting ? " Refitting…" : "");
  $("estimate").textContent = estimate(status);
  $("result-name").textContent = isLink ? "The links" : "Every row, with its cluster";
  $("command").textContent = isLink ? "pwim link" : "pwim dedupe";
  $("merged").hidden = isLink;
  $("surprise").hidden = !odd;
  if (odd) {
    $("surprise-title").textContent = `You said ${odd.label} to this pair, against strong evidence. Did you mean it?`;
    $("surprise-body").replaceChildren(pairTable(odd));
  }
  sessionStorage.setItem("steps", JSON.stringify(own));
  for (const undo of document.querySelectorAll(".undo")) undo.disabled = !own.length;
  $("clusters").inert = listed !== status.version;
  if (status.failure) showError(status.failure);
}

function ask(pair, otherwise = "There is nothing left to ask.") {
  const isNew = JSON.stringify(pair?.rows) !== JSON.stringify(asked?.rows);
  asked = pair && { ...pair, version: isNew ? status.version : asked.version };
  if (isNew) askedAt = performance.now();
  $("ask").textContent = pair ? "Are these the same?" : otherwise;
  $("question").replaceChildren(pair ? pairTable(pair) : "");
  for (const id of ["yes", "no", "unsure"]) $(id).ariaDisabled = !pair;
}

// The next pair is up at once, so a key that is pressed during the save answers what is seen.
function answer(label) {
  if (!asked || performance.now() - askedAt < GLANCE_MS) return;
  const body = { rows: keysOf(asked), label, version: asked.version }, next = asked.after?.[label];
  ask(next, "Saving…");
  const shown = asked;
  queued(async () => {
    const { question } = await call("answer", { ...body, showing: next ? keysOf(next) : null });
    if (asked === shown) ask(question);
  });
}

const undo = (entry) => queued(async () => {
  const number = entry ?? own.at(-1);
  if (number === undefined) return;
  if (own.includes(number)) own.splice(own.indexOf(number), 1);
  const { rows } = await call("undo", { entry: number });
  await (rows && view() === "label" ? ask((await call("pair", { rows })).pair) : route());
});

function showDialog(title, text, body, apply) {
  $("dialog-title").textContent = title;
  $("dialog-text").textContent = text;
  $("dialog-body").replaceChildren(...body);
  Object.assign($("apply"), { hidden: !apply, onclick: apply });
  if (!$("dialog").open) $("dialog").showModal();
}

async function why(rows) {
  const { pair } = await call("pair?why", { rows });
  showDialog(`Score ${pair.score.toFixed(2)}`,
    "A bar is what that field adds to the log odds of a match, or takes away.", [pairTable(pair)]);
}

const correct = (title, change) => queued(async () => {
  const body = { ...change, version: listed };
  showDialog(title, "Working out what this would change…", []);
  const found = await call("preview", body).catch((error) => ($("dialog").close(), Promise.reject(error)));
  if (!$("dialog").open) return;
  const others = change.rows ? "other row" : "row";
  showDialog(title, `${counted(found.before, "cluster")} would become ${number(found.after)}. ` +
    (found.others ? `${counted(found.others, others)} would change, at the dashes.` : `No ${others} would change.`),
  found.clusters.map((cluster) => card(cluster, status.fields)), () => {
    $("dialog").close();
    chosen = undefined;
    queued(() => call("correct", body).then(list));
  });
});

const actions = {
  why,
  merge: (rows) => correct("Merge", { action: "merge", rows }),
  split: (rows) => correct(rows.length > 1 ? "Split" : "Take out", { action: "split", rows }),
  isChosen: (rows) => rows.some((row) => JSON.stringify(row.key) === JSON.stringify(chosen)),
  merging(rows) {
    if (chosen && !actions.isChosen(rows)) return button("Merge with the chosen one", () => actions.merge([chosen, rows[0].key]));
    return button(chosen ? "Cancel" : "Merge with…", () => ((chosen = chosen ? undefined : rows[0].key), list()));
  },
};

function showThreshold(threshold) {
  $("threshold").value = threshold ?? 0.4;
  $("threshold-value").value = threshold?.toFixed(2) ?? "left to the model";
  $("automatic").hidden = status.threshold === null;
}

// A slow answer must not replace that of a later request.
async function list() {
  const turn = ++listing, hadFocus = $("clusters").contains(document.activeElement);
  $("summary").textContent = "Working…";
  const found = await call(`clusters?${new URLSearchParams({ search: $("search").value, page })}`);
  if (turn !== listing) return;
  listed = found.status.refitting ? undefined : found.status.version;
  $("summary").textContent = `${counted(found.total, "cluster")}, the most doubtful first.` +
    (chosen ? " Now find the cluster to merge with." : "");
  $("clusters").replaceChildren(...found.clusters.map((cluster) => card(cluster, status.fields, actions)));
  $("clusters").inert = !listed;
  $("earlier").disabled = !page;
  $("later").disabled = !found.more;
  showThreshold(status.threshold);
  if (hadFocus) $("clusters").querySelector("button:enabled")?.focus({ preventScroll: true });
}

async function showHistory() {
  const { entries } = await call("history");
  $("entries").replaceChildren(...entries.map((entry) => element("li", { value: entry.number + 1 },
    element(entry.undone ? "s" : "b", {}, entry.what), " ",
    entry.undone ? "undone" : button("Undo", () => undo(entry.number)),
    entry.rows.map((text) => element("div", { dir: "auto" }, text)),
    entry.more > 0 && `and ${counted(entry.more, "more row")}`)));
}

async function download(name) {
  const href = URL.createObjectURL(await (await fetched(`download/${name}`)).blob());
  element("a", { href, download: name }).click();
}

async function route() {
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${view()}` ? "page" : null;
    $(`${link.hash.slice(1)}-view`).hidden = !link.ariaCurrent;
  }
  const label = async () => ask((await call("question")).question);
  await { label, review: list, finish: () => call("status"), history: showHistory }[view()]();
}

async function poll() {
  if (!status || document.hidden || $("dialog").open) return;
  await call("status");
  if (view() === "review" && listed !== status.version) await list();
}

function turn(to) {
  page = to;
  scrollTo(0, 0);
  return list();
}

for (const label of ["yes", "no", "unsure"]) $(label).onclick = (event) => event.detail > 1 || answer(label);
for (const each of document.querySelectorAll(".undo")) each.onclick = () => undo();
for (const each of document.querySelectorAll("[data-file]")) each.onclick = () => queued(() => download(each.dataset.file));
$("meant").onclick = () => call("meant", { rows: keysOf(status.surprising) });
$("slip").onclick = () => call("answer", { rows: keysOf(status.surprising), label: null, version: status.version });
$("close").onclick = () => $("dialog").close();
$("dialog").onclose = () => showThreshold(status.threshold);
$("error").onclick = () => showError("");
$("search").oninput = () => turn(0);
$("earlier").onclick = () => turn(page - 1);
$("later").onclick = () => turn(page + 1);
$("threshold").oninput = () => showThreshold($("threshold").valueAsNumber);
$("threshold").onchange = () => correct("Another threshold", { action: "threshold", threshold: $("threshold").valueAsNumber });
$("automatic").onclick = () => correct("The model's own threshold", { action: "threshold" });
addEventListener("hashchange", () => queued(route));
addEventListener("unhandledrejection", (event) => showError(event.reason.message));
addEventListener("keydown", (event) => {
  const isTyping = event.target === $("search") || $("dialog").open;
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const keys = { u: () => undo() };
  VIEWS.forEach((name, at) => (keys[at + 1] = () => (location.hash = name)));
  if (view() === "review") keys["/"] = () => $("search").focus();
  if (view() === "label") Object.assign(keys, { y: () => answer("yes"), n: () => answer("no"), s: () => answer("unsure") });
  // On a keyboard of another script, a key goes by its place.
  const key = /^[ -~]$/.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "");
  if (keys[key.toLowerCase()]) {
    event.preventDefault();
    keys[key.toLowerCase()]();
  }
});
(async () => {
  for (queued(route); ; await poll().catch((error) => showError(error.message))) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
})();
