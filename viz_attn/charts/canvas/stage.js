// The enlarged head, and how it is pointed at, pinned, zoomed and dragged.

const FEWEST = 8; // tokens across, fully zoomed in

class Stage {
  constructor(node, explorer) {
    Object.assign(this, { node, explorer, canvas: node.querySelector("canvas") });
    node.onpointerdown = (event) => {
      this.press = { x: event.clientX, y: event.clientY, area: this.area, dragged: false };
      node.setPointerCapture(event.pointerId);
    };
    node.onpointermove = (event) => this.drag(event) || explorer.point(this.picture.at(event), event);
    node.onpointerup = (event) => {
      const target = this.press?.dragged === false && this.picture.at(event);
      if (target) explorer.togglePin(target);
      this.press = null;
    };
    node.onpointercancel = () => (this.press = null);
    node.onpointerleave = () => explorer.point(null);
    node.ondblclick = (event) => this.zoom(0.25, this.picture.at(event));
    node.onkeydown = (event) => this.key(event);
    const wheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the page
      event.preventDefault();
      this.zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), this.picture.at(event));
    };
    node.addEventListener("wheel", wheel, { passive: false });
  }

  /** The part of the map that a zoom of (first query, first key, tokens across) shows. */
  frame([query = 0, key = 0, span = Infinity]) {
    const [queries, keys] = this.explorer.data.shape.slice(2);
    const longest = Math.max(queries, keys);
    span = clamp(Math.round(span), Math.min(FEWEST, longest), longest);
    const [rows, columns] = [Math.min(span, queries), Math.min(span, keys)];
    query = clamp(Math.round(query), 0, queries - rows);
    if (this.explorer.view.style === "lines") key = (query * (keys - columns)) / (queries - rows || 1);
    key = clamp(Math.round(key), 0, keys - columns);
    return { query, key, rows, columns, span, whole: span === longest };
  }

  show(head, look) {
    const { view, hover } = this.explorer;
    this.area = this.frame(view.zoom);
    const focus = hover ?? (view.pin.length ? view.pin : null);
    const draw = view.style === "lines" ? drawLines : drawHeatmap;
    this.picture = draw(this.canvas, head, this.area, look, focus);
    this.node.classList.toggle("zoomed", !this.area.whole);
  }

  mark(cell, pinned) {
    mark(this.node, { ...(cell && this.picture.marks(cell)), pin: pinned && this.picture.marks(pinned).pin });
  }

  move(zoom, change = {}) {
    const { query, key, span, whole } = this.frame(zoom);
    this.explorer.change({ ...change, zoom: whole ? [] : [query, key, span] });
  }

  /** Zoom about a cell, which stays where it is. Without one, centre on the token in focus. */
  zoom(factor, cell) {
    const { query, key, rows, columns, span } = this.area;
    const wanted = factor < 1 ? Math.floor(span * factor) : Math.ceil(span * factor);
    const next = this.frame([0, 0, wanted]);
    const { pin } = this.explorer.view;
    const middle = [query + rows / 2, key + columns / 2];
    const [q, k] = cell ? this.explorer.completed(cell) : pin.length ? pin : middle;
    const [down, across] = cell ? [(q - query) / rows, (k - key) / columns] : [0.5, 0.5];
    this.move([q - down * next.rows, k - across * next.columns, next.span]);
  }

  drag({ clientX, clientY }) {
    if (!this.press) return false;
    const { x, y, area } = this.press;
    this.press.dragged ||= Math.hypot(clientX - x, clientY - y) > 5;
    if (!this.press.dragged || area.whole) return false;
    const [down, across] = this.picture.step;
    const key = area.key - (across ? (clientX - x) / across : 0);
    this.explorer.point(null);
    this.move([area.query - (clientY - y) / down, key, area.span]);
    return true;
  }

  key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { explorer, area } = this;
    const factor = { "+": 0.5, "=": 0.5, "-": 2, 0: Infinity }[event.key];
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (factor) this.zoom(factor);
    else if (event.key === "Escape") explorer.change({ pin: [] });
    else if (step) {
      const sides = explorer.data.shape.slice(2), stride = event.shiftKey ? 10 : 1;
      const [q, k] = explorer.focus().map((at, i) => clamp(at + step[i] * stride, 0, sides[i] - 1));
      const query = clamp(area.query, q - area.rows + 1, q);
      this.move([query, clamp(area.key, k - area.columns + 1, k), area.span], { pin: [q, k] });
    } else return;
    event.preventDefault();
  }
}
