// The prediction. While the visitor types, the heatmap's preview supplies it.
export default function ({ data, parentElement }) {
  const root = parentElement.querySelector("div");
  live.showPrediction = (html) => void (root.html !== html && (root.innerHTML = root.html = html));
  live.showPrediction((outrun(data) && live.prediction) || data.html);
}
