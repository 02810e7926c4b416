// Streamlit's side of a heatmap. It follows the scripts of charts/canvas in one module.
export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".sheet"), sheet = (root.sheet ??= new Sheet(root));
  sheet.show(data);
  live.onPress(root, data.picks, (event) => (data.picks ? sheet.pressed(event) : null));
}
