// Streamlit adds a history entry whenever the address changes, which here is every keystroke.
// Make changes within a page replace its entry, so that Back leads to the previous page, and space
// them out, since browsers refuse more than about ten a second.
if (!window.vizAttnHistory) {
  window.vizAttnHistory = true;
  const push = history.pushState.bind(history);
  let pending = null;
  const flush = () => {
    if (pending?.pathname === location.pathname) history.replaceState({}, "", pending);
    pending = null;
  };
  history.pushState = (state, title, address) => {
    const next = new URL(address, location.href);
    if (next.pathname !== location.pathname) {
      flush();
      return push(state, title, address);
    }
    if (!pending) setTimeout(flush, 150);
    pending = next;
  };
}

export default function ({ data }) {
  live.box?.answered(data.edit);
}
