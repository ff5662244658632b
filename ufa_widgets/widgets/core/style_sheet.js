// ipywidgets gives a slider's handle no name, so a screen reader gets one when the handle takes the focus.
function nameHandle({ target }) {
  const slider = target.closest?.(".ufa-card .ufa-slider");
  if (!slider) return;
  const variable = slider.closest(".ufa-card").querySelector("h3").textContent;
  target.setAttribute("aria-label", `${variable}: ${slider.querySelector("label").textContent} slider`);
}

function render({ el }) {
  el.style.display = "none";
  const listener = (event) => nameHandle(event);
  document.addEventListener("focusin", listener);
  return () => document.removeEventListener("focusin", listener);
}

export default { render };
