// Keeps a review in this tab until it is recorded, so that it outlasts a reload or the end of a sign-in.
const PREFIX = "review ";

const form = document.querySelector("form[data-draft]");
const key = PREFIX + form?.dataset.draft;
const draftKeys = () => Object.keys(sessionStorage).filter((name) => name.startsWith(PREFIX));

function keep() {
  const { decision, note } = form.elements;
  if (note.value) sessionStorage.setItem(key, JSON.stringify({ decision: decision.value, note: note.value }));
  else sessionStorage.removeItem(key);
}

function restore() {
  if (location.hash === "#recorded") {
    sessionStorage.removeItem(key);
    history.replaceState(null, "", "#reviews"); // so that a later visit to this address drops no newer draft
  }
  const draft = JSON.parse(sessionStorage.getItem(key));
  form.reset();
  form.querySelector("[data-if-draft]").hidden = !draft;
  if (!draft) return;
  form.elements.decision.value = draft.decision;
  form.elements.note.value = draft.note;
}

if (form) {
  form.addEventListener("input", keep);
  addEventListener("pageshow", (event) => event.persisted && restore());
  restore();
} else {
  document.querySelector("[data-if-draft]")?.toggleAttribute("hidden", draftKeys().length === 0);
}

// Whoever signs in next must not find another's words.
document.querySelector("form.who")?.addEventListener("submit", () => draftKeys().forEach((name) => sessionStorage.removeItem(name)));
