// One square for each host. In the order of their names, a rack or a generation of nodes shows as a band.
function addMap({ hosts, kinds, states }) {
  const map = byId("map"), menu = byId("map-kind");
  hosts.sort((a, b) => collator.compare(a.name, b.name));
  const hostOf = new Map(hosts.map((host) => [element("i"), host]));
  const side = Math.sqrt((map.clientWidth * 190) / hosts.length) - 2;
  map.style.setProperty("--side", `${Math.round(Math.min(30, Math.max(7, side)))}px`);
  for (const square of hostOf.keys()) map.append(square);
  menu.append(...kinds.map((kind) => new Option(kind, kind)));

  function paint() {
    const counts = {}, column = menu.selectedIndex - 1;
    for (const [square, host] of hostOf) {
      square.className = column < 0 ? host.state : host.cells[column][0][0];
      counts[square.className] = (counts[square.className] ?? 0) + 1;
    }
    const key = ([state, words]) => element("span", {}, element("i", { className: `cell ${state}` }), `${words}: ${number(counts[state])}`);
    byId("map-legend").replaceChildren(...Object.entries(states).filter(([state]) => counts[state]).map(key));
  }

  function caption(host) {
    const told = host.cells.flatMap((cell, at) => cell.filter(([, count]) => count).map(([state, count]) => `${number(count)} ${kinds[at]} (${states[state]})`));
    return [element("b", {}, `${host.name}: `), told.join(", ") || host.detail || states[host.state]];
  }

  map.onpointerover = ({ target }) => hostOf.has(target) && byId("map-caption").replaceChildren(...caption(hostOf.get(target)));
  map.onclick = ({ target }) => {
    const host = hostOf.get(target);
    if (host?.cells.flat().some(([, count]) => count)) location.hash = linkTo({ host: host.name, ...(menu.value && { kind: menu.value }) });
  };
  menu.onchange = paint;
  paint();
}

