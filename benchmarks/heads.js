// Runs in the page: counts the bytes that arrive, and times a change until its frame is presented.

window.received = 0;
window.WebSocket = class extends WebSocket {
  constructor(...options) {
    super(...options);
    this.addEventListener("message", ({ data }) => (window.received += data.byteLength ?? data.size));
  }
};

const plainFetch = fetch;
window.fetch = async (...request) => {
  const response = await plainFetch(...request);
  if (request[0] === "live") window.received += +response.headers.get("content-length");
  return response;
};

function find(key, selector) {
  const nodes = [...document.querySelectorAll(`.st-key-${key} *`)];
  return nodes.find((node) => node.shadowRoot)?.shadowRoot.querySelector(selector);
}

/** What is drawn, or nothing while the enlarged head is still a stand-in made from its thumbnail. */
function picture() {
  if (find("explorer", ".stage").ariaBusy === "true") return null;
  return ["figcaption", ".attends p", ".attended p"].map((part) => find("explorer", part).textContent).join();
}

/** The frame that first shows a new picture gets a dot, and Element Timing says when it was shown. */
window.timeToPaint = (act) =>
  new Promise((resolve) => {
    const before = picture(), start = performance.now();
    const dot = Object.assign(document.createElement("div"), { textContent: "." });
    dot.style.cssText = "position:fixed;inset:0 auto auto 0;width:20px;height:20px;contain:strict";
    dot.setAttribute("elementtiming", "dot");
    const observer = new PerformanceObserver((list) => {
      const shown = list.getEntries().find(({ element }) => element === dot);
      if (!shown) return;
      observer.disconnect();
      dot.remove();
      resolve(shown.renderTime - start);
    });
    observer.observe({ type: "element" });
    const check = () =>
      [null, before].includes(picture()) ? requestAnimationFrame(check) : document.documentElement.append(dot);
    act();
    requestAnimationFrame(check);
  });

window.enter = (text, key = "text_box") => {
  const box = find(key, "textarea");
  box.value = text;
  box.dispatchEvent(new Event("input"));
};

window.choose = (name) => find("explorer", `[aria-label="${name}"]`).click();
