// The server renders every page. This script only fetches pages and puts their parts in place.
const POLL_MS = 2000;
const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

/** The reply, or null while the server is out of reach. */
async function ask(address) {
  const reply = await fetch(address).catch(() => null);
  const answered = reply !== null && reply.status < 500;
  byId("trouble").hidden = answered;
  if (answered && (reply.redirected || !reply.ok)) location.reload(); // signed out or erased: the page says which
  return answered && reply.ok && !reply.redirected ? reply : null;
}

async function fetchPage(address) {
  const reply = await ask(address);
  return reply && new DOMParser().parseFromString(await reply.text(), "text/html");
}

/** Keeps what the reader had opened, scrolled and focused. */
function replaceParts(page) {
  const parts = all("[data-swap]");
  if (!parts.every((part) => page.getElementById(part.id))) return location.reload();
  const focused = document.activeElement;
  const { scrollLeft = 0, scrollTop = 0 } = document.querySelector(".lanes") ?? {};
  for (const open of all("[data-swap] details[id][open]")) {
    const fresh = page.getElementById(open.id);
    if (open.dataset.load) fresh?.replaceWith(open);
    else fresh?.setAttribute("open", "");
  }
  for (const part of parts) part.replaceWith(page.getElementById(part.id));
  document.querySelector(".lanes")?.scrollTo(scrollLeft, scrollTop);
  if (focused !== document.activeElement) {
    const twin = byId(focused.id) ?? all("main a").find((link) => link.href === focused.href);
    twin?.focus({ preventScroll: true });
  }
  const slider = byId("cutoff"), fresh = page.getElementById("cutoff");
  if (slider) {
    Object.assign(slider, { max: fresh.max, value: fresh.value }).dataset.stops = fresh.dataset.stops;
    describe(slider);
  }
}

// One request at a time: a slider that moves on while a page is under way asks only for its last place.
let wanted = null, busy = false;

async function show(address) {
  wanted = address;
  if (busy) return;
  busy = true;
  try {
    while (wanted) {
      const asked = wanted;
      wanted = null;
      const page = await fetchPage(asked);
      if (page && !wanted) {
        history.replaceState(null, "", asked);
        replaceParts(page);
      }
    }
  } finally {
    busy = false;
  }
}

function describe(slider) {
  slider.setAttribute("aria-valuetext", document.querySelector("#moment output").textContent);
}

function moveCutoff(slider) {
  const stops = JSON.parse(slider.dataset.stops), number = slider.valueAsNumber;
  const [position, time] = stops[number - 1] ?? [0];
  document.querySelector("#moment output").textContent = time ? `Step ${number} of ${stops.length} · ${time}` : "Before the first step";
  describe(slider);
  const address = new URL(location.pathname + location.search, location.origin);
  for (const name of ["asOf", "recordedBy", "position"]) address.searchParams.delete(name);
  if (number < stops.length) address.searchParams.set("position", position);
  show(address.href);
}

async function follow() {
  const poll = document.querySelector("[data-poll]")?.dataset.poll;
  try {
    if (document.hidden || busy) return;
    const stale = poll ? (await (await ask(poll))?.json())?.changed : document.querySelector("[data-refresh]");
    if (stale && !busy) await show(location.href);
  } finally {
    setTimeout(follow, POLL_MS);
  }
}

async function loadStep(row) {
  if (!row.open || !row.dataset.load || row.querySelector(".detail")) return;
  const detail = (await fetchPage(row.dataset.load))?.getElementById("detail");
  if (!detail) return;
  detail.removeAttribute("id");
  row.querySelector(".loaded").replaceChildren(detail);
}

function openTarget() {
  byId(location.hash.slice(1))?.closest("details")?.setAttribute("open", "");
}

async function copyLink(event) {
  const link = event.target.closest("[data-copy]");
  if (!link || !navigator.clipboard || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  await navigator.clipboard.writeText(link.href).then(
    () => (link.textContent = "Link copied"),
    () => location.assign(link.href),
  );
}

/** Keeps the address of a search short enough to share. */
function dropBlanks({ target, formData }) {
  if (target.method !== "get" || "keepBlanks" in target.dataset) return;
  for (const [name, value] of [...formData]) if (!value.trim()) formData.delete(name);
}

if (byId("cutoff")) describe(byId("cutoff"));
byId("cutoff")?.addEventListener("input", (event) => moveCutoff(event.target));
document.addEventListener("toggle", (event) => loadStep(event.target), true);
document.addEventListener("formdata", dropBlanks, true);
document.addEventListener("click", copyLink);
addEventListener("hashchange", openTarget);
openTarget();
setTimeout(follow, POLL_MS);
