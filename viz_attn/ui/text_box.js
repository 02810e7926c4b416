const PAUSE_MS = 300;
const HEAVY_MS = 30; // for a picture: then the page's slower work would hold up the next key
const SLOWEST_KEY_MS = 900;
let pause, previewing, typedAt = -Infinity, gap = 0, took = 0;

/** The gaps between a slow typist's keys are no pauses. */
function patience() {
  return Math.max(PAUSE_MS, took > HEAVY_MS && gap < SLOWEST_KEY_MS ? 1.3 * gap : 0);
}

/** The picture follows at once, a request at a time. The rest of the page waits for a pause. */
async function follow() {
  clearTimeout(pause);
  if (previewing) return;
  previewing = true;
  try {
    while (Math.max(live.previewed, live.sent) < live.edit) {
      const { text, edit } = live, asked = performance.now();
      const draw = await live.preview?.(text);
      took = performance.now() - asked;
      if (!draw) return live.sendInTurn();
      if (edit <= live.sent) continue; // the page has it now, and may know of a later choice
      draw();
      live.previewed = edit;
      document.body.classList.add("va-typing");
    }
    pause = setTimeout(() => live.sendInTurn(), patience());
  } finally {
    previewing = false;
  }
}

/** The box for a pair's second text stands beside the first, for a model that takes one. */
function secondBox(first, wanted) {
  let node = first.parentElement.nextElementSibling;
  if (!wanted) return node?.remove();
  if (!node) {
    first.parentElement.after((node = first.parentElement.cloneNode(true)));
    Object.assign(node.firstChild, { htmlFor: "second", textContent: "Paired text" });
    Object.assign(node.lastChild, { id: "second", placeholder: "If the model compares two" });
  }
  return node.lastChild;
}

function attach(box, name, hold) {
  box.oninput = ({ timeStamp }) => {
    [gap, typedAt] = [timeStamp - typedAt, timeStamp];
    hold(box.value.toWellFormed());
    live.edit = live.note(name, live[name]);
    follow();
  };
  box.onblur = () => live.send();
  box.onkeydown = (event) => event.stopPropagation(); // or Streamlit takes "r" as its shortcut
  if (box.value !== live[name]) box.value = live[name];
}

export default function ({ data, parentElement }) {
  const box = parentElement.querySelector("textarea"), second = secondBox(box, data.second !== null);
  if (data.heard >= live.edit) live.hold(data.text, data.own, data.aside); // unless it has not heard the last
  if (data.heard >= live.edit || !second || live.second === null) live.second = data.second;
  live.follow = follow; // for an encoder-decoder's output box
  attach(box, "text", (text) => live.hold(text, true));
  if (second) attach(second, "second", (text) => (live.second = text));
}
