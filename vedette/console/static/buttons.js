// When a command's button may be pressed. `disabled` would take its focus, so it is `aria-disabled`.
const SETTLE_MS = 600; // longer than a hand needs to notice that its target has gone
const settling = new WeakMap();

function mark(button) {
  if (objection(button, true)) button.setAttribute("aria-disabled", "true");
  else button.removeAttribute("aria-disabled");
}

// Why it may not be pressed now, or nothing.
export function objection(button, byPointer) {
  if ("sending" in button.dataset) return "This command is on its way.";
  if (button.closest("[data-stale]")) return "This is out of date, so nothing was sent.";
  if (byPointer && settling.has(button)) return "The page had just moved, so nothing was sent.";
}

export function setSending(button, isSending) {
  button.toggleAttribute("data-sending", isSending);
  mark(button);
}

export function settle(button) {
  clearTimeout(settling.get(button));
  settling.set(button, setTimeout(() => {
    settling.delete(button);
    mark(button);
  }, SETTLE_MS));
  mark(button);
}

// Runs `change`. A button that it moves or adds takes no click for a moment.
export function watchingButtons(change) {
  const all = () => [...document.querySelectorAll("main button[data-send]")];
  const places = new Map(all().map((button) => [button, button.getBoundingClientRect()]));
  change();
  const moved = all().filter((button) => {
    const then = places.get(button), now = button.getBoundingClientRect();
    return !then || Math.hypot(now.x - then.x, now.y - then.y) > 2;
  });
  moved.forEach(settle);
  all().forEach(mark);
}
