// A heatmap's colour scale, and its keys. It is page text, so it wraps on a phone.

function writeLegend(node, { scale, keyed, aside, colours }, remark) {
  const swatch = (className, background, label) => {
    const item = element("span", "", className);
    item.append(Object.assign(element("i"), { style: `background: ${background}` }), label);
    return item;
  };
  const parts = [];
  if (scale) {
    const { weight } = colours, ticks = element("span", "", "ticks");
    const short = (tick) => `${Math.abs(tick) >= 100 ? Math.round(tick) : +tick.toPrecision(2)}`;
    ticks.append(...scale.ticks.map((tick) => element("span", short(tick).replace("-", "−"))));
    const against = scale.ticks[0] < 0 ? `rgb(${ORANGE}),` : "";
    const shades = `linear-gradient(to right, ${against} transparent, rgb(${weight}))`;
    parts.push(element("span", scale.name), swatch("scale", shades, ticks));
  }
  for (const { name, colour, pattern, opacity } of keyed) {
    const ink = `color-mix(in srgb, ${colour} ${100 * opacity}%, transparent)`;
    const stripes = `repeating-linear-gradient(${pattern === "/" ? 135 : 45}deg, ${ink} 0 1px, transparent 1px 5px)`;
    parts.push(swatch("key", pattern ? stripes : ink, name));
  }
  if (aside) parts.push(swatch("key", `linear-gradient(to right, transparent, rgb(${GREY}))`, "set aside, 0 to 1"));
  node.replaceChildren(...parts, element("span", remark));
}
