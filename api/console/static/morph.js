// Brings a part of the page up to date in place. What did not change stays the same node, so it keeps its
// scroll, its focus and the reader's selection.

/** The reader sets these, so the server's word on them counts only when an element first comes. */
const READERS_OWN = ["open", "aria-expanded"];

/** Makes `shown` like `fresh`, from which it takes nodes. An element with `data-keep` is left as it is. */
export function morph(shown, fresh) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
  } else if (!shown.hasAttribute("data-keep")) {
    copyAttributes(shown, fresh);
    morphChildren(shown, fresh);
  }
}

function copyAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (READERS_OWN.includes(name) || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
}

function morphChildren(shown, fresh) {
  const wanted = [...fresh.childNodes];
  const twins = findTwins([...shown.childNodes], wanted);
  const kept = new Set(twins);
  for (const child of [...shown.childNodes]) if (!kept.has(child)) child.remove();
  let next = shown.firstChild;
  wanted.forEach((child, index) => {
    const twin = twins[index];
    if (!twin) return shown.insertBefore(child, next);
    morph(twin, child);
    next = twin.nextSibling;
  });
}

/** For each wanted node, the next shown one of its kind, if any. Twins keep their order, since a move resets a node. */
function findTwins(shown, wanted) {
  const kinds = shown.map(kindOf);
  let from = 0;
  return wanted.map((child) => {
    const kind = kindOf(child);
    // White space is everywhere, so a search for it would skip elements that are still wanted.
    const place = kind === "space" ? (kinds[from] === kind ? from : -1) : kinds.indexOf(kind, from);
    if (place < 0) return null;
    from = place + 1;
    return shown[place];
  });
}

function kindOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeValue.trim() ? node.nodeName : "space";
  return node.id ? `#${node.id}` : `${node.nodeName}.${node.classList[0] ?? ""}`;
}
