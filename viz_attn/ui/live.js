// What the text box and the pictures share. It outlives them, as the visitor goes from page to page.
const live = (window.vizAttnLive ??= new (class {
  line = null; // the secret that live.py knows this visitor by
  outbox = []; // events that no run has heard yet, each [number, name, value]
  count = 0; // of events so far. The next three are numbers of events:
  sent = 0; // the last that was sent
  edit = 0; // the last change to the text
  previewed = 0; // the last edit that the picture drew without the page
  text = "";
  second = null; // of a pair, while the page has a box for it
  own = false; // whether that is the visitor's, or the page's example
  aside = null; // the visitor's own text, while the tour shows its texts
  preview = null; // the picture's: takes a text, and gives a function that draws it, or nothing

  /** A reload is the same visit, and gets its text back. A link that is opened is a new one. */
  constructor() {
    // Streamlit's own history entries name no visit, and a link that changes page has made one by now.
    const returned = history.state && performance.getEntriesByType("navigation")[0]?.type !== "navigate";
    this.visit = history.state?.visit ?? (returned ? this.stored("visit") : null) ?? String(Math.random());
    this.stored("visit", this.visit);
    history.replaceState({ visit: this.visit }, "");
    const text = this.stored(this.visit);
    this.aside = this.stored(`${this.visit} aside`);
    if (text !== null || this.aside !== null) Object.assign(this, { text: text ?? "", own: text !== null, edit: Infinity });
  }

  stored(name, value) {
    try {
      if (value === null) sessionStorage.removeItem(`viz-attn ${name}`);
      else if (value !== undefined) sessionStorage.setItem(`viz-attn ${name}`, value);
      return sessionStorage.getItem(`viz-attn ${name}`);
    } catch {
      return null; // a frame on another site may have no storage
    }
  }

  hold(text, own, aside = this.aside) {
    Object.assign(this, { text, own, aside });
    this.stored(`${this.visit} aside`, aside);
    this.stored(this.visit, own ? text : null);
  }

  /** As `tell`, for a whole new state. It takes the place of the last, and waits to be sent. */
  note(name, value) {
    if (this.outbox.at(-1)?.[1] === name) this.outbox.pop();
    this.outbox.push([++this.count, name, value]);
    return this.count;
  }

  /** Call the function that Python has set with `live.on`. Returns the number of this event. */
  tell(name, value) {
    this.outbox.push([++this.count, name, value]);
    this.send();
    return this.count;
  }

  /** Tell what `read` finds where a press begins, as a redraw may replace that before it ends. */
  onPress(root, name, read) {
    const tell = (value) => (value ?? null) !== null && this.tell(name, value);
    root.onpointerdown = (down) => void (root.press = down.button === 0 && { down, value: read(down) });
    root.onpointerup = ({ x, y }) => {
      const { down, value } = root.press || {};
      root.press = null;
      if (down && Math.hypot(x - down.x, y - down.y) < 10) tell(value);
    };
    root.onclick = (click) => void (click.detail === 0 && tell(read(click))); // by the keyboard
  }

  send() {
    if (this.sent === this.count || !this.post) return;
    this.sent = this.count;
    this.wait();
    this.post(this.outbox);
  }

  /** Send, but let the page finish its picture first. */
  sendInTurn() {
    this.due = Boolean(this.waiting);
    if (!this.due) this.send();
  }

  leave() {
    this.send();
    this.wait();
  }

  wait() {
    clearTimeout(this.waiting);
    this.due = false;
    this.waiting = setTimeout(() => this.endWait(), 3000);
  }

  endWait() {
    this.waiting = clearTimeout(this.waiting);
    if (this.due) this.sendInTurn();
  }

  answered(heard) {
    if (heard >= this.edit) document.body.classList.remove("va-typing");
    if (heard >= this.sent) this.endWait();
  }
})());

/** The answer of the function that Python has set to listen for this picture, if there is one. */
async function ask(picture, question, line = live.line) {
  const body = JSON.stringify({ picture, second: live.second ?? "", edit: live.edit, ...question });
  const request = { method: "POST", headers: { "x-line": line }, body };
  const response = await fetch("live", request).catch(() => null);
  return response?.status === 200 ? response : null;
}

/** Whether the page ran on an older text than the picture already shows. */
function outrun({ heard }) {
  return heard < live.previewed;
}
