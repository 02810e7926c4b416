// One head as a matrix: a row for each query, a column for each key.
// Like `drawLines`, it returns how to find a cell from a point, and where to mark a cell.

const DOT = 2; // pixels

function drawHeatmap(canvas, head, area, { width, height, ink, font }) {
  const { query, key, rows, columns } = area;
  const title = 18, readable = (width - 110) / columns >= 9 || (height - 72) / rows >= 9;
  const [left, top] = readable ? [title + (width > 480 ? 84 : 62), title + 52] : [title + 30, title + 16];
  let across = Math.min((width - left - 8) / columns, 90);
  let down = Math.min((height - top - 2) / rows, 90);
  if (!head.cross) across = down = Math.min(across, down);
  const [wide, tall] = [Math.round(across * columns), Math.round(down * rows)];
  [across, down] = [wide / columns, tall / rows];
  const x = left + Math.max(Math.floor((width - wide) / 2 - left * 0.85), 0), y = top;
  const context = blank(canvas, width, y + tall + 2);

  paintCells(context, head, area, [x, y, wide, tall]);
  Object.assign(context, { strokeStyle: ink, fillStyle: ink, textBaseline: "middle" });
  context.globalAlpha = 0.2;
  context.strokeRect(x - 0.5, y - 0.5, wide + 1, tall + 1);
  context.globalAlpha = 1;

  context.textAlign = "center";
  context.font = `11px ${font}`;
  for (let row = 0; Math.min(across - 8, down) >= 18 && head.exact && row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const level = head.levels[(query + row) * head.keys.length + key + column];
      if (level === MASKED || weightOf(level) < 0.005) continue;
      context.fillStyle = strength(head, level, key + column) > 0.75 ? head.colours.strongText : ink;
      const text = weightOf(level).toFixed(2).replace(/^0/, "");
      context.fillText(text, x + (column + 0.5) * across, y + (row + 0.5) * down);
    }
  }

  context.fillStyle = ink;
  context.textAlign = "right";
  context.font = `${labelSize(down)}px ${font}`;
  for (const [i, text] of axisLabels(head.queries, query, rows, down)) {
    context.fillText(fitted(context, text, left - title - 6), x - 5, y + (i - query + 0.5) * down);
  }
  context.font = `${labelSize(across)}px ${font}`;
  const names = axisLabels(head.keys, key, columns, across);
  const upright = across < 9 || names.every(([, text]) => context.measureText(text).width < across - 2);
  for (const [i, text] of names) {
    context.save();
    context.translate(x + (i - key + 0.5) * across, y - (upright ? 9 : 5));
    context.rotate(upright ? 0 : across >= 16 ? -Math.PI / 3 : -Math.PI / 2);
    context.textAlign = upright ? "center" : "left";
    context.fillText(upright ? text : fitted(context, text, top - title - 3), 0, 0);
    context.restore();
  }

  Object.assign(context, { globalAlpha: 0.68, textAlign: "center", font: `12px ${font}` });
  context.fillText("key: the token looked at", x + wide / 2, upright ? y - 26 : 7);
  context.translate(x - left + 7, y + tall / 2);
  context.rotate(-Math.PI / 2);
  context.fillText(tall > 150 ? "query: the token that looks" : "query", 0, 0);

  return {
    step: [down, across],
    remark: Math.min(down, across) < DOT ? "a dot shows its largest cell" : "",
    at(px, py) {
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
        pin: inRows && inColumns && [px, py, across, down],
      };
    },
  };
}

/** Cells too small to see are grouped into dots, and a dot shows the largest of its cells. */
function paintCells(context, head, { query, key, rows, columns }, box) {
  const wide = Math.min(columns, Math.floor(box[2] / DOT));
  const tall = Math.min(rows, Math.floor(box[3] / DOT));
  const pixelOf = Int32Array.from({ length: columns }, (_, i) => (i * wide) / columns);
  if (head.aside && key === 0) pixelOf.fill(1, 1, pixelOf.indexOf(1)); // a column to itself
  const largest = new Int32Array(wide * tall).fill(-1); // stays so where all is masked
  const { levels } = head;
  for (let row = 0; row < rows; row++) {
    const from = (query + row) * head.keys.length + key, to = Math.floor((row * tall) / rows) * wide;
    for (let column = 0; column < columns; column++) {
      const level = levels[from + column], at = to + pixelOf[column];
      if (level !== MASKED && level > largest[at]) largest[at] = level;
    }
  }
  context.imageSmoothingEnabled = false;
  if (head.masked) {
    const mask = bitmap(wide, tall, (y, x) => (largest[y * wide + x] < 0 ? pack(GREY, 1) : 0));
    context.drawImage(mask, ...box);
    stripe(context, head.colours.masked, 7);
  }
  const colour = (y, x) =>
    pack(inkOf(head, key + x), strength(head, Math.max(largest[y * wide + x], 0), key + x));
  context.drawImage(bitmap(wide, tall, colour), ...box);
}
