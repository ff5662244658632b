// A missing value is null, and fails every comparison. Users' text reaches the page only as textContent.
const model = JSON.parse(document.getElementById("calculation").textContent);
const form = document.querySelector("form");
const answer = document.getElementById("answer");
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

function readValues(faults) {
  const fields = [...form.querySelectorAll("input, select")];
  const values = new Map();
  for (const column of model.columns) {
    let value = evaluate(column.formula, values);
    if (column.formula === null) {
      const field = fields.shift();
      const text = field.value.trim().replace("−", "-");
      value = !text ? null : !column.numeric ? field.value : field.options ? Number(text) : typedNumber(text, column.decimal);
      if (column.numeric && value !== null && !Number.isFinite(value)) faults.push(column.title);
    }
    values.set(column.name, Number.isNaN(value) || column.missing.includes(value) ? null : value);
  }
  return values;
}

function say(heading, details, prediction = "") {
  answer.querySelector("b").textContent = heading;
  answer.querySelector("span").textContent = details.filter(Boolean).join(" ");
  answer.dataset.prediction = prediction;
  answer.dataset.flagged = prediction === model.labels[1][1];
}

function calculate() {
  const faults = [];
  const values = readValues(faults);
  if (faults.length) return say("No answer.", [`Write ${faults.join(" and ")} as a plain number, such as 1250 or 4.5.`]);
  const fired = model.rules.map((rule) => evaluate(rule, values));
  const [label, exemption, total, risk] = ["prediction", "exemption", "total_points", "risk"].map((name) => evaluate(model.outputs[name], values));
  const isFlagged = label === model.labels[1][0];
  for (const row of document.querySelectorAll("[data-rule]")) row.classList.toggle("holds", fired[row.dataset.rule] === true);
  const numbers = fired.flatMap((does, index) => (does ? [index + 1] : []));
  const open = model.rules.filter((_, index) => fired[index] === null).flatMap(namesIn);
  const lacking = model.columns.filter(({ name }) => open.includes(name) && values.get(name) === null);
  const couldChange = !exemption && lacking.length && (total !== undefined || !numbers.length);
  const reason = total !== undefined
    ? `Total ${total}: a risk of about ${(100 * risk).toFixed(risk < 0.1 ? 1 : 0)}%.`
    : numbers.length ? `Rule ${numbers.join(" and rule ")} ${numbers.length > 1 ? "hold" : "holds"}.` : "No rule holds.";
  const warning = couldChange && `This may change once these are known: ${lacking.map(({ title }) => title).join(", ")}.`;
  const prediction = model.labels[Number(isFlagged)][1];
  if (values.size && [...values.values()].every((value) => value === null)) return say("Nothing is entered yet.", ["Fill in what is known."], prediction);
  say(isFlagged ? "Flagged." : "Not flagged.", [exemption ? "An exemption applies." : reason, warning], prediction);
}

form.addEventListener("input", calculate);
form.addEventListener("change", calculate);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => setTimeout(calculate));
calculate();
