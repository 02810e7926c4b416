// A `Heatmap` of heatmap.py as a landscape, in which a value is a height. A drag or the arrow keys turn it.
// The floor runs from -1 to 1 both ways. It is painted pixel by pixel: WebGL takes longer to start.

const KEY_TURNS = { ArrowLeft: [-0.15, 0], ArrowRight: [0.15, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1] };

class Surface {
  yaw = 0.55;
  pitch = 0.75;
  spin = 0; // of the yaw in a frame, once it is let go

  constructor(root) {
    const stage = root.querySelector(".stage");
    Object.assign(this, { root, stage, canvas: root.querySelector("canvas") });
    stage.onpointerdown = (event) => (stage.setPointerCapture(event.pointerId), (this.held = event), (this.spin = 0), this.point(event));
    stage.onpointermove = (event) => {
      if (!this.held) return this.point(event);
      this.spin = (event.x - this.held.x) / Math.max(root.clientWidth / 3, 150);
      this.turn(this.spin, (event.y - this.held.y) / 250);
      Object.assign(this, { held: event, turned: true });
    };
    stage.onlostpointercapture = ({ timeStamp }) => {
      if (timeStamp - this.held.timeStamp > 80 || matchMedia("(prefers-reduced-motion)").matches) this.spin = 0;
      this.held = null;
      if (this.turned) this.glide();
      this.turned = false;
    };
    stage.onpointerleave = (event) => event.pointerType !== "touch" && this.point(null);
    stage.onkeydown = (event) => KEY_TURNS[event.key] && (event.preventDefault(), this.turn(...KEY_TURNS[event.key]));
    root.querySelector("button").onclick = () => Object.assign(element("a"), { download: `${this.map.title}.png`, href: this.canvas.toDataURL() }).click();
    keepDrawn(root, () => this.map && this.draw());
  }

  show(data) {
    if (JSON.stringify(data) === this.given) return;
    this.given = JSON.stringify(data);
    const [levels, values] = [new Uint16Array(fromBase64(data.levels).buffer), new Float32Array(fromBase64(data.values).buffer)];
    this.map = { ...data, levels, values, tallest: data.height };
    this.stage.ariaLabel = `${data.title}, as a surface. Arrow keys turn it.`;
    this.draw();
  }

  turn(across, down) {
    Object.assign(this, { yaw: this.yaw + across, pitch: clamp(this.pitch + down, 0.05, 1.5) });
    this.frame ??= requestAnimationFrame(() => ((this.frame = null), this.draw()));
  }

  glide() {
    if (this.held) return;
    this.spin = Math.abs(this.spin) < 0.001 ? 0 : clamp(this.spin, -0.1, 0.1) * 0.9;
    this.turn(this.spin, 0);
    if (this.spin) requestAnimationFrame(() => this.glide());
  }

  /** A function from a place on the floor and a value, to pixels across and down, and nearness. */
  projection(width) {
    const { height, range: [low, high] } = this.map, [cos, sin] = [Math.cos(this.yaw), Math.sin(this.yaw)];
    const wide = (width / 2 - 44) / 1.43, deep = Math.min(wide, (height / 2 - 24) / 1.42);
    return (x, y, value) => {
      const near = y * cos - x * sin, up = (value - low) / (high - low) - 0.5, zoom = 1 + 0.07 * near * Math.cos(this.pitch);
      const down = near * Math.sin(this.pitch) - up * Math.cos(this.pitch);
      const depth = near * Math.cos(this.pitch) + up * Math.sin(this.pitch);
      return [width / 2 + (x * cos + y * sin) * zoom * wide, height / 2 - 14 + down * zoom * deep, depth];
    };
  }

  draw() {
    const { root, map } = this, width = root.clientWidth;
    if (!width) return;
    map.height = Math.min(map.tallest, Math.round(0.85 * width));
    const look = lookOf(root), context = blank(this.canvas, width, map.height), project = this.projection(width);
    const fine = this.held || this.spin ? 1 : Math.max(devicePixelRatio, 1.5); // dots in a pixel
    map.colours = look.colours;
    this.painted = paintSurface(map, project, look, width, fine);
    context.drawImage(scratch.canvas, 0, 0, width, map.height);
    drawAxes(context, map, project, look);
    writeLegend(root.querySelector(".legend"), map, "");
    this.point(null);
  }

  point(pointer) {
    const { rows, columns, values, scale } = this.map, corner = pointer && this.painted(...within(this.canvas, pointer));
    const pin = Object.assign(this.stage.querySelector(".pin"), { hidden: !corner });
    if (!corner) return showTip(this.root, "");
    const { x, y, row, column } = corner, value = values[row * columns.positions.length + column];
    place(pin, x - 3, y - 3, 6, 6);
    const where = `${rows.name} ${rows.positions[row]}, ${columns.name} ${columns.positions[column]}`;
    showTip(this.root, `${where}\n${scale.name} ${value.toFixed(4)}`, pointer);
  }
}

/** Where on the floor item `i` of `count` stands, in one of several bands that lie side by side. */
function along(i, count, band = 0, bands = 1) {
  const gap = 0.1, wide = (2 + gap) / bands;
  return -1 + band * wide + (wide - gap) * (i / Math.max(count - 1, 1));
}

/** Each value as a corner, and the triangles between neighbours. Light on the slopes, and a faint check, show its shape. */
function meshOf(map, project) {
  const { rows, columns, bands, values, levels, range: [low, high] } = map, length = rows.positions.length;
  const corners = [], triangles = [], index = (row, column) => clamp(row, 0, length - 1) * columns.positions.length + column;
  bands.forEach(({ columns: given }, band) => {
    const own = given.length > 1 ? given : [given[0], given[0]]; // one column is a ribbon
    for (let row = 0; row < length; row++) {
      own.forEach((column, i) => {
        const at = index(row, column), n = corners.length;
        const [x, y, near] = project(along(i, own.length, band, bands.length), along(row, length), values[at]);
        const slope = (length * (values[index(row + 1, column)] - values[index(row - 1, column)])) / (high - low);
        corners.push({ x, y, near, row, column, strong: strength(map, levels[at]), light: 0.94 - 0.09 * Math.tanh(slope / 8) });
        const check = (Math.ceil(row / Math.ceil(length / 16)) + Math.ceil(i / Math.ceil(columns.positions.length / 32))) % 2;
        if (row && i) for (const tip of [n, n - own.length - 1]) triangles.push([tip, n - 1, n - own.length, 0.04 * check]);
      });
    }
  });
  return { corners, triangles };
}

/** How far across the edge between two corners is at this level, if it gets there. */
const crossing = (a, b, y) => (a.y > y === b.y > y ? null : a.x + ((b.x - a.x) * (y - a.y)) / (b.y - a.y));

/** Into `scratch`, in the heatmap's colours over a ground. Returns what finds the corner at a pixel. */
function paintSurface(map, project, { ink }, width, fine) {
  const { corners, triangles } = meshOf(map, project), [wide, tall] = [width, map.height].map((side) => Math.round(side * fine));
  const image = new ImageData(wide, tall), bytes = image.data, ground = isLight(ink) ? [58, 60, 82] : [246, 246, 252];
  const nearest = new Float32Array(wide * tall), owner = new Int32Array(wide * tall), { weight } = map.colours;
  for (const [i, j, k, check] of triangles) {
    const a = corners[i], b = corners[j], c = corners[k], area = (b.y - c.y) * (a.x - c.x) + (c.x - b.x) * (a.y - c.y);
    const top = Math.max(Math.ceil(Math.min(a.y, b.y, c.y) * fine), 0), bottom = Math.min(Math.max(a.y, b.y, c.y) * fine, tall - 1);
    const ux = (b.y - c.y) / area, uy = (c.x - b.x) / area, vx = (c.y - a.y) / area, vy = (a.x - c.x) / area;
    for (let y = top; area && y <= bottom; y++) {
      const level = y / fine, dy = level - c.y, ab = crossing(a, b, level), bc = crossing(b, c, level), ca = crossing(c, a, level);
      const left = Math.min(ab ?? wide, bc ?? wide, ca ?? wide) * fine, right = Math.min(Math.max(ab ?? 0, bc ?? 0, ca ?? 0) * fine, wide - 1);
      for (let x = Math.max(Math.ceil(left), 0); x <= right; x++) {
        const dx = x / fine - c.x, u = ux * dx + uy * dy, v = vx * dx + vy * dy, w = 1 - u - v; // a's share, b's and c's
        const at = y * wide + x, near = 9 + u * a.near + v * b.near + w * c.near;
        if (near <= nearest[at]) continue;
        const strong = u * a.strong + v * b.strong + w * c.strong, light = check + u * a.light + v * b.light + w * c.light;
        const full = strong < 0 ? ORANGE : weight, share = Math.abs(strong);
        for (let rgb = 0; rgb < 3; rgb++) bytes[4 * at + rgb] = light * (ground[rgb] + (full[rgb] - ground[rgb]) * share);
        bytes[4 * at + 3] = 255;
        nearest[at] = near;
        owner[at] = 1 + (u > v && u > w ? i : v > w ? j : k);
      }
    }
  }
  Object.assign(scratch.canvas, { width: wide, height: tall });
  scratch.putImageData(image, 0, 0);
  return (x, y) => corners[owner[Math.round(y * fine) * wide + Math.round(x * fine)] - 1];
}

/** The floor, with numbers along its two near edges, and the heights at its second nearest corner. */
function drawAxes(context, { rows, columns, bands, scale, range: [low, high] }, project, { ink, font }) {
  Object.assign(context, { strokeStyle: ink, fillStyle: ink, font: `12px ${font}`, textAlign: "center", textBaseline: "middle" });
  const floor = (x, y) => project(x, y, low), corners = [[-1, -1], [1, -1], [1, 1], [-1, 1]];
  const [, post] = corners.toSorted((a, b) => floor(...b)[1] - floor(...a)[1]), outward = Math.sign(floor(...post)[0] - floor(0, 0)[0]);
  Object.assign(context, { globalAlpha: 0.22, globalCompositeOperation: "destination-over" });
  for (const [x, y] of [...corners, corners[0]].map((corner) => floor(...corner))) context.lineTo(x, y);
  context.moveTo(...floor(...post));
  context.lineTo(...project(...post, high));
  context.stroke();

  Object.assign(context, { globalAlpha: 0.72, globalCompositeOperation: "source-over" });
  const write = (text, [x, y], right = 0, down = 0) => {
    const half = context.measureText(text).width / 2;
    context.fillText(text, clamp(x + right, half, context.canvas.clientWidth - half), y + down);
  };
  const roomy = context.canvas.clientWidth > 600;
  const edge = (name, numbers, at) => {
    const last = numbers.length - 1, ticks = new Set((roomy ? [0.1, 0.5, 0.9] : [0.2, 0.8]).map((share) => Math.round(share * last)));
    for (const i of ticks) write(`${numbers[i]}`, at(i), 0, 11);
    const [x, y] = at(last / 2);
    write((roomy && MEANINGS[name]) || name, [x, y], Math.sign(x - floor(0, 0)[0]) * (roomy ? 40 : 18), 28);
  };
  const [side, front] = [[1, 0], [0, 1]].map((way) => Math.sign(floor(...way)[2] - floor(0, 0)[2]) || 1);
  edge(rows.name, rows.positions, (i) => floor(side * 1.03, along(i, rows.positions.length)));
  bands.forEach(({ name, columns: own }, band) => {
    edge(name, own.map((i) => columns.positions[i]), (i) => floor(along(i, own.length, band, bands.length), front * 1.03));
  });
  for (const value of [low, (low + high) / 2, high]) write(`${+value.toPrecision(3)}`.replace("-", "−"), project(...post, value), 20 * outward);
  write(scale.name, project(...post, high), 12 * outward, -17);
}
