// The keyboard's place in the page.
export const rows = () => [...document.querySelectorAll("[data-row]")];
export const focusedRow = () => document.activeElement.closest("[data-row]");

export function focusOn(element, preventScroll = false) {
  const target = element?.matches("[data-row]") ? element.querySelector("a") : element;
  if (!target) return;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll });
}

// Runs `change`. If that removes what had the focus, the focus goes to the item around it or to the
// next row, and never to another command.
export function keepingFocus(change) {
  const focused = document.activeElement, row = focusedRow(), listed = rows(), around = [];
  for (let up = focused.closest("main [id]"); up; up = up.parentNode.closest("main [id]")) {
    around.push(up.id);
  }
  change();
  if (focused.isConnected) return;
  const place = listed.indexOf(row);
  const nearest = row
    ? [...listed.slice(place), ...listed.slice(0, place).reverse()]
    : around.map((id) => document.getElementById(id));
  focusOn(nearest.find((each) => each?.isConnected && !each.matches("button")), true);
}
