// The slider that moves a run's page through its steps. The words beside it always tell of what is shown.
import { show } from "./live.js";

const slider = document.getElementById("cutoff");

function move() {
  const stops = JSON.parse(slider.dataset.stops);
  const address = new URL(location.pathname + location.search, location.origin);
  for (const name of ["asOf", "recordedBy", "position"]) address.searchParams.delete(name);
  if (slider.valueAsNumber < stops.length) address.searchParams.set("position", stops[slider.valueAsNumber - 1] ?? 0);
  document.body.classList.add("loading");
  show(address.href);
}

/** Puts the slider at the step that is shown, which is the old one if the server did not answer. */
function settle() {
  document.body.classList.remove("loading");
  slider.value = slider.defaultValue;
  slider.setAttribute("aria-valuetext", document.querySelector("#moment output").textContent);
}

if (slider) {
  slider.addEventListener("input", move);
  document.addEventListener("shown", settle);
  if (slider.value === slider.defaultValue) settle();
  else move(); // it was moved before this script came
}
