// The whole explorer. It holds the view, and tells `report(view)` when the reader changes
// it. If it has not got that head's weights, it enlarges the thumbnail until the host shows them.

const LEGIBLE = 24; // tokens across, that need no zoom

/** Until the reader points: a long token, with text on both sides of it. */
function wordPastTheMiddle(labels) {
  const start = Math.floor(labels.length * 0.55);
  const lengths = labels.slice(start, start + 2).map((label) => label.length);
  return start + lengths.indexOf(Math.max(...lengths));
}

class Explorer {
  constructor(root, report) {
    const find = (selector) => root.querySelector(selector);
    Object.assign(this, { root, find, report, hover: null });
    this.grid = new Grid(find(".overview"), (index) => this.choose(index));
    this.stage = new Stage(find(".stage"), this);
    this.strips = [new Strip(find(".attends"), 1, this), new Strip(find(".attended"), 0, this)];
    find(".detail header").onclick = ({ target: { dataset } }) => {
      if (dataset.style) this.change({ style: dataset.style });
      if (dataset.zoom) this.stage.zoom(+dataset.zoom);
    };
    keepDrawn(root, () => this.data && this.draw());
  }

  /** With a `view` if the reader may have moved on since the payload was made. */
  show(payload, view) {
    const { buffer } = payload.slice(); // a copy is aligned
    const length = new DataView(buffer).getUint32(0, true);
    const data = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
    const cells = data.shape[2] * data.shape[3] * (data.only === null ? data.heads.length : 1);
    data.levels = new Uint16Array(buffer, 4 + length, cells);
    data.thumbnails = new Uint8Array(buffer, 4 + length + 2 * cells);
    if (data.id !== this.data?.id) {
      this.hover = null;
      showTip(this.root, "");
    } else if (this.data.only === null) {
      Object.assign(data, { only: null, levels: this.data.levels }); // every head, once had, is kept
    }
    this.data = data;
    this.turnTo(view ?? data.view);
  }

  turnTo(view) {
    const fits = view.pin.every((at, axis) => at < this.data.shape[2 + axis]);
    this.view = { ...view, pin: fits ? view.pin : [] };
    this.draw();
  }

  change(part) {
    this.turnTo({ ...this.view, ...part });
    this.report(this.view);
  }

  choose(index) {
    const { shape, mean } = this.data;
    this.change(mean ? { layer: index } : { layer: Math.floor(index / shape[1]), head: index % shape[1] });
  }

  /** The chosen head, as `drawHeatmap` and the other pictures need it. */
  pick(colours) {
    const { data, view } = this;
    const [layers, heads, rows, columns] = data.shape;
    const index = Math.min(view.layer, layers - 1) * heads + Math.min(view.head, heads - 1);
    const about = data.heads[index], cells = rows * columns;
    const topLevel = Math.sqrt(Math.min(about.top, 1)) * (MASKED - 1);
    const exact = data.only === null || data.only === index;
    const start = data.only === null ? index * cells : 0;
    const levels = exact ? data.levels.subarray(start, start + cells) : this.preview(index, topLevel);
    const [queries, keys] = [data.queries.labels, (data.keys ?? data.queries).labels];
    const axis = (name, labels) => ({ name, labels, positions: [...labels.keys()] });
    const number = (level) => (level < MASKED && weightOf(level) >= 0.005 ? weightOf(level).toFixed(2) : "");
    return {
      ...about, index, exact, queries, keys, cross: !!data.keys,
      levels, zero: 0, topLevel, colours, aside: data.aside, square: !data.keys,
      rows: axis(data.axes[0], queries),
      columns: axis(data.axes[1], keys),
      scale: { name: "weight", ticks: [0, about.top / 4, about.top] },
      keyed: data.masked ? data.keyed : [],
      numberAt: (query, key) => exact && number(levels[query * columns + key]).replace(/^0/, ""),
    };
  }

  preview(index, topLevel) {
    const { shape, thumbnail, thumbnails, block } = this.data;
    const [rows, columns] = shape.slice(2), levels = new Uint16Array(rows * columns);
    for (let row = 0; row < thumbnail[0]; row++) {
      const first = row * block[0] * columns, last = Math.min((row + 1) * block[0], rows) * columns;
      for (let column = 0; column < columns; column++) {
        const at = (index * thumbnail[0] + row) * thumbnail[1] + Math.floor(column / block[1]);
        levels[first + column] = thumbnails[at] === 255 ? MASKED : (thumbnails[at] / 254) * topLevel;
      }
      for (let to = first + columns; to < last; to += columns) levels.copyWithin(to, first, first + columns);
    }
    return levels;
  }

  draw() {
    const { data, view, find, root } = this;
    if (!root.clientWidth) return; // folded away
    // All is measured before anything is changed: one layout less.
    const [width, gridWidth] = [this.stage.node.clientWidth, find(".scroll").clientWidth];
    const { colours } = (this.look = lookOf(root));
    Object.assign(this.look, { width, height: Math.min(width, clamp(innerHeight - 430, 370, 640)) });
    const head = (this.head = this.pick(colours));
    this.grid.show({ ...data, colours }, head.index, gridWidth);
    this.stage.show(head, this.look);
    if (data.id !== this.written) {
      this.written = data.id;
      this.strips[0].write(data.keys ?? data.queries);
      this.strips[1].write(data.queries);
    }

    const name = headName(data, head.index), { whole, span } = this.stage.area;
    find(".title").textContent = name;
    find(".habit").textContent = head.habit;
    const caption = [data.model, name.toLowerCase(), ...data.notes, head.note];
    find("figcaption").textContent = caption.filter(Boolean).join(" · ");
    const keyed = view.style === "lines" ? [] : head.keyed;
    writeLegend(find(".legend"), { ...head, keyed }, this.stage.picture.remark);
    find(".zoom").hidden = whole && span <= LEGIBLE;
    for (const button of root.querySelectorAll(".buttons button")) {
      const { style, zoom } = button.dataset;
      if (style) button.ariaPressed = style === view.style;
      else button.disabled = zoom < 1 ? span <= FEWEST : whole;
    }
    this.stage.node.ariaBusy = !head.exact;
    this.follow();
  }

  /** A token stands for itself as query and as key. Across two texts, it goes with its strongest partner. */
  completed([query, key]) {
    const { cross, queries, keys, levels } = this.head;
    if (!cross) return [query ?? key, key ?? query];
    const strongest = (side, at) => {
      const found = side.map((_, i) => levels[at(i)] % MASKED);
      return found.indexOf(Math.max(...found));
    };
    query ??= strongest(queries, (q) => q * keys.length + key);
    return [query, key ?? strongest(keys, (k) => query * keys.length + k)];
  }

  resting() {
    const { pin } = this.view;
    return pin.length ? pin : this.completed([wordPastTheMiddle(this.head.queries), null]);
  }

  focus() {
    return this.hover && !this.view.pin.length ? this.completed(this.hover) : this.resting();
  }

  /** Colour the text and mark the map for the token in focus. */
  follow() {
    const focus = this.focus(), pinned = this.view.pin.length ? this.view.pin : null;
    this.stage.mark(this.hover ? this.completed(this.hover) : pinned, pinned);
    this.find(".readout").textContent = pinned
      ? `Pinned: ${this.describe(pinned).replace("\n", ", ")}. Click it again to let go.`
      : "Pick any head. Point at a token to see where it looks; click to pin it.";
    if (!this.head.exact) return; // a thumbnail is too coarse for the text
    for (const strip of this.strips) strip.colour(this.head, focus);
    for (const strip of this.strips) if (!strip.text.matches(":hover")) strip.reveal();
  }

  describe([query, key]) {
    const { queries, keys, levels, exact } = this.head;
    const level = levels[query * keys.length + key];
    const value = !exact ? "…" : level === MASKED ? "masked" : `weight ${printed(level)}`;
    return `${queries[query]} (${query}) → ${keys[key]} (${key})\n${value}`;
  }

  /** `target` is (query, key), with null for one of them if a token is pointed at. */
  point(target, event, strip) {
    if (String(target) !== String(this.hover)) {
      this.hover = target;
      if (this.view.style === "lines") this.stage.show(this.head, this.look);
      this.follow();
    }
    const { pin } = this.view;
    const cell = target?.map((at, axis) => at ?? (strip ? pin[axis] : undefined));
    showTip(this.root, cell && !cell.includes(undefined) ? this.describe(cell) : "", event);
  }

  togglePin(target) {
    const pin = this.completed(target);
    this.change({ pin: String(pin) === String(this.view.pin) ? [] : pin });
  }
}
