// The text, coloured by one row of the map (what a token attends to) or by one column.

class Strip {
  /** `axis` is the side that its tokens are on: 1 for keys, 0 for queries. */
  constructor(node, axis, explorer) {
    Object.assign(this, { node, axis, text: node.querySelector("p") });
    const token = ({ target }) => {
      const index = this.spans.indexOf(target);
      return index < 0 ? null : axis ? [null, index] : [index, null];
    };
    this.text.onpointermove = (event) => token(event) && explorer.point(token(event), event, this);
    this.text.onpointerleave = () => explorer.point(null);
    this.text.onclick = (event) => token(event) && explorer.togglePin(token(event));
  }

  write({ labels, gaps, added, unknown, unread }) {
    this.spans = labels.map((label) => element("span", label));
    this.kinds = labels.map(() => "");
    for (const i of added) {
      this.kinds[i] += " added";
      this.spans[i].title = "Not typed: a mark that the model needs, as for the start or the end";
    }
    for (const i of unknown) {
      this.kinds[i] += " unknown";
      this.spans[i].title = "Unknown to the model";
    }
    const pieces = this.spans.flatMap((span, i) => [gaps[i], span, labels[i].endsWith("↵") && "\n"]);
    const rest = unread && Object.assign(element("s", unread), { title: "Not read by the model" });
    this.text.replaceChildren(...[...pieces, rest].filter(Boolean));
  }

  colour(head, [query, key]) {
    const n = head.keys.length, { axis } = this;
    const own = head.cross ? [query, key][axis] : [key, query][axis];
    const found = this.spans.map((span, i) => {
      const [q, k] = axis ? [query, i] : [i, key];
      const level = head.levels[q * n + k], masked = level === MASKED;
      const alpha = masked ? 0 : strength(head, level, k);
      const marks = `${masked ? " masked" : ""}${i === own ? " focus" : ""}`;
      span.className = this.kinds[i] + marks;
      span.style.color = masked ? "" : head.colours.letters(alpha);
      span.style.backgroundColor = `rgba(${inkOf(head, k)},${alpha.toFixed(2)})`;
      return [masked ? 0 : level, i];
    });
    const labels = axis ? head.keys : head.queries;
    const top = found.filter(([level]) => weightOf(level) >= 0.0005).sort((a, b) => b[0] - a[0]);
    const quoted = (label) => label.replace(/^\p{P}+$/u, "“$&”"); // or ". 0.998" reads badly
    const named = top.slice(0, 3).map(([level, i]) => `${quoted(labels[i])} ${printed(level)}`);
    this.node.querySelector("b").textContent = axis
      ? `“${head.queries[query]}” attends to`
      : `“${head.keys[key]}” is attended to by`;
    this.node.querySelector(".hint").textContent = head.exact ? named.join(" · ") || "nothing" : "";
    this.centre = this.spans[own];
  }

  /** Bring the token in focus into view, in a text that scrolls. */
  reveal() {
    const { text, centre } = this;
    const top = centre.offsetTop - text.scrollTop;
    if (top < 0 || top + centre.offsetHeight > text.clientHeight) {
      text.scrollTop = centre.offsetTop - text.clientHeight / 3; // on the second of three lines
    }
  }
}
