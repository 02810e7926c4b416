// Shows HTML that Python drew, and reports the value of the button that is pressed.
export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".va-picks");
  live.onPress(root, data.event, ({ target }) => JSON.parse(target.closest("[data-pick]")?.dataset.pick ?? null));
  if (root.html === data.html) return;
  const focused = root.contains(document.activeElement) && document.activeElement.dataset.pick;
  root.innerHTML = root.html = data.html;
  for (const button of root.querySelectorAll("[data-pick]")) {
    if (button.dataset.pick === focused) button.focus({ preventScroll: true });
  }
}
