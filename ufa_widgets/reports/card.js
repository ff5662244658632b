// A missing value is null, and fails every comparison. Users' text reaches the page only as textContent.
const model = JSON.parse(document.getElementById("calculation").textContent);
const form = document.querySelector("form");
const answer = document.getElementById("answer");
const COMPARE = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };
const ARITHMETIC = { "*": (a, b) => a * b, "/": (a, b) => (b === 0 ? NaN : a / b), "+": (a, b) => a + b, "-": (a, b) => a - b };

// NaN for text that is no number, or that could be two different ones, as 1,234 can.
function typedNumber(text, decimal) {
  const hasTwoReadings = /^-?[1-9]\d{0,2}[.,]\d{3}$/.test(text) && !text.includes(decimal);
  const isPlain = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text);
  return isPlain && !hasTwoReadings ? Number(text.replace(",", ".")) : NaN;
}

function workOut(steps, values) {
  const operand = (part) => (Array.isArray(part) ? workOut(part, values) : part.column === undefined ? part : values[part.column] ?? NaN);
  return steps.slice(1).reduce((result, [sign, part]) => ARITHMETIC[sign](result, operand(part)), operand(steps[0][1]));
}

function readValues(faults) {
  const fields = [...form.querySelectorAll("input, select")];
  const values = [];
  for (const column of model.columns) {
    let value = workOut(column.formula.length ? column.formula : [["*", NaN]], values);
    if (!column.formula.length) {
      const field = fields.shift();
      const text = field.value.trim().replace("−", "-");
      value = !text ? null : !column.numeric ? field.value : field.options ? Number(text) : typedNumber(text, column.decimal);
      if (column.numeric && value !== null && !Number.isFinite(value)) faults.push(column.title);
    }
    values.push(Number.isNaN(value) || column.missing.includes(value) ? null : value);
  }
  return values;
}

// true, false, or null where only a missing value keeps the condition from holding.
function holds({ column, op, number, other, among }, values) {
  const value = values[column];
  if (op === "missing" || op === "present") return (value === null) === (op === "missing");
  if (value === null || (other !== null && values[other] === null)) return null;
  if (op in COMPARE) return COMPARE[op](value, other === null ? number : number * values[other]);
  return among.includes(value) === (op === "in");
}

function fires(rule, values) {
  const results = rule.map((condition) => holds(condition, values));
  return results.includes(false) ? false : results.includes(null) ? null : true;
}

function say(heading, details, prediction = "") {
  answer.querySelector("b").textContent = heading;
  answer.querySelector("span").textContent = details.filter(Boolean).join(" ");
  answer.dataset.prediction = prediction;
  answer.dataset.flagged = prediction === model.labels[1];
}

function calculate() {
  const faults = [];
  const values = readValues(faults);
  if (faults.length) return say("No answer.", [`Write ${faults.join(" and ")} as a plain number, such as 1250 or 4.5.`]);
  const fired = model.rules.map((rule) => fires(rule, values));
  const isExempt = model.exemptions.some((rule) => fires(rule, values));
  const total = model.points?.reduce((sum, points, index) => sum + (fired[index] ? points : 0), 0);
  const isFlagged = !isExempt && (model.points ? total >= model.cutoff : fired.includes(true) === model.describesPositive);
  for (const row of document.querySelectorAll("[data-rule]")) row.classList.toggle("holds", fired[row.dataset.rule] === true);
  const numbers = fired.flatMap((does, index) => (does ? [index + 1] : []));
  const open = model.rules.filter((_, index) => fired[index] === null).flat();
  const lacking = new Set(open.flatMap((c) => [c.column, c.other]).filter((place) => values[place] === null));
  const couldChange = !isExempt && lacking.size && (model.points || !numbers.length);
  const reason = model.points
    ? `Total ${total}: a risk of about ${(100 * model.risks[total]).toFixed(model.risks[total] < 0.1 ? 1 : 0)}%.`
    : numbers.length ? `Rule ${numbers.join(" and rule ")} ${numbers.length > 1 ? "hold" : "holds"}.` : "No rule holds.";
  const warning = couldChange && `This may change once these are known: ${[...lacking].map((place) => model.columns[place].title).join(", ")}.`;
  const prediction = model.labels[Number(isFlagged)];
  if (values.length && values.every((value) => value === null)) return say("Nothing is entered yet.", ["Fill in what is known."], prediction);
  say(isFlagged ? "Flagged." : "Not flagged.", [isExempt ? "An exemption applies." : reason, warning], prediction);
}

form.addEventListener("input", calculate);
form.addEventListener("change", calculate);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => setTimeout(calculate));
calculate();
