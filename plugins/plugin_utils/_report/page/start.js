const STALE_SECONDS = 36 * 3600; // a nightly report that has missed a night

function follow() {
  showTable();
  if (byId("map")) showMap();
  const place = byId(location.hash.slice(1).split("?")[0]);
  place?.scrollIntoView();
  if (place) Object.assign(place, { tabIndex: -1 }).focus({ preventScroll: true });
}

// The newer clipboard is closed to a page that came by plain http.
function copy(button) {
  getSelection().selectAllChildren(button.previousElementSibling);
  if (document.execCommand("copy")) button.textContent = "Copied";
  button.onblur = () => (button.textContent = "Copy");
}

const age = (Date.now() - Date.parse(byId("made").dateTime)) / 1000;
if (age > STALE_SECONDS) byId("made").after(tag("advice", `${span(age)} old`));

for (const part of document.querySelectorAll(".scripted")) part.hidden = false;
byId("waiting").hidden = true;
if (byId("map")) addMap();
addControls();
follow();
addEventListener("hashchange", follow);
addEventListener("click", ({ target }) => {
  // A link to the view that is already shown changes no address, but must still lead to it.
  if (target.closest("a")?.hash === location.hash) follow();
  if (target.matches(".command button")) copy(target);
});
document.body.dataset.ready = "";
