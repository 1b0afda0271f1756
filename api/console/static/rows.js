// Rows that fetch their detail when they are opened.
import { fetchPage } from "./server.js";

async function load(row) {
  const place = row.querySelector(".loaded");
  if (!row.open || !row.dataset.load || place.hasAttribute("data-keep")) return;
  const detail = (await fetchPage(row.dataset.load))?.getElementById("detail");
  if (!detail) return;
  detail.removeAttribute("id");
  place.replaceChildren(detail);
  place.toggleAttribute("data-keep", true);
}

function openTarget() {
  document.getElementById(location.hash.slice(1))?.closest("details")?.setAttribute("open", "");
}

document.addEventListener("toggle", (event) => load(event.target), true);
addEventListener("hashchange", openTarget);
openTarget();
