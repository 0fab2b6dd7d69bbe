// Rows, pairs and clusters as elements. Users' text only ever becomes a text node.
export const $ = (id) => document.getElementById(id);
export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const button = (text, onclick) => element("button", { onclick }, text);
const named = (row) => (row.table ? `${row.table} ${row.key[1]}` : `Row ${row.key[1]}`);
const isFilled = (parts) => parts.some(([text]) => text);

function value(parts, field) {
  const cell = element("td", { dir: "auto", className: isFilled(parts) ? "value" : "empty" },
    parts.map(([text, differs]) => (differs ? element("mark", {}, text) : text)));
  if (field) cell.dataset.field = field;
  return cell;
}

export function pairTable(pair) {
  const widest = Math.max(5, ...pair.fields.map((field) => Math.abs(field.effect ?? 0)));
  const effect = (size) => {
    const bar = element("div", { className: size < 0 ? "bar against" : "bar" });
    bar.style.width = `${(50 * Math.abs(size)) / widest}%`;
    const text = size.toLocaleString("en", { maximumFractionDigits: 1, signDisplay: "exceptZero" });
    return element("td", { className: "effect" }, element("div", { className: "axis" }, bar), text);
  };
  const heads = ["", ...pair.rows.map(named), ...("score" in pair ? ["Effect"] : [])];
  return element("table", { className: "pair" },
    element("tr", {}, heads.map((text) => element("th", { scope: "col" }, element("bdi", {}, text)))),
    pair.fields.filter((field) => field.parts.some(isFilled)).map((field) => element("tr", {},
      element("th", { scope: "row", dir: "auto" }, field.name),
      field.parts.map((parts) => value(parts)), "effect" in field && effect(field.effect))));
}

// With no `actions`, it is a preview: dashes show where the cluster comes together or apart.
export function card(cluster, fields, actions) {
  const rows = cluster.rows.toSorted((a, b) => a.part - b.part), rival = actions && cluster.rival;
  const shown = fields.map((_, at) => at)
    .filter((at) => [...rows, rival].some((row) => row && isFilled(row.cells[at])));
  const boxes = new Map(actions && rows.length > 2 ? rows.map((row) => [row, element("input", {
    type: "checkbox", ariaLabel: `Split off ${named(row)}`, onchange: () => (split.disabled = !ticked().length),
  })]) : []);
  const ticked = () => rows.filter((row) => boxes.get(row)?.checked).map((row) => row.key);
  const split = Object.assign(button("Split", () => actions.split(ticked())), { disabled: true });
  const line = (row, className, action) => element("tr", { className },
    element("th", { scope: "row" }, element("label", {}, boxes.get(row), element("bdi", {}, named(row)))),
    shown.map((at) => value(row.cells[at], fields[at])),
    actions && element("td", { className: "do" },
      row.partner && button("Why", () => actions.why([row.key, row.partner])), action));
  const title = counted(rows.length, "row") + (cluster.doubtful && actions ? ": doubtful" : "");
  return element("article", { className: actions?.isChosen(rows) ? "chosen" : "" },
    element("div", {}, element("h3", {}, title),
      actions && element("div", {}, boxes.size > 0 && split, actions.merging(rows))),
    element("div", { className: "scroll" }, element("table", {},
      element("tr", { className: "names" }, ["", ...shown.map((at) => fields[at])]
        .map((text) => element("th", { scope: "col", dir: "auto" }, text))),
      rows.map((row, at) => line(row, at && row.part !== rows[at - 1].part ? "part" : "",
        actions && rows.length > 1 && button("Take out", () => actions.split([row.key])))),
      rival && element("tr", { className: "rival" },
        element("th", { colSpan: shown.length + 2 }, "The nearest row of another cluster")),
      rival && line(rival, "rival", button("Merge", () => actions.merge([rival.partner, rival.key]))))));
}

export function estimate(status) {
  const { precision, recall } = status.estimate;
  if (!precision) return "Ten answers, some yes and some no, settle what counts as the same, and measure the result.";
  const share = (values) => {
    const [middle, low, high] = values.map((each) => Math.round(100 * each));
    return `${middle}% (${low} to ${high})`;
  };
  return `About ${share(precision)} of the matches made are right, and ${share(recall)} of the true ones were found. ` +
    (status.enough ? "More answers would change little." : "More answers can still improve it.");
}
