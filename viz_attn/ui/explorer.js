// Streamlit's side of the explorer. It follows the scripts of charts/canvas in one module.

const SETTLE_MS = 120; // a change that needs nothing from the server is reported after its picture
const IDLE_MS = 400;

export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector(".explorer");
  const host = (root.host ??= { explorer: new Explorer(root, (...change) => host.report(...change)) });

  host.report = (view, hasHead, wants = null) => {
    clearTimeout(host.timer);
    const id = (host.reported = Math.random());
    const send = () => root.isConnected && setStateValue("report", { id, view, wants });
    if (hasHead) host.timer = setTimeout(send, SETTLE_MS);
    else send();
  };

  const behind = (header) => host.reported !== undefined && header.heard !== host.reported;
  const header = host.explorer.show(data, behind);
  if (behind(header)) return;
  clearTimeout(host.timer);
  if (header.more && header.only !== null) {
    host.timer = setTimeout(() => host.report(null, false, header.id), IDLE_MS);
  }
}
