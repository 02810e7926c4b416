const PAUSE_MS = 300;
const PATIENCE_MS = 3000; // an answer is lost if the connection drops

class Box {
  sent = 0; // the last edit that the page was sent
  waiting = false; // for the page to answer
  previewing = false;

  constructor(node) {
    this.node = node;
    node.oninput = () => this.edit();
    node.onblur = ({ relatedTarget }) => relatedTarget?.href || this.send();
    node.onkeydown = (event) => event.stopPropagation(); // or Streamlit takes "r" as its shortcut
  }

  /** The server's text stands, unless it has not heard of the last edit. */
  show({ text, line, replacements, edit }) {
    if (line !== live.line) live.previewed = 0;
    else if (replacements !== live.replacements) Object.assign(live, { settled: live.edits, previewed: 0 });
    Object.assign(live, { line, replacements });
    const heard = Math.max(edit, live.settled);
    this.sent = Math.max(this.sent, heard);
    if (heard >= live.edits) live.text = text;
    if (this.node.value !== live.text) this.node.value = live.text;
    if (!this.shown) this.send();
    this.shown = true;
  }

  /** The picture follows at once, a request at a time. The rest of the page waits for a pause. */
  async edit() {
    live.text = this.node.value.toWellFormed();
    live.edits += 1;
    clearTimeout(this.pause);
    if (this.previewing) return;
    this.previewing = true;
    try {
      while (live.previewed < live.edits) {
        const { text, edits } = live;
        const draw = await live.preview?.(text);
        if (!draw || edits <= live.settled) return this.send();
        draw();
        live.previewed = edits;
        document.body.classList.add("va-typing");
      }
      this.pause = setTimeout(() => this.send(), PAUSE_MS);
    } finally {
      this.previewing = false;
    }
  }

  send() {
    this.due = this.sent < live.edits;
    if (!this.due || this.waiting || !this.node.isConnected) return;
    Object.assign(this, { sent: live.edits, due: false });
    this.wait();
    this.tell("edit", { text: live.text, number: this.sent });
  }

  wait() {
    this.waiting = true;
    clearTimeout(this.patience);
    this.patience = setTimeout(() => this.answered(Infinity), PATIENCE_MS);
  }

  answered(edit) {
    if (Math.max(edit, live.settled) < this.sent) return;
    if (this.sent >= live.edits) document.body.classList.remove("va-typing");
    this.waiting = false;
    if (this.due) this.send();
  }
}

export default function ({ data, parentElement, setStateValue }) {
  const node = parentElement.querySelector("textarea");
  // An edit sent now would call off the change of page. The next page's box sends it.
  if (!live.box) addEventListener("click", ({ target }) => target.closest("a") && live.box.wait(), true);
  live.box = node.box ??= new Box(node);
  live.box.tell = setStateValue;
  live.box.show(data);
}
