// One square for each host. In the order of their names, a rack or a generation of nodes shows as a band.
const hostOf = new Map();

function caption({ name, state, cells }) {
  const told = cells.flatMap((cell, at) => cell.filter(([, count]) => count).map(([one, count]) => `${number(count)} ${data.kinds[at]} (${data.host_states[one]})`));
  return `${name}: ${told.join(", ") || data.host_states[state]}`;
}

// The map is one stop for the Tab key, and the arrows move inside it.
function moveOnMap(event) {
  const squares = [...hostOf.keys()].filter((one) => one.offsetParent);
  const across = getComputedStyle(byId("map")).gridTemplateColumns.split(" ").length;
  const next = squares[squares.indexOf(event.target) + { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key]];
  if (!next || event.altKey || event.metaKey) return; // with those, an arrow is Back
  event.preventDefault();
  [event.target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
}

function addMap() {
  const map = byId("map"), menu = byId("map-kind");
  for (const host of data.hosts.sort((a, b) => collator.compare(a.name, b.name))) {
    hostOf.set(map.appendChild(element("a", { title: caption(host) })), host);
  }
  const side = Math.sqrt((map.clientWidth * 190) / hostOf.size) - 2;
  map.style.setProperty("--side", `${Math.round(Math.min(30, Math.max(7, side)))}px`);
  for (const name of ["pointerover", "focusin"]) {
    map.addEventListener(name, ({ target }) => hostOf.has(target) && byId("map-caption").replaceChildren(target.title));
  }
  map.onkeydown = moveOnMap;
  menu.append(...data.kinds.map((kind) => new Option(kind, kind)));
  menu.onchange = () => {
    note({ map: menu.value || null }, true, "#pool");
    showMap();
  };
}

function showMap() {
  const counts = {}, column = data.kinds.indexOf(currentView().get("map")), kind = data.kinds[column];
  byId("map-kind").value = kind ?? "";
  for (const [square, host] of hostOf) {
    const className = kind ? host.cells[column][0][0] : host.state;
    Object.assign(square, { className, tabIndex: -1, href: linkTo({ host: host.name, ...(kind && { kind, map: kind }) }) });
    counts[className] = (counts[className] ?? 0) + 1;
  }
  const states = Object.entries(data.host_states).filter(([state]) => counts[state]);
  byId("map").querySelector(`.${states[0][0]}`).tabIndex = 0; // the gravest
  const key = ([state, words]) => element("span", {}, element("i", { className: `cell ${state}` }), `${words}: ${number(counts[state])}`);
  byId("map-legend").replaceChildren(...states.map(key));
}

