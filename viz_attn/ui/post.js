// The browser's end of the post, and the only writer of the address bar. Streamlit's own would add
// a history entry for each change, and to whichever page is showing when the change arrives.
const WRITE_MS = 150; // browsers refuse more than about ten addresses a second
const RESEND_MS = 2000; // what is sent without a connection is lost

function pageInAddress() {
  const last = location.pathname.split("/").findLast(Boolean);
  return live.pages.includes(last) ? last : "";
}

function start() {
  // An edit that is sent while the page changes calls that off. So it goes now, or after the answer.
  addEventListener("click", ({ target }) => target.closest("a") && live.leave(), true);
  // Streamlit closes the page menu after a choice only on what it takes for a phone. A press beside it always does.
  const pressBeside = () => document.querySelector(".stMain").dispatchEvent(new MouseEvent("mousedown", { bubbles: true }));
  addEventListener("click", ({ target }) => target.closest("[data-testid=stSidebarNavLink]") && pressBeside());
  addEventListener("popstate", () => live.leave());
  addEventListener("beforeunload", (event) => live.guard && event.preventDefault());
  setInterval(() => live.outbox[0]?.[0] <= live.sent && live.post(live.outbox), RESEND_MS);
  live.onPress(document, "example", ({ target }) => target.closest("[class*=st-key-example-]")?.className.match(/example-(\d+)/)[1]);
  // The server may have restarted. Find that out now, or the next click would be for a lost session.
  const app = document.querySelector(".stApp");
  const watcher = new MutationObserver(() => app.dataset.testConnectionState === "CONNECTED" && live.tell("reconnected", null));
  watcher.observe(app, { attributeFilter: ["data-test-connection-state"] });
}

function receipt({ line, heard, pages }, post) {
  const known = live.line;
  Object.assign(live, { line, pages, post, outbox: live.outbox.filter(([number]) => number > heard) });
  if (!known) start();
  if (known ? line !== known : live.edit === Infinity) {
    const text = live.own ? live.text : null;
    live.edit = live.tell("resume", { page: pageInAddress(), query: location.search.slice(1), text, aside: live.aside });
  }
}

function write({ line, heard, page, address }) {
  live.writing = null;
  if (address === null || line !== live.line || heard < live.count || page !== pageInAddress()) return;
  const embedding = [...new URLSearchParams(location.search)].filter(([name]) => name.startsWith("embed"));
  const query = [address, String(new URLSearchParams(embedding))].filter(Boolean).join("&");
  history.replaceState({ visit: live.visit }, "", location.pathname + (query && `?${query}`));
}

// Streamlit mounts the parts of a run in any order.
export default function ({ data, setStateValue }) {
  if (data.pages) return receipt(data, (events) => setStateValue("events", events));
  live.answered(data.heard);
  if (!("address" in data)) return;
  Object.assign(live, { guard: data.guard, last: data });
  live.writing ??= setTimeout(() => write(live.last), WRITE_MS);
}
