// One `Heatmap` of heatmap.py on its own. The pointer, a tap or the arrow keys read a cell.

class Sheet {
  constructor(root) {
    const stage = root.querySelector(".stage");
    Object.assign(this, { root, stage, cell: null });
    stage.onpointermove = (event) => event.pointerType !== "touch" && this.point(this.at(event));
    stage.onpointerleave = (event) => event.pointerType !== "touch" && this.point(null);
    stage.onblur = () => this.point(null);
    stage.onclick = (event) => this.point(this.at(event));
    stage.onkeydown = (event) => {
      const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
      if (step) this.point(this.sides.map((side, i) => (this.cell ? clamp(this.cell[i] + step[i], 0, side.length - 1) : 0)));
      else if (event.key === "Enter" || event.key === " ") root.click();
      else return;
      event.preventDefault();
    };
    keepDrawn(root, () => this.map && this.draw());
  }

  show(data) {
    const levels = new Uint16Array(fromBase64(data.levels).buffer);
    const values = new Float32Array(fromBase64(data.values).buffer);
    this.map = { ...data, levels, values, numberAt: (row, column) => data.printed[row]?.[column] };
    this.sides = [data.rows.positions, data.columns.positions];
    const [title, ...rest] = data.title.split(": ");
    this.root.querySelector("b").textContent = title;
    this.root.querySelector(".hint").textContent = [...rest, data.hint].filter(Boolean).map((part) => `· ${part}`).join(" ");
    this.root.classList.toggle("picks", !!data.picks);
    this.stage.ariaLabel = `${data.title || data.scale.name}. Arrow keys read its cells${data.picks ? ", Enter picks one" : ""}.`;
    this.draw();
  }

  draw() {
    const { root, map, sides: [rows, columns] } = this, width = root.clientWidth;
    if (!width) return; // folded away
    const look = { ...lookOf(root), width, height: map.height };
    const area = { query: 0, key: 0, rows: rows.length, columns: columns.length };
    map.colours = look.colours;
    this.picture = drawHeatmap(root.querySelector("canvas"), map, area, look);
    writeLegend(root.querySelector(".legend"), map, this.picture.remark);
    this.point(this.cell?.every((at, i) => at < this.sides[i].length) ? this.cell : null);
  }

  point(cell) {
    const { picture, map, sides, stage } = this, boxes = (this.cell = cell) && picture.marks(cell);
    const pinned = map.pin.length && picture.marks(map.pin.map((at, i) => sides[i].indexOf(at))).pin;
    mark(stage, { ...boxes, pin: pinned });
    if (!cell) return showTip(this.root, "");
    const { left, top } = stage.getBoundingClientRect(), [x, y, wide, tall] = boxes.pin;
    showTip(this.root, this.describe(cell), { clientX: left + x + wide - 10, clientY: top + y + tall - 14 });
  }

  at(pointer) {
    const cell = this.picture?.at(pointer);
    if (cell && this.map.pin[1] < 0) cell[1] ??= 0; // where whole rows are marked, a label stands for its row
    return cell?.includes(null) ? null : cell;
  }

  /** The (row, column), as positions, that a press or Enter is on. */
  pressed(event) {
    return (event.type === "click" ? this.cell : this.at(event))?.map((at, i) => this.sides[i][at]);
  }

  describe(cell) {
    const { rows, columns, levels, values, scale } = this.map, at = cell[0] * columns.positions.length + cell[1];
    const [row, column] = [rows, columns].map(({ name, labels, positions }, i) =>
      labels ? `${labels[cell[i]]} (${positions[cell[i]]})` : `${name} ${positions[cell[i]]}`,
    );
    const key = keyAt(this.map, levels[at]), value = scale && !key?.pattern ? ` ${values[at].toFixed(4)}` : "";
    return `${row}${columns.labels ? " →" : ","} ${column}\n${(key ?? scale).name}${value}`;
  }
}
