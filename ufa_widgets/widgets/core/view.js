// Shows the HTML that Python renders, and reports what the user does in it.
//
// An element with data-action sends that action with its data-args: a button on a click, a field on a change
// (with its value), and a form on submit (with all its fields). data-live names an action sent while typing,
// and data-enter the button of its form that Enter presses. Escape presses the view's data-escape button.
// Arrow keys move among the elements with one data-roving value, which together take one press of Tab.

const FIELDS = "input, select, textarea";
const TYPING_PAUSE_MS = 60;
const SLIDER_REST_MS = 200;
const UPLOAD_CHUNK_BYTES = 4 * 1024 * 1024;

const keyOf = (node) => node.nodeName + ":" + (node.dataset?.key ?? "");
const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value);

// Changes only what differs, so that focus, scroll positions and half-typed text survive a redraw.
function morphChildren(parent, wanted) {
  const unused = [...parent.childNodes];
  const pairs = [...wanted.childNodes].map((next) => {
    const found = unused.findIndex((node) => keyOf(node) === keyOf(next));
    return [found < 0 ? null : unused.splice(found, 1)[0], next];
  });
  unused.forEach((node) => node.remove());
  pairs.forEach(([node, next], place) => {
    if (node) morph(node, next);
    if (parent.childNodes[place] !== (node ?? next)) parent.insertBefore(node ?? next, parent.childNodes[place] ?? null);
  });
}

function morph(node, next) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== next.nodeValue) node.nodeValue = next.nodeValue;
    return;
  }
  const isBeingTyped = node.isBeingTyped && node === document.activeElement;
  const isNewValue = node.getAttribute("value") !== next.getAttribute("value");
  if (node.nodeName === "DETAILS") next.toggleAttribute("open", node.open);
  for (const { name } of [...node.attributes]) if (!next.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of next.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const choice = node.nodeName === "SELECT" && node.dataset.action ? next.value : null;
  morphChildren(node, next);
  if (choice !== null) node.value = choice;
  else if (node.type === "checkbox" && node.dataset.action) node.checked = node.hasAttribute("checked");
  else if (node.nodeName === "INPUT" && isNewValue && !isBeingTyped) node.value = node.getAttribute("value") ?? "";
}

// Storage can be switched off, and a remembered name is only a convenience.
function remembered(key, value) {
  try {
    return value === undefined ? localStorage.getItem(key) : localStorage.setItem(key, value);
  } catch {
    return null;
  }
}

function showLocally(time) {
  const when = new Date(time.dateTime);
  if (!isNaN(when)) time.textContent = when.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

function rove(event) {
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  const group = event.target.dataset.roving;
  if (!step || !group) return;
  const members = [...event.target.closest(".ufa-workbench").querySelectorAll(`[data-roving="${group}"]`)];
  const visible = members.filter((member) => member.offsetParent);
  visible[visible.indexOf(event.target) + step]?.focus();
  event.preventDefault();
}

function render({ model, el }) {
  const identity = Math.random().toString(36).slice(2);
  let typingTimer;

  function send(element, action, extra = {}, buffers = []) {
    if (el.closest("[inert]")) return;
    const args = { ...JSON.parse(element.dataset.args ?? "{}"), ...extra };
    model.send({ action, args, view: identity }, undefined, buffers);
  }

  function draw() {
    const template = document.createElement("template");
    template.innerHTML = model.get("value");
    for (const time of template.content.querySelectorAll("time[datetime]")) showLocally(time);
    for (const offer of template.content.querySelectorAll("[data-once]")) if (remembered(offer.dataset.once)) offer.remove();
    const hadFocus = el.contains(document.activeElement);
    morphChildren(el, template.content);
    el.dataset.drawn = "";
    // data-focus takes the focus once for each value that it is given.
    for (const field of el.querySelectorAll("[data-focus]")) {
      if (field.focusedFor !== field.dataset.focus) field.focus();
      field.focusedFor = field.dataset.focus;
    }
    // A button that went away must not send the keyboard back to the top of the page.
    if (hadFocus && document.activeElement === document.body) {
      el.tabIndex = -1;
      el.focus({ preventScroll: true });
    }
    for (const field of el.querySelectorAll("[data-remember]")) {
      const value = field.wasRecalled ? null : remembered(field.dataset.remember);
      if (value) send(field, field.dataset.action, { value });
      else if (!field.wasRecalled) remembered(field.dataset.remember, field.value);
      field.wasRecalled = true;
    }
    for (const link of el.querySelectorAll("[data-address]")) showAddress(link);
  }

  // The address bar names what is shown, so that a reload, a bookmark and Back return to it.
  // The link to share carries the token too.
  function showAddress(link) {
    const address = new URL(location.href);
    const { token, ...wanted } = JSON.parse(link.dataset.address);
    const place = (query) => [query.get("study"), query.get("start")].join();
    const before = place(address.searchParams);
    for (const [name, value] of Object.entries(wanted)) {
      if (value) address.searchParams.set(name, value);
      else address.searchParams.delete(name);
    }
    const isElsewhere = window.ufaHasAddress && place(address.searchParams) !== before;
    if (address.href !== location.href) history[isElsewhere ? "pushState" : "replaceState"](null, "", address);
    window.ufaHasAddress = true;
    address.searchParams.delete("start");
    if (token) address.searchParams.set("token", token);
    link.value = address.href;
  }

  // In pieces, since a server drops a large message without a word.
  async function upload(field) {
    const [file] = field.files;
    if (!file) return;
    const size = file.size;
    const isTooLarge = size > Number(field.dataset.limit);
    let start = 0;
    do {
      const piece = isTooLarge ? new ArrayBuffer(0) : await file.slice(start, start + UPLOAD_CHUNK_BYTES).arrayBuffer();
      send(field, field.dataset.action, { name: file.name, size, start }, [piece]);
      start += UPLOAD_CHUNK_BYTES;
    } while (start < size && !isTooLarge);
    field.value = "";
  }

  const commands = {
    download({ name }, [content]) {
      const link = Object.assign(document.createElement("a"), { download: name });
      link.href = URL.createObjectURL(new Blob([content]));
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    },
    // A refused value must not look as if it were in force. Free text stays, to be corrected.
    revert() {
      for (const field of el.querySelectorAll(":is(select, [type=checkbox], [inputmode=decimal], [data-codes])[data-action]")) {
        if (field.type === "checkbox") field.checked = field.defaultChecked;
        else if (field.options) field.selectedIndex = Math.max(0, [...field.options].findIndex((o) => o.defaultSelected));
        else if (!field.isBeingTyped) field.value = field.defaultValue;
      }
    },
    // With `replacing`, only that text is replaced: whatever has been typed after it stays.
    fill({ name, text, replacing }) {
      const field = el.querySelector(`[name="${name}"]`);
      if (!field || (replacing != null && !field.value.startsWith(replacing))) return;
      field.value = text + (replacing == null ? "" : field.value.slice(replacing.length));
      if (field.dataset.live) send(field, field.dataset.live, { value: field.value });
    },
  };

  el.addEventListener("click", (event) => {
    const copied = event.target.closest("[data-copy]")?.parentElement.querySelector("input");
    if (copied) {
      copied.select();
      navigator.clipboard?.writeText(copied.value);
    }
    const target = event.target.closest("[data-action], [type=submit]");
    // The second click of a double click would act again, or on whatever has moved under the pointer.
    if (event.detail > 1 && target?.matches("button:not([data-repeat]), [type=checkbox]")) return event.preventDefault();
    const skipped = event.target.dataset.skipTo;
    if (skipped) el.closest(".ufa-workbench").querySelector(skipped)?.focus();
    if (target?.closest("[data-once]")) remembered(target.closest("[data-once]").dataset.once, "seen");
    if (target?.closest(".ufa-menu") && "closes" in target.dataset) target.closest(".ufa-menu").open = false;
    if (target && !target.matches(`form, ${FIELDS}`) && target.type !== "submit") send(target, target.dataset.action);
  });
  el.addEventListener("submit", (event) => {
    event.preventDefault();
    clearTimeout(typingTimer);
    const named = [...event.target.elements].filter((field) => field.name);
    const source = event.submitter?.dataset.action ? event.submitter : event.target;
    send(source, source.dataset.action, Object.fromEntries(named.map((field) => [field.name, valueOf(field)])));
  });
  function commit(field, value) {
    field.isBeingTyped = false;
    if (field.dataset.remember) remembered(field.dataset.remember, value);
    if (field.type === "file") upload(field);
    else if (field.dataset.action) send(field, field.dataset.action, { value });
  }
  el.addEventListener("change", ({ target }) => {
    if (target.type !== "range") return commit(target, valueOf(target));
    // Each arrow key is a change, but a run of them is one edit.
    clearTimeout(target.restTimer);
    target.restTimer = setTimeout(commit, SLIDER_REST_MS, target, target.value);
  });
  el.addEventListener("input", ({ target }) => {
    target.isBeingTyped = true;
    if (!target.dataset.live) return;
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => send(target, target.dataset.live, { value: target.value }), TYPING_PAUSE_MS);
  });
  el.addEventListener("keydown", (event) => {
    if (event.key === "Escape") el.querySelectorAll(".ufa-menu[open]").forEach((menu) => (menu.open = false));
    if (event.key === "Escape") (el.closest(".ufa-escapable") ?? el).querySelector("[data-escape]")?.click();
    rove(event);
    if (event.key === "Enter" && event.target.dataset.enter) {
      event.preventDefault();
      event.target.form.querySelector(`[data-action="${event.target.dataset.enter}"]`).click();
    }
    // JupyterLab would take these keys for its own shortcuts.
    if (event.target.matches(`${FIELDS}, button, summary`)) event.stopPropagation();
  });
  const closeMenus = ({ target }) =>
    el.querySelectorAll(".ufa-menu[open]").forEach((menu) => (menu.open = menu.contains(target)));
  const obey = (message, buffers) => message.view === identity && commands[message.command](message, buffers);

  el.dataset.lmSuppressShortcuts = "true";
  document.addEventListener("pointerdown", closeMenus);
  model.on("change:value", draw);
  model.on("msg:custom", obey);
  draw();
  return () => {
    document.removeEventListener("pointerdown", closeMenus);
    model.off("change:value", draw);
    model.off("msg:custom", obey);
  };
}

export default { render };
