// What the text box and the pictures share. It outlives them, as the visitor goes from page to page.
const live = (window.vizAttnLive ??= {
  line: null, // the secret that live.py knows this visitor by
  replacements: null, // how often the server has replaced the text
  text: "",
  edits: 0, // so far; each is known by its number
  settled: 0, // the last one that the server's own text has replaced
  previewed: 0, // the last one that the picture drew without the page
  preview: null, // the picture's: takes a text, and gives a function that draws it, or nothing
});

/** The answer of the function that Python has set to listen for this picture, if there is one. */
async function ask(line, picture, question) {
  const request = { method: "POST", headers: { "x-line": line }, body: JSON.stringify({ picture, ...question }) };
  const response = await fetch("live", request).catch(() => null);
  return response?.status === 200 ? response : null;
}

/** Whether the page ran on an older text than the picture already shows. */
function outrun({ replacements, edit }) {
  return replacements === live.replacements && edit < live.previewed;
}
