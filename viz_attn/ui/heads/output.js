// `live.target` is the visitor's own output. While that is blank, the box shows the model's.

export default function ({ data, parentElement }) {
  const [box, reset] = ["textarea", "button"].map((tag) => parentElement.querySelector(tag));

  /** A box that was just emptied is left so, for what they are about to type. */
  function show() {
    const own = live.target.trim(), text = own ? live.target : box.placeholder;
    reset.hidden = !own;
    if (box.value !== text && !(box.matches(":focus") && !box.value.trim())) box.value = text;
  }

  function edit(target) {
    live.target = target;
    live.edit = live.note("target", target);
    live.follow();
    show();
  }

  live.wrote = (output) => {
    if (!live.target.trim()) box.placeholder = output ?? "";
    show();
  };
  box.oninput = () => edit(box.value.toWellFormed());
  box.onblur = () => (live.send(), show());
  box.onkeydown = (event) => event.stopPropagation(); // or Streamlit takes "r" as its shortcut
  reset.onclick = () => edit("");
  if (data.heard >= live.edit || live.target === undefined) live.target = data.target;
  if (!outrun(data) && data.target === live.target) live.wrote(data.output);
}
