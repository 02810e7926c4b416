// Shows a heatmap that Python drew, and reports which word is clicked. The arrow keys move between
// words, so that a long text is one tab stop.
function draw(root, { html }) {
  if (root.html === html) return;
  const focused = root.contains(document.activeElement) && document.activeElement.dataset.span;
  const scrolled = root.firstChild?.scrollTop ?? 0;
  root.innerHTML = root.html = html;
  root.firstChild.scrollTop = scrolled;

  const words = [...root.querySelectorAll("[data-span]")];
  for (const word of words) {
    word.role = "button";
    word.ariaPressed = word.tagName === "S";
    word.tabIndex = word === words[0] ? 0 : -1;
    if (word.dataset.span === focused) word.focus({ preventScroll: true });
  }

  root.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) words[words.indexOf(event.target) + step]?.focus();
    else if (event.key === "Enter" || event.key === " ") event.target.click();
    else return;
    event.preventDefault();
  };
}

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".va-root");
  if (!outrun(data) || !root.pictures) root.pictures = data;
  draw(root, root.pictures);
  live.onPress(root, "word", ({ target }) => JSON.parse(target.dataset.span ?? null));
  live.preview = async (text) => {
    const pictures = root.isConnected && (await (await ask("heatmap", { text }))?.json());
    if (!pictures) return null;
    return () => {
      draw(root, (root.pictures = pictures));
      live.prediction = pictures.prediction;
      live.showPrediction?.(live.prediction);
    };
  };
}
