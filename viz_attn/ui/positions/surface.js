// Streamlit's side of a surface. It follows the scripts of charts/canvas in one module.
export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".surface");
  (root.surface ??= new Surface(root)).show(data);
}
