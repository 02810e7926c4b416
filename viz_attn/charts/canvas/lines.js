// One head as lines from queries on the left to keys on the right.

const MOST_LINES = 1500;

/** With a `focus` (query, key), lines from that query, or else into that key, stand out. */
function drawLines(canvas, head, area, { width, height, ink, font }, focus) {
  const { query, key, rows, columns } = area;
  const top = 22, margin = clamp(width * 0.24, 80, 140);
  const [down, keyDown] = [rows, columns].map((n) => Math.min((height - top - 2) / n, 30));
  const queryY = (q) => top + (q - query + 0.5) * down;
  const keyY = (k) => top + (k - key + 0.5) * keyDown;
  const context = blank(canvas, width, height);

  const [onlyQuery, onlyKey] = focus ?? [null, null];
  const stands = (q, k) => (onlyQuery === null ? k === onlyKey : q === onlyQuery);
  const { lines, cut } = strongestLines(head, area, stands);
  context.save();
  context.rect(0, top, width, height - top);
  context.clip();
  for (const [level, q, k] of lines) {
    const strong = strength(head, level, k);
    context.globalAlpha = strong * (focus && !stands(q, k) ? 0.22 : 1);
    context.strokeStyle = `rgb(${inkOf(head, k)})`;
    context.lineWidth = Math.min(0.5 + 2 * strong, Math.max(down, focus && stands(q, k) ? 2 : 0.7));
    context.beginPath();
    context.moveTo(margin, queryY(q));
    context.lineTo(width - margin, keyY(k));
    context.stroke();
  }
  context.restore();

  Object.assign(context, { fillStyle: ink, textBaseline: "middle" });
  const sides = [
    ["right", margin - 6, "query", axisLabels(head.rows, query, rows, down), queryY],
    ["left", width - margin + 6, "key", axisLabels(head.columns, key, columns, keyDown), keyY],
  ];
  for (const [textAlign, x, title, [labels, size], yOf] of sides) {
    Object.assign(context, { textAlign, globalAlpha: 1, font: `${size}px ${font}` });
    for (const [i, text] of labels) context.fillText(fitted(context, text, margin - 10), x, yOf(i));
    Object.assign(context, { globalAlpha: 0.68, font: `12px ${font}` });
    context.fillText(title, x, 9);
  }

  return {
    step: [down, null],
    remark: cut ? `the strongest ${MOST_LINES.toLocaleString("en")} lines` : "",
    at(pointer) {
      const [px, py] = within(canvas, pointer);
      const row = Math.floor((py - top) / down), column = Math.floor((py - top) / keyDown);
      if (px < width / 2) return row >= 0 && row < rows ? [query + row, null] : null;
      return column >= 0 && column < columns ? [null, key + column] : null;
    },
    marks: ([q, k]) => ({
      row: q >= query && q < query + rows && [0, queryY(q) - down / 2, margin, Math.max(down, 1)],
      column: k >= key && k < key + columns &&
        [width - margin, keyY(k) - keyDown / 2, margin, Math.max(keyDown, 1)],
    }),
  };
}

/** The [level, query, key] of the lines from the queries in view, and whether any was left out. */
function strongestLines(head, { query, rows }, stands) {
  const n = head.keys.length, faintest = head.topLevel * 0.03;
  const levels = head.levels.subarray(query * n, (query + rows) * n);
  const counts = new Uint32Array(MASKED + 1);
  for (const level of levels) counts[level]++;
  let floor = MASKED, taken = 0;
  while (floor > faintest && taken < MOST_LINES) taken += counts[--floor];
  let ties = counts[floor] - Math.max(taken - MOST_LINES, 0);
  const lines = [];
  for (let i = 0; i < levels.length; i++) {
    const level = levels[i], q = query + Math.floor(i / n), k = i % n;
    if (level === MASKED || level < faintest) continue;
    if (level > floor || (level === floor && ties-- > 0) || stands(q, k)) lines.push([level, q, k]);
  }
  return { lines, cut: taken >= MOST_LINES };
}
