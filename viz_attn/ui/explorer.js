// Streamlit's side of the explorer. It follows the scripts of charts/canvas in one module.
// A run of the page says which maps and which view to show. The weights come over the direct line.

const SETTLE_MS = 150; // a change of view is reported after its picture
const IDLE_MS = 400;

class Host {
  turn = 0; // only the latest request is drawn
  reported = 0; // the event of the reader's last move
  typed = undefined; // the text in the picture, while the page has yet to run on it

  constructor(root) {
    this.root = root;
    this.explorer = new Explorer(root, (view) => this.report(view));
  }

  /** The page's view stands, unless it has not heard of the reader's last move. */
  follow(data) {
    const { explorer } = this;
    const moved = JSON.stringify(data.view) !== JSON.stringify(this.view);
    this.page = data;
    if (data.heard >= this.reported) this.view = data.view;
    if (this.typed !== undefined && outrun(data)) return;
    this.typed = undefined;
    this.root.classList.remove("typing");
    if (data.id !== explorer.data?.id) return this.load();
    this.turn += 1;
    if (moved) explorer.turnTo(this.view);
    this.complete();
  }

  report(view) {
    this.view = view;
    this.reported = live.note(this.page.key, view);
    clearTimeout(this.settling);
    this.settling = setTimeout(() => live.sendInTurn(), SETTLE_MS);
    this.complete();
  }

  async fetch(question) {
    // Its own line, as it may be mounted before the post.
    const response = await ask(this.page.key, { view: this.view, target: live.target, ...question }, this.page.line);
    return response && new Uint8Array(await response.arrayBuffer());
  }

  async load(everything = false) {
    const turn = ++this.turn;
    const payload = await this.fetch({ text: this.typed, everything });
    if (turn !== this.turn) return;
    if (payload) this.draw(payload);
    else this.explorer.find("figcaption").textContent = "The weights didn't arrive. Reload the page.";
  }

  async preview(text) {
    clearTimeout(this.idle);
    const payload = this.root.isConnected && (await this.fetch({ text }));
    return payload && (() => ((this.typed = text), this.root.classList.add("typing"), this.draw(payload)));
  }

  draw(payload) {
    this.turn += 1;
    this.explorer.show(payload, this.view);
    if (this.typed !== undefined) live.wrote?.(this.explorer.data.output);
    this.complete();
  }

  /** Get the chosen head now, or all the others once the reader is idle. */
  complete() {
    const { head, data } = this.explorer;
    clearTimeout(this.idle);
    if (head && !head.exact) this.load();
    else if (data.more && data.only !== null) this.idle = setTimeout(() => this.load(true), IDLE_MS);
  }
}

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".explorer");
  const host = (root.host ??= new Host(root));
  host.follow(data);
  if (data.follows) live.preview = (text) => host.preview(text);
}
