export default function ({ data, parentElement }) {
  const [label, input, button] = parentElement.querySelectorAll("label, input, button");
  if (input.value === data.value) return;
  label.textContent = data.label;
  input.value = data.value;
  button.textContent = "Copy";
  input.onfocus = () => input.select();
  button.onclick = () => {
    input.focus();
    // navigator.clipboard needs HTTPS, which a room's server doesn't have.
    if (!document.execCommand("copy")) return;
    button.textContent = "Copied";
    button.focus();
  };
  button.onblur = () => (button.textContent = "Copy");
}
