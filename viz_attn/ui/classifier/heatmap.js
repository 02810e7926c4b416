// Shows a heatmap that Python drew, and reports which word is clicked. The arrow keys move between
// words, so that a long text is one tab stop.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".va-root");
  if (root.html === data.html) return;
  const focused = root.contains(document.activeElement) && document.activeElement.dataset.span;
  const scrolled = root.firstChild?.scrollTop ?? 0;
  root.innerHTML = root.html = data.html;
  root.firstChild.scrollTop = scrolled;

  const words = [...root.querySelectorAll("[data-span]")];
  for (const word of words) {
    word.role = "button";
    word.ariaPressed = word.tagName === "S";
    word.tabIndex = word === words[0] ? 0 : -1;
    if (word.dataset.span === focused) word.focus({ preventScroll: true });
  }

  root.onclick = ({ target }) => {
    if (target.dataset.span) setTriggerValue("word", JSON.parse(target.dataset.span));
  };
  root.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) words[words.indexOf(event.target) + step]?.focus();
    else if (event.key === "Enter" || event.key === " ") event.target.click();
    else return;
    event.preventDefault();
  };
}
