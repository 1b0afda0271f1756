// Links that copy themselves, and the way back to the list of runs under its filters.
const LAST_LIST = "last-list";

async function copyLink(event) {
  const link = event.target.closest("[data-copy]");
  if (!link || !navigator.clipboard || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  await navigator.clipboard.writeText(link.href).then(
    () => (link.textContent = "Link copied"),
    () => location.assign(link.href),
  );
}

function leadToLastList() {
  if (document.querySelector("[data-list]")) sessionStorage.setItem(LAST_LIST, location.search);
  for (const link of document.querySelectorAll("[data-last-list]")) link.search = sessionStorage.getItem(LAST_LIST) ?? "";
}

document.addEventListener("click", copyLink);
document.addEventListener("shown", leadToLastList);
addEventListener("pageshow", leadToLastList);
