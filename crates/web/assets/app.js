// Every page works without this. It adds updates, search as you type, and keys.

const RETRY_MS = 2000;
const TYPING_PAUSE_MS = 80;
/** The server scans at least once a minute. */
const STALE_MS = 150_000;
const STATE_OF_THE_READER = new Set(["open"]);

/** @param {string} id */
function element(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}`);
  return found;
}

/** @param {ParentNode} parent @param {string} selector */
const all = (parent, selector) => [...parent.querySelectorAll(selector)].filter((it) => it instanceof HTMLElement);

/** @param {Response} response */
const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

/**
 * Changes only what differs, so that focus, scrolling, selected text and whatever is unfolded stay.
 * @param {Element} old @param {Element} fresh
 */
function morph(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()]).difference(
    STATE_OF_THE_READER,
  )) {
    const value = fresh.getAttribute(name);
    if (value === null) old.removeAttribute(name);
    else if (value !== old.getAttribute(name)) old.setAttribute(name, value);
  }
  /** @param {Node} node */
  const kind = (node) => (node instanceof Element ? `${node.nodeName}#${node.id}` : node.nodeName);
  const spare = Map.groupBy([...old.childNodes], kind);
  const wanted = [...fresh.childNodes].map((child) => {
    const kept = spare.get(kind(child))?.shift();
    if (kept instanceof Element && child instanceof Element) morph(kept, child);
    else if (kept && kept.nodeValue !== child.nodeValue) kept.nodeValue = child.nodeValue;
    return kept ?? child;
  });
  for (const unwanted of [...spare.values()].flat()) unwanted.remove();
  wanted.forEach((child, place) => {
    if (old.childNodes[place] !== child) old.insertBefore(child, old.childNodes[place] ?? null);
  });
}

let scannedAt = Date.now() - Number(element("page").dataset.age);
let trouble = "";

function showAge() {
  const seconds = Math.round((Date.now() - scannedAt) / 1000);
  const [count, unit] = seconds < 60 ? [seconds, "s"] : seconds < 3600 ? [seconds / 60, "m"] : [seconds / 3600, "h"];
  const age = element("age");
  age.textContent = `${trouble || "Updated"} ${seconds < 5 ? "just now" : `${Math.floor(count)}${unit} ago`}`;
  age.classList.toggle("stale", trouble !== "" || seconds * 1000 > STALE_MS);
}

/** @param {AbortSignal} signal */
async function awaitChange(signal) {
  const changed = trouble ? null : await fetch(`/changes?stamp=${element("page").dataset.stamp}`, { signal });
  const response = changed?.ok === false ? changed : await fetch(location.href, { signal });
  const fresh = await parsed(response);
  const page = fresh.getElementById("page");
  if (!page) throw new Error("Refused", { cause: response.status });
  const root = document.documentElement;
  const followsTheEnd = document.getElementById("end") && scrollY > 0 && scrollY + innerHeight >= root.scrollHeight - 8;
  document.title = fresh.title;
  morph(element("page"), page);
  if (followsTheEnd) scrollTo(0, root.scrollHeight);
  scannedAt = Date.now() - Number(page.dataset.age);
}

/** @param {AbortSignal} signal */
async function follow(signal) {
  while (!signal.aborted) {
    try {
      await awaitChange(signal);
      trouble = "";
    } catch (error) {
      if (signal.aborted) return;
      trouble = error instanceof Error && error.cause === 401 ? "Open the new link; updated" : "Offline; updated";
    }
    showAge();
    if (trouble) await new Promise((resume) => setTimeout(resume, RETRY_MS));
  }
}

// A hidden page asks for nothing, and catches up when it is shown.
let following = new AbortController();
function followWhileVisible() {
  following.abort();
  following = new AbortController();
  if (!document.hidden) follow(following.signal);
}
document.addEventListener("visibilitychange", followWhileVisible);
followWhileVisible();
showAge();
setInterval(showAge, 5000);

const finder = /** @type {HTMLDialogElement} */ (element("finder"));
const query = /** @type {HTMLInputElement} */ (finder.querySelector("input"));
let searching = new AbortController();
let answered = Promise.resolve();

/** @param {AbortSignal} signal */
async function search(signal) {
  try {
    await new Promise((resume) => setTimeout(resume, TYPING_PAUSE_MS));
    const answer = await parsed(await fetch(`/search/hits?${new URLSearchParams({ q: query.value })}`, { signal }));
    element("found").replaceChildren(...(answer.getElementById("main") ?? answer.body).childNodes);
    aim(1);
  } catch {
    if (!signal.aborted) element("found").textContent = "pawtrail does not answer.";
  }
}

function searchAnew() {
  searching.abort();
  searching = new AbortController();
  answered = search(searching.signal);
}

/** Marks the hit that Enter opens. @param {number} steps */
function aim(steps) {
  const hits = all(finder, "[data-step]");
  const from = hits.findIndex((hit) => hit.classList.contains("aimed"));
  const to = hits.at((from + steps) % hits.length);
  for (const hit of hits) hit.classList.toggle("aimed", hit === to);
  to?.scrollIntoView({ block: "nearest" });
}

function openFinder() {
  finder.showModal();
  query.select();
  searchAnew();
}

query.addEventListener("input", searchAnew);
finder.addEventListener("submit", async (event) => {
  event.preventDefault();
  await answered;
  all(finder, ".aimed")[0]?.click();
});

document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  for (const menu of all(document, ".menu[open]")) menu.toggleAttribute("open", menu.contains(target));
  if (target === finder || target.closest("#found a")) finder.close();
  if (target.closest("#find")) {
    event.preventDefault();
    openFinder();
  }
  if (target.closest("#theme")) {
    const { dataset } = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const other = (dataset.theme === "system" ? system : dataset.theme) === "dark" ? "light" : "dark";
    dataset.theme = other === system ? "system" : other;
    localStorage.setItem("theme", dataset.theme);
  }
});

/** @param {HTMLElement[]} items @param {number} steps */
function moveFocus(items, steps) {
  const focused = items.indexOf(/** @type {HTMLElement} */ (document.activeElement));
  const from = focused < 0 ? items.findIndex((item) => item.hasAttribute("aria-current")) : focused;
  items[Math.max(0, Math.min(items.length - 1, from + steps))]?.focus();
}

/** Returns whether the key meant anything. @param {KeyboardEvent} event */
function obey({ key, ctrlKey, metaKey, altKey, target }) {
  const [menu] = all(document, ".menu[open]");
  const grid = /** @type {Element} */ (target).closest("[data-arrows]");
  const column = Number(grid?.getAttribute("data-arrows") || 1);
  const arrow = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -column, ArrowRight: column }[key];
  const tab = /^\d$/.test(key) ? all(document, ".top nav a")[Number(key) - 1] : undefined;
  if (key === "k" && (ctrlKey || metaKey)) openFinder();
  else if (ctrlKey || metaKey || altKey) return false;
  else if (finder.open && key === "Escape") finder.close();
  else if (finder.open && (key === "ArrowUp" || key === "ArrowDown")) aim(key === "ArrowUp" ? -1 : 1);
  else if (menu && key === "Escape") all(menu, "summary")[0]?.click();
  else if (finder.open || target instanceof HTMLInputElement) return false;
  else if (key === "/") openFinder();
  else if (key === "j" || key === "k") moveFocus(all(element("main"), "[data-step]"), key === "j" ? 1 : -1);
  else if (grid && arrow) moveFocus(all(grid, "a"), arrow);
  else if (tab) tab.click();
  else return false;
  return true;
}
document.addEventListener("keydown", (event) => obey(event) && event.preventDefault());

// Opening another session loads a page, and the list beside it should not jump.
const list = document.getElementById("list");
const [openRow] = list ? all(list, ".row[aria-current]") : [];
if (list && openRow) {
  list.scrollTop = Number(sessionStorage.getItem("list"));
  const below = openRow.offsetTop - list.scrollTop;
  if (below < 0 || below > list.clientHeight) list.scrollTop = openRow.offsetTop - list.clientHeight / 3;
  list.addEventListener("scrollend", () => sessionStorage.setItem("list", String(list.scrollTop)));
}
