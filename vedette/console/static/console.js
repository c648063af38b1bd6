// Commands, keyboard triage and live updates. All markup comes from the server.
const POLL_MS = 1500;
const one = (selector, within = document) => within.querySelector(selector);
const rows = () => [...document.querySelectorAll("[data-row]")];
let seen, toastTimer, sending = 0, stirred = 0;

function toast(text, failed, undo) {
  const box = one("#toast");
  box.textContent = text;
  box.className = failed ? "failed" : "";
  box.hidden = false;
  if (undo) {
    const button = Object.assign(document.createElement("button"), { textContent: "Retract" });
    Object.assign(button.dataset, undo);
    box.append(button);
  }
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), failed ? 20000 : 8000);
}

function choose(row, scroll = true) {
  one(".chosen")?.classList.remove("chosen");
  row?.classList.add("chosen");
  if (row) one("a", row).focus({ preventScroll: !scroll });
}

async function refresh() {
  const response = await fetch(location.href);
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (isBusy()) return false;
  const chosen = one(".chosen"), place = rows().indexOf(chosen);
  const scrolled = [...document.querySelectorAll(".wide")].map((box) => box.scrollLeft);
  one("main").replaceWith(one("main", page));
  document.title = page.title;
  document.querySelectorAll(".wide").forEach((box, at) => (box.scrollLeft = scrolled[at] ?? 0));
  if (chosen) {
    const same = rows().find((row) => row.dataset.row === chosen.dataset.row);
    choose(same ?? rows()[place] ?? rows().at(-1), false);
  }
  return true;
}

// Nothing may move under a hand that is typing, selecting or about to click.
function isBusy() {
  const typing = document.activeElement.matches("input, select") || one("main details[open]");
  return sending || typing || !getSelection().isCollapsed || Date.now() - stirred < 700;
}

async function poll() {
  try {
    if (!document.hidden) {
      const response = await fetch("/api/changes");
      if (!response.ok) throw new Error(response.statusText);
      const { sites, fleet } = await response.json();
      // The fleet's page tells ages, so it also changes while nothing happens.
      const follows = { sites, fleet: `${fleet} ${Math.floor(Date.now() / 10000)}` };
      const now = one(".ruling") ? `${sites} ${fleet}` : follows[document.body.dataset.follows];
      if (now !== seen && !isBusy() && (await refresh())) seen = now;
      one("#offline").hidden = true;
    }
  } catch {
    one("#offline").hidden = false;
  }
  setTimeout(poll, POLL_MS);
}

async function send(button, path, method, body) {
  button.disabled = true;
  sending++;
  let done = false;
  try {
    const headers = { "Content-Type": "application/json", "X-CSRF-Token": one("main").dataset.csrf };
    const response = await fetch(path, { method, headers, body: JSON.stringify(body) });
    const answer = await response.json();
    done = response.ok;
    if (done && button.dataset.then) return location.assign(button.dataset.then);
    const undo = done && body.verdict && body.verdict !== "retract"
      && { send: path, body: JSON.stringify({ ...body, verdict: "retract" }) };
    toast(answer.detail, !done, undo);
  } catch {
    toast("The console did not answer. Look at the history before you try again.", true);
  } finally {
    sending--;
    button.disabled = false;
  }
  if (done) {
    button.closest("details")?.removeAttribute("open");
    button.blur();
    stirred = 0;
    setTimeout(() => refresh().catch(() => {}), 400);
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const { send: path, method = "POST", body = "{}", confirm: question, opens } = button?.dataset ?? {};
  if (opens) one(`#${opens}`).showModal();
  if (path && (!question || confirm(question))) send(button, path, method, JSON.parse(body));
});

document.addEventListener("submit", (event) => {
  const path = event.target.dataset.send;
  if (!path) return;
  event.preventDefault();
  const { site, ...body } = Object.fromEntries(new FormData(event.target));
  document.activeElement.blur();
  send(one("button", event.target), path.replace("{site}", site), "POST", body);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches(".filters select")) target.form.submit();
});

document.addEventListener("pointermove", ({ target }) => {
  if (target.closest?.("main .buttons")) stirred = Date.now();
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") event.target.blur();
    else if (event.key === "Enter" && event.target.type === "search") event.target.form.submit();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || one("dialog[open]")) return;
  const all = rows(), place = all.indexOf(one(".chosen"));
  const press = () => {
    const subject = one(".chosen") ?? one("[data-subject]");
    if (subject && !event.repeat) one(`[data-key="${event.key}"]`, subject)?.click();
  };
  const action = {
    j: () => choose(all[Math.min(place + 1, all.length - 1)]),
    k: () => choose(all[Math.max(place - 1, 0)]),
    "/": () => one("[type=search]")?.focus(),
    "?": () => one("#keys").showModal(),
    q: () => location.assign("/"),
    t: press,
    f: press,
    a: press,
  }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
});

setTimeout(poll, POLL_MS);
