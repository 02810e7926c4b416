// Streamlit's side of a heatmap. It follows the scripts of charts/canvas in one module.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".sheet");
  (root.sheet ??= new Sheet(root)).show(data, data.picks ? (cell) => setTriggerValue("cell", cell) : null);
}
