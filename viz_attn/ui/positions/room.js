// Even with zooming off, Plotly swallows the wheel over a surface. It should scroll the page.
const passWheel = (event) => event.target.closest(".js-plotly-plot") && event.stopPropagation();
addEventListener("wheel", passWheel, { capture: true, passive: true });

// Plotly frames a surface by its height alone, so Python must know the width to fill it.
export default function ({ data: { room, most }, parentElement }) {
  window.onresize = () => {
    const found = Math.max(Math.min(Math.round(innerWidth / 100) * 100, most), 100);
    if (found !== room && parentElement.isConnected) live.tell("room", (room = found));
  };
  onresize();
}
