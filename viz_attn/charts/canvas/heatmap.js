// The one heatmap of the screen: a `Heatmap` of heatmap.py, or the explorer's chosen head.
// Like `drawLines`, it returns how to find a cell from a pointer, and where to mark a cell.

const DOT = 2; // pixels
const MEANINGS = {
  query: "query: the token that looks",
  key: "key: the token looked at",
  output: "output: the token that looks",
  source: "source: the token looked at",
};

/** The `area` is the part in view: its first row (query), its first column (key), and how many. */
function drawHeatmap(canvas, map, area, { width, height, ink, font }) {
  const { query, key, rows, columns } = area;
  const title = 18, readable = (width - 110) / columns >= 9 || (height - (map.columns.labels ? 72 : 36)) / rows >= 9;
  const left = title + (readable && map.rows.labels ? (width > 480 ? 84 : 62) : 30);
  const top = title + (readable && map.columns.labels ? 52 : 16);
  const widest = map.columns.labels ? 90 : Infinity;
  let across = Math.min((width - left - 8) / columns, widest);
  let down = Math.min((height - top - 2) / rows, 90);
  if (map.square) across = down = Math.min(across, down);
  const [wide, tall] = [Math.round(across * columns), Math.round(down * rows)];
  [across, down] = [wide / columns, tall / rows];
  const x = left + Math.max(Math.floor((width - wide) / 2 - left * 0.85), 0), y = top;
  const context = blank(canvas, width, y + tall + 2);

  paintCells(context, map, area, [x, y, wide, tall]);
  Object.assign(context, { strokeStyle: ink, fillStyle: ink, textBaseline: "middle" });
  context.globalAlpha = 0.2;
  context.strokeRect(x - 0.5, y - 0.5, wide + 1, tall + 1);
  context.globalAlpha = 1;

  context.textAlign = "center";
  context.font = `${across < 30 ? 10 : 11}px ${font}`;
  const room = down >= 16 && across >= (map.zero < 1 || map.scale?.ticks[0] >= 0 ? 20 : 27); // for a sign
  for (let row = query; room && row < query + rows; row++) {
    for (let column = key; column < key + columns; column++) {
      const text = map.numberAt(row, column), level = map.levels[row * map.columns.positions.length + column];
      context.fillStyle = map.colours.letters(keyAt(map, level) ? 0 : strength(map, level, column));
      if (text) context.fillText(text, x + (column - key + 0.5) * across, y + (row - query + 0.5) * down);
    }
  }

  const [beside, besideSize] = axisLabels(map.rows, query, rows, down);
  Object.assign(context, { fillStyle: ink, textAlign: "right", font: `${besideSize}px ${font}` });
  for (const [i, text] of beside) {
    context.fillText(fitted(context, text, left - title - 6), x - 5, y + (i - query + 0.5) * down);
  }
  const [above, aboveSize] = axisLabels(map.columns, key, columns, across);
  context.font = `${aboveSize}px ${font}`;
  const numbered = !map.columns.labels || across < 9;
  const upright = numbered || above.every(([, text]) => context.measureText(text).width < across - 2);
  for (const [i, text] of above) {
    const middle = x + (i - key + 0.5) * across, beforeTheEdge = across >= 16 ? 2 * (width - middle - 2) : Infinity;
    context.save();
    context.translate(middle, y - (upright ? 9 : 5));
    context.rotate(upright ? 0 : across >= 16 ? -Math.PI / 3 : -Math.PI / 2);
    context.textAlign = upright ? "center" : "left";
    context.fillText(upright ? text : fitted(context, text, Math.min(top - title - 3, beforeTheEdge)), 0, 0);
    context.restore();
  }

  const nameOf = ({ name }, length) => (length > 150 && MEANINGS[name]) || name;
  Object.assign(context, { globalAlpha: 0.68, textAlign: "center", font: `12px ${font}` });
  context.fillText(nameOf(map.columns, wide), x + wide / 2, upright ? y - 26 : 7);
  context.translate(x - left + 7, y + tall / 2);
  context.rotate(-Math.PI / 2);
  context.fillText(nameOf(map.rows, tall), 0, 0);

  return {
    step: [down, across],
    remark: map.columns.labels && Math.min(down, across) < DOT ? "a dot shows its largest cell" : "",
    at(pointer) {
      const [px, py] = within(canvas, pointer);
      const row = Math.floor((py - y) / down), column = Math.floor((px - x) / across);
      if (row >= rows || column >= columns || px < x - left || (row < 0 && column < 0)) return null;
      return [row < 0 ? null : query + row, column < 0 ? null : key + column];
    },
    marks([q, k]) {
      const [row, column] = [q - query, k - key];
      const inRows = row >= 0 && row < rows, inColumns = column >= 0 && column < columns;
      const [px, py] = [x + column * across, y + row * down];
      return {
        row: inRows && [x - left + title, py, wide + left - title, Math.max(down, 1)],
        column: inColumns && [px, y, Math.max(across, 1), tall],
        pin: inRows && (inColumns ? [px, py, across, down] : k < 0 && [x, py, wide, down]),
      };
    },
  };
}

const keyAt = ({ keyed }, level) => (MASKED - level < keyed.length ? keyed[MASKED - level] : null);

/** Tokens too small to see are grouped into dots, and a dot shows the largest of its cells. */
function paintCells(context, map, { query, key, rows, columns }, box) {
  const { levels, keyed } = map, stride = map.columns.positions.length, lastValue = MASKED - keyed.length;
  const dot = map.columns.labels ? DOT : 0;
  const [wide, tall] = [Math.min(columns, Math.floor(box[2] / dot)), Math.min(rows, Math.floor(box[3] / dot))];
  const pixelOf = Int32Array.from({ length: columns }, (_, i) => (i * wide) / columns);
  if (map.aside && key === 0) pixelOf.fill(1, 1, pixelOf.indexOf(1)); // a column to itself
  const largest = new Int32Array(wide * tall).fill(-MASKED); // -1 for the first key, -2 for the next
  for (let row = 0; row < rows; row++) {
    const from = (query + row) * stride + key, to = Math.floor((row * tall) / rows) * wide;
    for (let column = 0; column < columns; column++) {
      const level = levels[from + column], at = to + pixelOf[column];
      const rank = level > lastValue ? level - MASKED - 1 : level;
      if (rank > largest[at]) largest[at] = rank;
    }
  }
  const colour = (y, x) => {
    const level = largest[y * wide + x], strong = level < 0 ? 0 : strength(map, level, key + x);
    return pack(inkOf(map, key + x, strong), Math.abs(strong));
  };
  context.imageSmoothingEnabled = wide > box[2] * devicePixelRatio || tall > box[3] * devicePixelRatio;
  context.drawImage(bitmap(wide, tall, colour), ...box);

  const [across, down] = [box[2] / wide, box[3] / tall];
  keyed.forEach((look, i) => {
    context.beginPath();
    for (let y = 0; y < tall; y++) {
      for (let x = 0, start = 0; x <= wide; x++) { // a rectangle for each run of cells
        if (x < wide && largest[y * wide + x] === -1 - i) continue;
        if (x > start) context.rect(box[0] + start * across, box[1] + y * down, (x - start) * across, down);
        start = x + 1;
      }
    }
    Object.assign(context, { fillStyle: fillOf(context, look, 7), globalAlpha: look.opacity }).fill();
  });
  // Where only keys are drawn, lines tell one cell from the next.
  context.globalAlpha = 1;
  for (let x = 1; !map.scale && across > 8 && x < wide; x++) context.clearRect(box[0] + x * across, box[1], 1, box[3]);
  for (let y = 1; !map.scale && down > 8 && y < tall; y++) context.clearRect(box[0], box[1] + y * down, box[2], 1);
}
