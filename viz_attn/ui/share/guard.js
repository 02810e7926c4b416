// While this is on the page, the browser asks before a reload or a close.
export default function () {
  const ask = (event) => event.preventDefault();
  addEventListener("beforeunload", ask);
  return () => removeEventListener("beforeunload", ask);
}
