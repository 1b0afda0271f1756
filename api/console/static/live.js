// Keeps each `data-swap` part of the page up to date, and fires `shown` whenever it has tried to.
import { morph } from "./morph.js";
import { fetchPage, fetchText, isOffline } from "./server.js";

const POLL_MS = 2000;

let wanted = null;
let busy = false;

/** Shows the page at an address. Of those that are asked for while one is under way, only the last is fetched. */
export async function show(address) {
  wanted = address;
  if (busy) return;
  busy = true;
  try {
    while (wanted) {
      const asked = wanted;
      wanted = null;
      const page = await fetchPage(asked);
      if (page && !wanted) putInPlace(page, asked);
    }
  } finally {
    busy = false;
    document.dispatchEvent(new Event("shown"));
  }
}

function putInPlace(page, address) {
  history.replaceState(null, "", address);
  const parts = [...document.querySelectorAll("[data-swap]")];
  if (!parts.every((part) => page.getElementById(part.id))) return location.reload();
  for (const part of parts) morph(part, page.getElementById(part.id));
}

async function isOutOfDate() {
  const poll = document.querySelector("[data-poll]")?.dataset.poll;
  if (poll) return JSON.parse(await fetchText(poll))?.changed;
  return isOffline() || document.querySelector("[data-refresh]") !== null;
}

async function follow() {
  try {
    if (!document.hidden && !busy && (await isOutOfDate()) && !busy) await show(location.href);
  } finally {
    setTimeout(follow, POLL_MS);
  }
}

setTimeout(follow, POLL_MS);
