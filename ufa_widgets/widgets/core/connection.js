// Tells the user when the page has lost its kernel or server. It runs in the browser, and needs neither.

const TICK_MS = 250;
// Ticks are counted rather than seconds, so that a browser that was busy does not blame the kernel.
const SILENT_TICKS = 14;
const HELLO_TICKS = 240;
const ASK_SERVER_TICKS = 8;
const TICKS_BEFORE_RELOAD = 26;
const TICKS_TO_GIVE_UP_ON_A_LIVE_KERNEL = 360;
// Longer than a slider takes to rest, so that its edit reaches the kernel first.
const SETTLE_MS = 450;
const TEXT_FIELDS = "input[aria-label]:is([type=text], [type=search], :not([type])):not([readonly]), textarea";

const EDITING_BUTTONS = "button[data-action]:not([role=tab], [aria-pressed], [aria-expanded], [data-repeat])";

// Kept among the drafts, under a name that no field has.
const OPEN_TAB = "";

const POINTER_EVENTS = ["pointerdown", "pointerup", "pointercancel"];

// Set by the served page. A notebook has none.
const served = window.ufaServed;
const draftsKey = () => "ufa-drafts " + new URL(location.href).searchParams.get("study");

function keepDrafts(bench) {
  const typed = [...bench.querySelectorAll(TEXT_FIELDS)].filter((field) => field.value !== field.defaultValue);
  const tab = bench.querySelector("[role=tab][aria-selected=true]")?.textContent;
  served.store(draftsKey(), JSON.stringify([[OPEN_TAB, tab], ...typed.map((field) => [field.ariaLabel, field.value])]));
}

// Fields appear as their tabs are opened, so this is tried until each text has found its own.
function restoreDrafts(bench, drafts) {
  if (drafts.has(OPEN_TAB)) [...bench.querySelectorAll("[role=tab]")].find((tab) => tab.textContent === drafts.get(OPEN_TAB))?.click();
  drafts.delete(OPEN_TAB);
  for (const field of drafts.size ? bench.querySelectorAll(TEXT_FIELDS) : []) {
    if (!drafts.has(field.ariaLabel)) continue;
    field.value = drafts.get(field.ariaLabel);
    drafts.delete(field.ariaLabel);
    field.dispatchEvent(new Event("input", { bubbles: true }));
    // A browser reports no change for text that a script put there, so a field that saves itself is told to.
    if (field.dataset.action) field.dispatchEvent(new Event("change", { bubbles: true }));
  }
}

function notice() {
  const element = Object.assign(document.createElement("div"), { className: "ufa-offline", role: "alert" });
  const heading = Object.assign(document.createElement("b"), { textContent: "Not connected. " });
  const remedy = served
    ? "Start ufa-widgets again if it has stopped, and this page will come back by itself."
    : "If the kernel has stopped or restarted, run the notebook’s cells again.";
  element.append(heading, `Edits are paused, and any of the last few seconds may not be saved. ${remedy}`);
  return element;
}

function render({ model, el }) {
  let [ticks, silence, asked, isOffline, isReady, isGreeted] = [0, 0, 0, false, false, false];
  let settleTimer;
  let isHeld = false;
  const bench = () => el.closest(".ufa-workbench");
  const drafts = new Map(served ? JSON.parse(served.store(draftsKey()) || "[]") : []);

  function hello() {
    try {
      model.send({ hello: asked });
    } catch {
      // A dead kernel refuses it, which the silence will show.
    }
  }

  function show() {
    el.replaceChildren(...(isOffline ? [notice()] : []));
    bench().classList.toggle("ufa-is-cut-off", isOffline);
    for (const part of bench().children) if (!part.contains(el)) part.inert = isOffline;
  }

  async function reloadIfTheServerIsBack() {
    const answer = await fetch(served.aliveUrl, { redirect: "manual" }).catch(() => null);
    // A redirect is to the login, as after the token was renewed. A proxy's error is no answer.
    if (!answer || answer.status >= 500 || !isOffline || silence < TICKS_BEFORE_RELOAD) return;
    const isAlive = answer.ok && (await answer.json()).alive;
    if (!isAlive || silence > TICKS_TO_GIVE_UP_ON_A_LIVE_KERNEL) location.reload();
  }

  function tick() {
    if (!bench()) return;
    ticks += 1;
    silence += 1;
    if (ticks % (isGreeted && !isOffline ? HELLO_TICKS : ASK_SERVER_TICKS) === 0) hello();
    if (isOffline !== (silence > SILENT_TICKS && (isGreeted || !served))) {
      isOffline = !isOffline;
      show();
    }
    if (served && isOffline && ticks % ASK_SERVER_TICKS === 0) reloadIfTheServerIsBack();
    if (isReady) restoreDrafts(bench(), drafts);
  }

  // The served page stays behind its "Opening" message until every part has been drawn.
  function revealWhenWhole() {
    const drawn = bench()?.querySelectorAll(".ufa-view[data-drawn], .ufa-slider .noUi-handle").length;
    isReady = model.get("parts") > 0 && drawn >= model.get("parts");
    if (!isReady) return void setTimeout(revealWhenWhole, 30);
    served.store(draftsKey(), "");
    served.reveal();
  }

  function noteGrip({ type, target }) {
    const wasHeld = isHeld;
    isHeld = type === "pointerdown" && Boolean(bench()?.contains(target) && target.closest(".ufa-slider"));
    if (isHeld !== wasHeld) model.send({ held: isHeld });
  }

  function hear({ answered }) {
    [silence, isGreeted] = [0, true];
    if (answered === asked) bench()?.classList.remove("ufa-is-sending");
  }

  // "Saved" is hidden from an action until the kernel has answered a greeting that was sent after it.
  function act({ type, target }) {
    const isSlider = type !== "click" && target.closest?.(".ufa-slider");
    const isAction = !type.endsWith("up") && target.closest?.(type === "click" ? EDITING_BUTTONS : "[data-action]");
    if (!bench()?.contains(target) || !(isSlider || isAction)) return;
    bench().classList.add("ufa-is-sending");
    asked = Math.random();
    clearTimeout(settleTimer);
    settleTimer = setTimeout(hello, SETTLE_MS);
  }

  const leave = () => served && isOffline && keepDrafts(bench());
  const events = ["click", "change", "submit", "pointerup", "keyup"];
  const timer = setInterval(tick, TICK_MS);
  for (const name of events) document.addEventListener(name, act, true);
  for (const name of POINTER_EVENTS) document.addEventListener(name, noteGrip, true);
  addEventListener("pagehide", leave);
  model.on("msg:custom", hear);
  hello();
  if (served) revealWhenWhole();
  return () => {
    clearInterval(timer);
    for (const name of events) document.removeEventListener(name, act, true);
    for (const name of POINTER_EVENTS) document.removeEventListener(name, noteGrip, true);
    removeEventListener("pagehide", leave);
    model.off("msg:custom", hear);
  };
}

export default { render };
