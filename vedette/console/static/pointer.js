// What the pointer rests on, and keeping that in its place on the screen.
const main = document.querySelector("main"), notice = document.querySelector("#held");
let isAside = false, nudged;

// Until the pointer moves again it holds nothing: the hand is on the keys.
export function setAside() {
  isAside = true;
}

export function underPointer() {
  const hovered = isAside ? null : [...main.querySelectorAll(":hover")].at(-1);
  const control = hovered?.closest("button, a, summary, input, select");
  const around = hovered?.closest("ul, ol, tbody");
  const list = around?.querySelector("button, a") ? around : null;
  const buttons = hovered?.closest(".buttons");
  return { list, buttons, anchor: control ?? buttons ?? (list && (hovered.closest("li, tr") ?? list)) };
}

// Runs `change`, and then scrolls or pads the page so that `anchor` is where it was.
export function keepingInPlace(anchor, change) {
  const then = anchor?.getBoundingClientRect(), page = document.body.style;
  const drift = (axis) => anchor.getBoundingClientRect()[axis] - then[axis];
  main.style.marginTop = page.minHeight = "";
  if (nudged) nudged.style.translate = "";
  change();
  if (!anchor?.isConnected) return;
  if (Math.abs(drift("y")) >= 1) {
    page.minHeight = `${Math.ceil(scrollY + drift("y") + innerHeight)}px`;
    scrollBy(0, drift("y"));
    if (drift("y") <= -1) main.style.marginTop = `${-drift("y")}px`;
  }
  nudged = anchor.closest(".buttons") ?? anchor.closest("button");
  if (nudged && Math.abs(drift("x")) >= 1) nudged.style.translate = `${-drift("x")}px`;
}

// Says what is held back, at the upper edge of where it is held. The notice takes up no room.
export function tellHeld({ added, changed }, place) {
  notice.hidden = !(place && (added || changed));
  if (notice.hidden) return;
  const what = added ? `${added} new` : "Changes";
  const text = `${what} held back while you point here`, box = place.getBoundingClientRect();
  if (notice.textContent !== text) notice.textContent = text;
  notice.style.top = `${Math.max(box.top - notice.offsetHeight - 2, 4)}px`;
  notice.style.left = `${Math.max(box.right - notice.offsetWidth, 4)}px`;
}

// A finger leaves `:hover` behind where it was lifted.
for (const kind of ["pointermove", "pointerdown"]) {
  document.addEventListener(kind, ({ pointerType }) => (isAside = pointerType === "touch"));
}
