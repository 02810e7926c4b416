// Lists what this browser has stored. The keys stay in its local storage, one entry each.
const PREFIX = "viz-attn/stored/";

export default function ({ data, parentElement, setTriggerValue }) {
  for (const [key, name] of data.add) {
    localStorage[PREFIX + key] ??= JSON.stringify({ key, name, time: Date.now() });
  }
  for (const key of data.drop) localStorage.removeItem(PREFIX + key);
  const items = Object.keys(localStorage)
    .filter((name) => name.startsWith(PREFIX))
    .map((name) => JSON.parse(localStorage[name]))
    .sort((a, b) => b.time - a.time);

  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const rows = items.map(({ key, name, time }) => {
    const row = make("li");
    row.append(
      make("span", { textContent: name }),
      make("time", { textContent: new Date(time).toLocaleDateString([], { dateStyle: "medium" }) }),
      make("button", {
        textContent: "Withdraw",
        ariaLabel: `Withdraw: ${name}`,
        onclick: () => setTriggerValue("key", { key, all: items.map((item) => item.key) }),
      }),
    );
    return row;
  });
  parentElement.querySelector("ul").replaceChildren(...rows);
  parentElement.querySelector("summary").textContent = `Stored from this browser (${rows.length})`;
  parentElement.querySelector("details").hidden = !data.visible || !rows.length;
}
