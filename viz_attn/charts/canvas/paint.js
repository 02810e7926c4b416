// What the pictures share. The files of this folder are joined into one module by explorer.py.
// A weight arrives as a level: its square root in 16 bits, with the last level for "masked".
// Colour follows the level too, so that small weights stay visible beside a large one.

const MASKED = 65535;
const GREY = [128, 128, 140];

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const weightOf = (level) => (level / (MASKED - 1)) ** 2;

function printed(level) {
  if (level === MASKED) return "masked";
  if (level === 0) return "0";
  const weight = weightOf(level);
  return weight < 0.0005 ? "< 0.001" : weight.toFixed(3);
}

/** How opaque a level is, from 0 to 1. A key that is set aside is on a fixed scale of its own. */
function strength(head, level, key) {
  return Math.min(level / (head.aside && key === 0 ? MASKED : head.topLevel), 1);
}

function inkOf(head, key) {
  return head.aside && key === 0 ? GREY : head.colours.weight;
}

const isLight = (colour) => colour.match(/[\d.]+/g)[1] > 127;

/** The colours for a page with text of this colour. On a dark page, weights glow a little lighter. */
function palette({ weight, masked }, text) {
  const dark = isLight(text);
  const lit = weight.map((channel) => Math.round(channel + (255 - channel) * 0.35));
  return { weight: dark ? lit : weight, masked, strongText: dark ? "black" : "white" };
}

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function place(node, left, top, width, height) {
  const px = (length) => `${length}px`;
  Object.assign(node.style, { left: px(left), top: px(top), width: px(width), height: px(height) });
  return node;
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

/** Turn everything drawn so far into stripes. */
function stripe(context, colour, gap) {
  const side = Math.round(gap * devicePixelRatio);
  const tile = bitmap(side, side, (y, x) => ((y + x) % side < devicePixelRatio ? pack(GREY, 1) : 0));
  Object.assign(scratch, { globalCompositeOperation: "source-in", fillStyle: colour });
  scratch.fillRect(0, 0, side, side);
  context.save();
  context.resetTransform();
  context.globalCompositeOperation = "source-in";
  context.fillStyle = context.createPattern(tile, "repeat");
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  context.restore();
}

function fitted(context, text, width) {
  if (context.measureText(text).width <= width) return text;
  const letters = [...text];
  do letters.pop();
  while (letters.length > 1 && context.measureText(`${letters.join("")}…`).width > width);
  return `${letters.join("")}…`;
}

/** The labels of an axis as [position, text]: tokens if they fit, else round positions. */
function axisLabels(labels, first, count, step) {
  const positions = Array.from({ length: count }, (_, i) => first + i);
  if (step >= 9) return positions.map((i) => [i, labels[i]]);
  const every = [5, 10, 20, 50, 100, 200, 500].find((n) => n * step >= 28) ?? 1000;
  return positions.filter((i) => i % every === 0).map((i) => [i, `${i}`]);
}

const labelSize = (step) => (step >= 9 ? clamp(Math.floor(step) + 1, 10, 13) : 11);
