const PAUSE_MS = 300;
let pause, previewing;

/** The picture follows at once, a request at a time. The rest of the page waits for a pause. */
async function follow() {
  clearTimeout(pause);
  if (previewing) return;
  previewing = true;
  try {
    while (Math.max(live.previewed, live.sent) < live.edit) {
      const { text, edit } = live;
      const draw = await live.preview?.(text);
      if (!draw) return live.sendInTurn();
      if (edit <= live.sent) continue; // the page has it now, and may know of a later choice
      draw();
      live.previewed = edit;
      document.body.classList.add("va-typing");
    }
    pause = setTimeout(() => live.sendInTurn(), PAUSE_MS);
  } finally {
    previewing = false;
  }
}

export default function ({ data, parentElement }) {
  const box = parentElement.querySelector("textarea");
  box.oninput = () => {
    live.hold(box.value.toWellFormed(), true);
    live.edit = live.note("text", live.text);
    follow();
  };
  box.onblur = () => live.send();
  box.onkeydown = (event) => event.stopPropagation(); // or Streamlit takes "r" as its shortcut
  if (data.heard >= live.edit) live.hold(data.text, data.own); // unless it has not heard the last
  if (box.value !== live.text) box.value = live.text;
}
