// What the pictures share. The files of this folder are joined into one module by `source`.
// A cell arrives as a level in 16 bits, and its colour follows that. The last levels stand for keys,
// such as "masked". In the explorer, a level is the square root of a weight.

const MASKED = 65535;
const [INDIGO, ORANGE, GREY] = [[91, 88, 240], [232, 113, 10], [138, 138, 150]]; // as in colours.py

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const weightOf = (level) => (level / (MASKED - 1)) ** 2;

function printed(level) {
  if (level === MASKED) return "masked";
  if (level === 0) return "0";
  const weight = weightOf(level);
  return weight < 0.0005 ? "< 0.001" : weight.toFixed(3);
}

/** From -1 to 1, as in colours.py. A key that is set aside is on a fixed scale of its own. */
function strength({ zero, topLevel, aside }, level, key) {
  return Math.min((level - zero) / ((aside && key === 0 ? MASKED : topLevel) - zero), 1);
}

function inkOf({ aside, colours }, key, strength = 1) {
  return aside && key === 0 ? GREY : strength < 0 ? ORANGE : colours.weight;
}

const isLight = (colour) => colour.match(/[\d.]+/g)[1] > 127;

/** How to draw inside this element. On a dark page, weights glow a little lighter. */
function lookOf(root) {
  const { color, fontFamily } = getComputedStyle(root), dark = isLight(color);
  const weight = INDIGO.map((channel) => Math.round(channel + (255 - channel) * 0.35 * dark));
  /** Black or white, whichever has a contrast of 4.5 on a cell of this strength. */
  const letters = (strength) => ((dark ? strength > -0.78 && strength < 0.72 : strength > 0.94) ? "white" : "black");
  return { ink: color, font: fontFamily, colours: { weight, letters } };
}

/** Draw again at a new width, and in a new theme: heatmap.css makes that a transition. */
function keepDrawn(root, draw) {
  let width = root.clientWidth;
  new ResizeObserver(() => width !== (width = root.clientWidth) && draw()).observe(root);
  root.addEventListener("transitionend", ({ target }) => target === root && draw());
}

function fromBase64(text) {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function place(node, left, top, width, height) {
  const px = (length) => `${length}px`;
  Object.assign(node.style, { left: px(left), top: px(top), width: px(width), height: px(height) });
  return node;
}

function within(node, { clientX, clientY }) {
  const { left, top } = node.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/** A cleared context that draws in CSS pixels, sharp on any screen. */
function blank(canvas, width, height) {
  const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
  }
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

const scratch = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

/** An image from `rgba(row, column)`, which gives a pixel made by `pack`. The next call reuses it. */
function bitmap(width, height, rgba) {
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  for (let row = 0, at = 0; row < height; row++) {
    for (let column = 0; column < width; column++) pixels[at++] = rgba(row, column);
  }
  Object.assign(scratch.canvas, { width, height });
  scratch.putImageData(image, 0, 0);
  return scratch.canvas;
}

const pack = (ink, alpha) => ink[0] | (ink[1] << 8) | (ink[2] << 16) | ((alpha * 255 + 0.5) << 24);

/** A key's colour or stripes, as a fill. */
function fillOf(context, { colour, pattern }, gap) {
  if (!pattern) return colour;
  const side = Math.round(gap * devicePixelRatio), lean = pattern === "/" ? 1 : side - 1;
  const ink = colour.match(/\w\w/g).map((pair) => parseInt(pair, 16));
  const tile = bitmap(side, side, (y, x) => pack(ink, (y + lean * x) % side < devicePixelRatio));
  const fill = context.createPattern(tile, "repeat");
  fill.setTransform(new DOMMatrix().scale(1 / devicePixelRatio));
  return fill;
}

/** Put the elements that mark a row, a column and a pin on these boxes, or hide them. */
function mark(stage, boxes) {
  for (const name of ["row", "column", "pin"]) {
    const node = stage.querySelector(`.${name}`);
    node.hidden = !boxes[name];
    if (boxes[name]) place(node, ...boxes[name]);
  }
}

/** Show a text under the pointer. No text hides it. */
function showTip(root, text, pointer) {
  const tip = Object.assign(root.querySelector(".tip"), { hidden: !text, textContent: text });
  if (!text) return;
  const [x, y] = within(root, pointer);
  Object.assign(tip.style, { left: `${clamp(x + 14, 0, root.clientWidth - tip.offsetWidth)}px`, top: `${y + 18}px` });
}

function fitted(context, text, width) {
  if (context.measureText(text).width <= width) return text;
  const letters = [...text];
  do letters.pop();
  while (letters.length > 1 && context.measureText(`${letters.join("")}…`).width > width);
  return `${letters.join("")}…`;
}

/** The labels of an axis as [index, text], and their size: tokens if they fit, else round positions. */
function axisLabels({ labels, positions }, first, count, step) {
  const shown = Array.from({ length: count }, (_, i) => first + i);
  if (labels && step >= 9) return [shown.map((i) => [i, labels[i]]), clamp(Math.floor(step) + 1, 10, 13)];
  const every = [1, 2, 5, 10, 20, 50, 100, 200, 500].find((n) => n * step >= 28) ?? 1000;
  return [shown.filter((i) => positions[i] % every === 0).map((i) => [i, `${positions[i]}`]), 11];
}
