const PATIENCE_MS = 3000; // an answer is lost if the connection drops

export default function ({ data, parentElement, setStateValue }) {
  const box = parentElement.querySelector("textarea");
  const state = (box.state ??= { origin: null, edited: false, waiting: null, sent: null });

  const origin = JSON.stringify(data.origin);
  if (origin !== state.origin || (data.example && !state.edited)) {
    Object.assign(state, { origin, edited: false, sent: data.text });
    box.value = data.text;
  }

  function send() {
    clearTimeout(state.timer);
    state.waiting = null;
    if (!box.isConnected || box.value === state.sent) return;
    state.sent = box.value;
    state.waiting = Math.random();
    state.timer = setTimeout(send, PATIENCE_MS);
    setStateValue("edit", { text: box.value.toWellFormed(), id: state.waiting });
  }

  box.oninput = () => {
    state.edited = true;
    if (state.waiting === null) send();
  };
  box.onblur = send;
  box.onkeydown = (event) => event.stopPropagation(); // or Streamlit takes "r" as its shortcut
  window.vizAttnAnswered = (edit) => edit === state.waiting && send();
}
