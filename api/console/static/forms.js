// Forms that ask for a page. What stands in their boxes must be what the page answers.

/** Keeps the address of a search short enough to share. */
function dropBlanks({ target, formData }) {
  if (target.method !== "get" || "keepBlanks" in target.dataset) return;
  for (const [name, value] of [...formData]) if (!value.trim()) formData.delete(name);
}

/** Says in a form's result whether the form has been edited since. */
function noteEdit(form, edited) {
  const result = document.getElementById(form?.dataset.answeredBy);
  if (result) result.querySelector("[data-if-edited]").hidden = !edited;
}

/** After Back, a browser puts what was typed last beside the older result. */
function resetForms() {
  for (const form of document.forms) {
    if (form.method !== "get") continue;
    form.reset();
    noteEdit(form, false);
  }
}

document.addEventListener("formdata", dropBlanks, true);
document.addEventListener("input", (event) => noteEdit(event.target.form, true));
addEventListener("pageshow", (event) => event.persisted && resetForms());
