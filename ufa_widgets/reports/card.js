// A missing value is null, and fails every comparison. Users' text reaches the page only as textContent.
const model = JSON.parse(document.getElementById("calculation").textContent);
const form = document.querySelector("form");
const answer = document.getElementById("answer");
const bands = new Map(model.bands);
// By variable, the band that was ticked in place of a typed value.
const ticked = new Map();
// The height of a Letter page within its margins, and how far the print may shrink.
const PAGE_PIXELS = 900;
const SMALLEST = 0.8;

const NOTHING = "Nothing is entered yet.";

const OPERATIONS = {
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b,
  "*": (a, b) => a * b, "/": (a, b) => (b === 0 ? null : a / b), "+": (a, b) => a + b, "-": (a, b) => a - b,
};

// NaN for text that is no number, or that could be two different ones, as 1,234 can.
function typedNumber(text, decimal) {
  const hasTwoReadings = /^-?[1-9]\d{0,2}[.,]\d{3}$/.test(text) && !text.includes(decimal);
  const isPlain = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text);
  return isPlain && !hasTwoReadings ? Number(text.replace(",", ".")) : NaN;
}

// A test gives true, false, or null where only a missing value keeps it from holding.
function evaluate(node, values) {
  if (node?.type === undefined) return node;
  const of = (part) => evaluate(part, values);
  const value = values.get(node.name);
  switch (node.type) {
    case "Variable": return value;
    case "Output": return of(model.outputs[node.name]);
    case "Missing": return (value === null) !== node.negated;
    case "Among": return value === null ? null : node.values.includes(value) !== node.negated;
    case "First": return of((node.branches.find(([test]) => of(test)) ?? [null, node.otherwise])[1]);
    case "Sum": return node.terms.reduce((sum, [test, points]) => sum + (of(test) ? points : 0), 0);
    case "Lookup": return node.table[of(node.key)];
    case "AllOf": {
      const results = node.tests.map(of);
      return results.includes(false) ? false : results.includes(null) ? null : true;
    }
    case "Arithmetic":
    case "Compare": {
      const [left, right] = [of(node.left), of(node.right)];
      return left === null || right === null ? null : OPERATIONS[node.sign](left, right);
    }
  }
}

const namesIn = (node) => (node?.type ? [node.name ?? [], ...[node.left, node.right, ...(node.tests ?? [])].map(namesIn)].flat() : []);

function readValues(faults, unusual) {
  const fields = [...form.querySelectorAll("[name]")];
  const values = new Map();
  for (const column of model.columns) {
    let value = evaluate(column.formula, values);
    if (column.formula === null) {
      const field = fields.shift();
      const text = field.value.trim().replace("−", "-");
      value = !text ? null : !column.numeric ? field.value : field.options ? Number(text) : typedNumber(text, column.decimal);
      if (column.numeric && value !== null && !Number.isFinite(value)) faults.push(column.title);
      if (text) ticked.delete(column.name);
      const [low, high] = column.range ?? [];
      if (text && (value < low || value > high) && !column.missing.includes(value)) unusual.push(`${column.title} (${low} to ${high})`);
      if (ticked.has(column.name)) value = bands.get(column.name).values[ticked.get(column.name)];
    }
    values.set(column.name, Number.isNaN(value) || column.missing.includes(value) ? null : value);
  }
  return values;
}

function say(heading, details, prediction = "", total = "") {
  const box = document.getElementById("total");
  if (box) box.textContent = total;
  answer.toggleAttribute("data-empty", heading === NOTHING);
  answer.querySelector("b").textContent = heading;
  answer.querySelector("span").textContent = details.filter(Boolean).join(" ");
  answer.dataset.prediction = prediction;
  answer.dataset.flagged = heading !== NOTHING && prediction === model.labels[1][1];
}

function calculate() {
  const [faults, unusual] = [[], []];
  const values = readValues(faults, unusual);
  for (const one of document.querySelectorAll(".holds")) one.classList.remove("holds");
  for (const box of document.querySelectorAll("[data-variable] output")) box.textContent = "";
  if (faults.length) return say("No answer.", [`Write ${faults.join(" and ")} as a plain number, such as 1250 or 4.5.`]);
  const fired = model.rules.map((rule) => evaluate(rule, values));
  const [label, exemption, total, risk, tier, action] = ["prediction", "exemption", "total_points", "risk", "tier", "action"].map((name) => evaluate(model.outputs[name], values));
  const isFlagged = label === model.labels[1][0];
  const isEmpty = values.size > 0 && !ticked.size && [...values.values()].every((value) => value === null);
  const mark = (selector, holds) => document.querySelectorAll(selector).forEach((one) => one.classList.toggle("holds", !isEmpty && holds(one)));
  mark("[data-rule]", (row) => fired[row.dataset.rule] === true);
  mark("[data-variable] .band", (band) => evaluate(bands.get(variableOf(band)).tests[placeOf(band)], values) === true);
  mark("[data-total]", (cell) => !exemption && cell.dataset.total === String(total));
  mark("[data-tier]", (row) => row.dataset.tier === tier);
  for (const band of document.querySelectorAll("[data-variable] .holds")) band.closest("tr").querySelector("output").textContent = band.querySelector("b").textContent;
  for (const band of document.querySelectorAll("[role=radio]")) band.ariaChecked = band.classList.contains("holds");
  const numbers = fired.flatMap((does, index) => (does ? [index + 1] : []));
  const open = model.rules.filter((_, index) => fired[index] === null).flatMap(namesIn);
  const lacking = model.columns.filter(({ name }) => open.includes(name) && values.get(name) === null);
  const couldChange = !exemption && lacking.length && (total !== undefined || tier !== undefined || !numbers.length);
  const reason = total !== undefined
    ? document.querySelector(".risks") && `At this total the risk is about ${(100 * risk).toFixed(risk < 0.1 ? 1 : 0)}%.`
    : numbers.length ? `Rule ${numbers.join(" and rule ")} ${numbers.length > 1 ? "hold" : "holds"}.` : "No rule holds.";
  const warning = couldChange && `This may change once these are known: ${lacking.map(({ title }) => title).join(", ")}.`;
  const prediction = model.labels[Number(isFlagged)][1];
  const doubt = unusual.length && `Outside the training range: ${unusual.join(", ")}.`;
  if (isEmpty) return say(NOTHING, [bands.size ? "Fill in what is known, or tick the bands." : "Fill in what is known."], prediction);
  const heading = tier ?? (isFlagged ? "Alert" : "No alert");
  say(`${couldChange ? "So far, " : ""}${heading}${action ? `: ${action}` : ""}.`, [exemption ? "An exemption applies." : reason, doubt, warning], prediction, total ?? "");
}

const variableOf = (band) => band.closest("[data-variable]").dataset.variable;
const placeOf = (band) => [...band.parentElement.children].indexOf(band);

function tick(band) {
  const name = variableOf(band);
  [...form.querySelectorAll("[name]")].find((field) => field.getAttribute("name") === name).value = "";
  if (ticked.get(name) === placeOf(band)) ticked.delete(name);
  else ticked.set(name, placeOf(band));
  calculate();
}

function fitToOnePage() {
  const main = document.querySelector("main");
  main.style.width = "178mm";
  const fit = Math.min(1, PAGE_PIXELS / main.offsetHeight);
  main.style.width = "";
  main.style.setProperty("--fit", fit < SMALLEST ? 1 : fit);
  document.getElementById("overflow").hidden = fit >= SMALLEST;
}

for (const band of document.querySelectorAll("[data-variable] .band")) {
  if (!bands.get(variableOf(band)).takes_ticks) continue;
  Object.assign(band, { role: "radio", tabIndex: 0, onclick: () => tick(band) });
  band.addEventListener("keydown", (event) => event.key === " " && (event.preventDefault(), tick(band)));
}
for (const name of ["input", "click"]) form.addEventListener(name, () => setTimeout(fitToOnePage));
addEventListener("beforeprint", fitToOnePage);
form.addEventListener("input", calculate);
form.addEventListener("change", calculate);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => (ticked.clear(), setTimeout(calculate)));
calculate();
fitToOnePage();
