// Shows the diagram that Python drew, and lights the path of the word that is pointed at: there,
// or in the coloured text. The arrow keys move between its rows, so that it is one tab stop.
export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".inside");
  const light = (row) => {
    for (const node of row ? root.querySelectorAll("[data-row]") : []) {
      node.classList.toggle("lit", node.dataset.row === row.dataset.row);
      if (node.role === "button") node.tabIndex = node === row ? 0 : -1;
    }
  };
  const rows = () => [...root.querySelectorAll(".row[data-row]")];
  if (root.html !== data.html) {
    const opening = root.classList.toggle("opening", !root.html);
    root.innerHTML = root.html = data.html;
    const asked = opening && document.activeElement.closest("[class*=st-key-more-]"); // not by a link
    if (asked) root.scrollIntoView({ block: "nearest", behavior: "smooth" });
    light(root.querySelector(`.row[data-row="${root.firstChild.dataset.first}"]`));
  }

  const listening = new AbortController();
  const point = (event) => {
    const [target] = event.composedPath(), span = target.closest?.(".va-root [data-span]")?.dataset.span;
    const pieces = rows().filter((row) => row.contains(target) || row.dataset.word === span);
    light(pieces.sort((a, b) => b.dataset.weight - a.dataset.weight)[0]);
  };
  // Not "pointerover", which a scroll also causes. Focus that moves within the root stays in there.
  for (const name of ["pointermove", "pointerdown", "focusin"]) {
    for (const node of [root, document]) node.addEventListener(name, point, { signal: listening.signal });
  }
  root.onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    rows()[rows().indexOf(event.target) + step]?.focus();
    event.preventDefault();
  };
  return () => listening.abort();
}
