// Asks the server for pages, and says so when it does not answer.
const PATIENCE_MS = 15000;

export const isOffline = () => document.body.classList.contains("offline");

function setOffline(offline) {
  document.body.classList.toggle("offline", offline);
  document.getElementById("trouble").hidden = !offline;
}

/** Gives the text at an address, or null if the server is out of reach or no longer shows it. */
export async function fetchText(address) {
  let reply, text;
  try {
    reply = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
    text = await reply.text();
  } catch {
    setOffline(true);
    return null;
  }
  setOffline(reply.status >= 500);
  if (isOffline()) return null;
  // A 400 is a page with a slip in one of its fields. After any other refusal, a reload says what happened.
  if (reply.redirected || reply.status > 400) {
    location.reload();
    return null;
  }
  return text;
}

export async function fetchPage(address) {
  const text = await fetchText(address);
  return text === null ? null : new DOMParser().parseFromString(text, "text/html");
}
