// Shows the receipt of a chosen specific beside its text. Without this, a specific is a link to its receipt's page.
import { fetchPage } from "./server.js";

let chosen = null;

const slotFor = (element) => element.closest(".with-receipts").querySelector(".slot");

/** Rings each specific whose receipt is open. */
function ringSpecifics() {
  for (const link of document.querySelectorAll(".with-receipts a.specific")) {
    const open = slotFor(link).firstElementChild?.dataset.of;
    link.setAttribute("aria-expanded", open !== undefined && new URL(open, location).pathname === link.pathname);
  }
}

async function open(link) {
  chosen = link;
  const receipt = (await fetchPage(link.href))?.querySelector(".receipt");
  if (!receipt || chosen !== link) return;
  const slot = slotFor(link);
  for (const other of document.querySelectorAll(".slot.chosen")) if (other !== slot) empty(other);
  slot.replaceChildren(receipt);
  slot.classList.add("chosen");
  slot.toggleAttribute("data-keep", true);
  if (getComputedStyle(slot).position !== "fixed") receipt.scrollIntoView({ block: "nearest" });
  else if (covers(slot, link)) link.scrollIntoView({ block: "start" });
  ringSpecifics();
}

function covers(slot, link) {
  const corner = slot.getBoundingClientRect();
  const { right, bottom } = link.getBoundingClientRect();
  return right > corner.left && bottom > corner.top;
}

function empty(slot) {
  slot.replaceChildren();
  slot.classList.remove("chosen");
}

function close(slot) {
  if (!slot) return;
  empty(slot);
  ringSpecifics();
  chosen?.focus({ preventScroll: true });
}

function onClick(event) {
  const link = event.target.closest(".with-receipts a.specific");
  if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    open(link);
  } else if (event.target.closest(".receipt .close")) {
    close(event.target.closest(".slot"));
  }
}

document.addEventListener("click", onClick);
document.addEventListener("keydown", (event) => event.key === "Escape" && close(document.querySelector(".slot.chosen")));
document.addEventListener("shown", ringSpecifics);
ringSpecifics();
