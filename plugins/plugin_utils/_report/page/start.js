const STALE_SECONDS = 36 * 3600; // a nightly report that has missed a night

async function unpack(text) {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function follow(table) {
  const [place, query] = location.hash.split("?");
  if (place !== "#findings") return;
  table.show(new URLSearchParams(query));
  byId("findings").scrollIntoView();
}

const age = (Date.now() - Date.parse(byId("made").dateTime)) / 1000;
if (age > STALE_SECONDS) byId("made").after(tag("advice", `${span(age)} old`));

const data = await unpack(byId("data").textContent);
for (const part of document.querySelectorAll(".scripted")) part.hidden = false;
byId("waiting").hidden = true;
if (byId("map")) addMap(data);
const table = new Table(data);
table.show(new URLSearchParams());
follow(table);
addEventListener("hashchange", () => (location.hash ? follow(table) : table.show(new URLSearchParams())));
// A link to the view that is already shown changes no address, but must still lead to it.
addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && follow(table));
document.body.dataset.ready = "";
