// Every head as a thumbnail: one canvas, under one radio button a head.

const GRID = { gap: 4, label: 16, margin: 3, largest: 120, tallest: 290 };

class Grid {
  constructor(section, choose) {
    this.section = section;
    this.canvas = section.querySelector("canvas");
    this.group = section.querySelector("[role=radiogroup]");
    this.group.onclick = ({ target }) => target.value && choose(+target.value);
    this.group.onkeydown = (event) => {
      const { across, order } = this.layout;
      const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
      if (!step) return;
      event.preventDefault();
      const next = order[order.indexOf(+event.target.value) + step];
      if (next === undefined) return;
      choose(next);
      this.buttons[next].focus();
    };
  }

  show(data, chosen, width) {
    const drawn = [data.id, data.colours.weight, width, devicePixelRatio].join();
    if (drawn !== this.drawn) {
      this.drawn = drawn;
      const inRows = data.order || data.mean;
      this.layout = (inRows ? flowLayout : tableLayout)(data, width - 2 * GRID.margin);
      this.section.querySelector(".hint").textContent = data.sorted ?? "They work in rounds, called layers (L).";
      this.section.querySelector(".scroll").classList.toggle("sorted", !!data.order);
      const legend = Object.assign(this.section.querySelector(".tints"), { hidden: !data.tints });
      if (data.tints) writeLegend(legend, { ...data.tints, keyed: [], colours: data.colours }, data.tints.leaders);
      this.draw(data, width);
      this.label(data);
    }
    this.chosen?.setAttribute("aria-checked", false);
    this.chosen?.setAttribute("tabindex", -1);
    this.chosen = this.buttons[chosen];
    this.chosen.setAttribute("aria-checked", true);
    this.chosen.setAttribute("tabindex", 0);
  }

  draw(data, width) {
    const { boxes, size, height } = this.layout;
    const [rows, columns] = data.thumbnail;
    const { thumbnails, colours } = data;
    const context = blank(this.canvas, width, height);
    context.imageSmoothingEnabled = Math.max(rows, columns) > size * devicePixelRatio;
    if (data.masked && !data.tints) {
      let mask; // each layer has its own
      boxes.forEach(([x, y], head) => {
        const grey = (row, column) => (thumbnails[(head * rows + row) * columns + column] === 255 ? pack(GREY, 0.3) : 0);
        if (head % data.shape[1] === 0) mask = bitmap(columns, rows, grey);
        context.drawImage(mask, x, y, size, size);
      });
      const fillStyle = fillOf(context, data.keyed[0], 5);
      Object.assign(context, { fillStyle, globalCompositeOperation: "source-in" }).fillRect(0, 0, width, height);
      context.globalCompositeOperation = "source-over";
    }
    // Where colour stands for a head's effect, its map is a faint shade over that.
    const shade = Array(3).fill(colours.letters(0) === "white" ? 255 : 0);
    const [ink, most] = data.tints ? [shade, 0.3] : [colours.weight, 1];
    const inks = Int32Array.from({ length: 256 }, (_, i) => pack(ink, (most * (i % 255)) / 254));
    for (const [head, [x, y]] of data.tints ? boxes.entries() : []) {
      const { tint } = data.heads[head];
      context.fillStyle = `rgba(${tint < 0 ? ORANGE : colours.weight}, ${Math.abs(tint)})`;
      context.fillRect(x, y, size, size);
    }
    const across = Math.ceil(Math.sqrt(boxes.length)); // heads in a row of the atlas
    const atlas = bitmap(across * (columns + 1), across * (rows + 1), (row, column) => {
      const y = row % (rows + 1), x = column % (columns + 1); // a spare pixel keeps heads apart
      const head = ((row - y) / (rows + 1)) * across + (column - x) / (columns + 1);
      if (y === rows || x === columns || head >= boxes.length) return 0;
      return inks[thumbnails[(head * rows + y) * columns + x]];
    });
    boxes.forEach(([x, y], head) => {
      const corner = [(head % across) * (columns + 1), Math.floor(head / across) * (rows + 1)];
      context.drawImage(atlas, ...corner, columns, rows, x, y, size, size);
    });
  }

  /** The buttons outlive a new text, so that they keep the keyboard's focus. */
  label(data) {
    const { boxes, size, labels, order } = this.layout;
    const built = JSON.stringify([boxes, size, labels, data.mean]);
    if (built !== this.built) {
      this.built = built;
      this.buttons = boxes.map(([x, y], index) => {
        const button = place(element("button"), x, y, size, size);
        const state = { role: "radio", ariaChecked: false, ariaLabel: headName(data, index) };
        return Object.assign(button, state, { value: index, tabIndex: -1 });
      });
      const texts = labels.map(([text, x, y, width]) => place(element("span", text), x, y, width, 14));
      for (const text of texts) text.ariaHidden = true;
      this.group.replaceChildren(...order.map((index) => this.buttons[index]), ...texts);
    }
    data.heads.forEach(({ habit, off }, index) => {
      this.buttons[index].title = `${headName(data, index)}\n${habit}`;
      this.buttons[index].classList.toggle("off", off);
    });
  }
}

function headName({ shape, mean }, index) {
  const layer = `Layer ${Math.floor(index / shape[1])}`;
  return mean ? `${layer}, mean of heads` : `${layer}, head ${index % shape[1]}`;
}

/** A row a layer. A deep model is cut into blocks that stand side by side. */
function tableLayout({ shape: [layers, heads] }, width) {
  const { gap, label, margin, largest, tallest } = GRID;
  const indent = 24;
  const fit = (blocks) => {
    const wide = (width / blocks - indent + gap) / heads;
    const tall = Math.max(tallest / Math.ceil(layers / blocks), 30);
    return Math.floor(Math.min(wide, tall, largest));
  };
  const fits = (blocks) => Math.ceil(layers / blocks) <= 16 || fit(blocks + 1) < 24;
  const blocks = [1, 2, 3].find(fits) ?? 4;
  const pitch = Math.max(fit(blocks), gap + 1), size = pitch - gap;
  const rows = Math.ceil(layers / blocks);
  const boxes = [], labels = [];
  for (let layer = 0; layer < layers; layer++) {
    const left = margin + Math.floor(layer / rows) * Math.floor(width / blocks) + indent;
    const y = label + 2 + (layer % rows) * pitch;
    labels.push([`L${layer}`, left - indent - margin, y + size / 2 - 7, indent]);
    for (let head = 0; head < heads; head++) {
      boxes.push([left + head * pitch, y]);
      const name = size > 60 ? `head ${head}` : `H${head}`;
      const shown = layer % rows === 0 && head % Math.ceil(22 / pitch) === 0;
      if (shown) labels.push([name, left + head * pitch, 0, size]);
    }
  }
  const height = label + 2 + rows * pitch;
  return { boxes, labels, size, height, across: heads, order: [...boxes.keys()] };
}

/** Rows that wrap, in sorted order, each head above its name and score. */
function flowLayout(data, width) {
  const { gap, margin } = GRID;
  const order = data.order ?? [...data.heads.keys()];
  const across = Math.max(Math.floor(width / (order.length > 12 ? 62 : order.length > 4 ? 88 : 130)), 1);
  const pitch = Math.floor((width + gap) / across), size = pitch - gap;
  const down = size + (data.order ? 35 : 21);
  const boxes = [], labels = [];
  order.forEach((index, rank) => {
    const x = margin + (rank % across) * pitch, y = margin + Math.floor(rank / across) * down;
    const layer = Math.floor(index / data.shape[1]);
    boxes[index] = [x, y];
    const name = data.mean ? `layer ${layer}` : `L${layer} H${index % data.shape[1]}`;
    labels.push([name, x, y + size + 3, size], [data.heads[index].score, x, y + size + 16, size]);
  });
  const height = margin + Math.ceil(order.length / across) * down;
  return { boxes, labels: labels.filter(([text]) => text), size, height, across, order };
}
