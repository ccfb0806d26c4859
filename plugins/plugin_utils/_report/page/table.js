// The list of findings and its controls.
const PAGE_LENGTH = 25;
const MENUS = ["state", "kind", "trend"];

// Puts changes into the address. A step is what Back undoes.
function note(changes, isStep, place = "#findings") {
  const view = currentView();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) view.delete(name);
    else view.set(name, value);
  }
  history[isStep ? "pushState" : "replaceState"](Object.keys(changes)[0], "", `${place}?${view}`);
}

function change(name, value, isStep = true) {
  note({ [name]: value || null, ...(name !== "page" && { page: null }), open: null }, isStep);
  showTable();
}

function addControls() {
  const all = data.findings.concat(data.earlier), states = new Set(data.findings.map((one) => one.state));
  const choices = {
    state: [...Object.keys(data.state_groups), ...Object.keys(STATES)].filter((one) => one.split(",").some((state) => states.has(state))),
    kind: [...new Set(all.map((one) => one.kind))].sort(),
    trend: Object.keys(TRENDS).filter((state) => all.some((one) => one.trend?.state === state)),
  };
  for (const name of MENUS) {
    byId(name).append(...choices[name].map((value) => new Option(FILTERS[name].words(value), value)));
    byId(name).hidden = !choices[name].length;
  }
  for (const name of [...MENUS, "sort"]) byId(name).onchange = () => change(name, byId(name).value);
  byId("q").oninput = () => change("q", byId("q").value, history.state !== "q"); // a search is one step, not one for each letter
  for (const [name, { title, unit }] of Object.entries(COLUMNS)) {
    const [first, second] = unit ? [`-${name}`, name] : [name, `-${name}`];
    const onclick = () => change("sort", currentView().get("sort") === first ? second : first);
    byId("table").tHead.rows[0].append(element("th", { className: `c-${name}` }, element("button", { type: "button", onclick }, title)));
    byId("sort").append(new Option(`${title}${unit ? ", most first" : ""}`, first), new Option(`${title}, ${unit ? "least first" : "reversed"}`, second));
  }
}

function showControls(view) {
  if (byId("q").value !== (view.get("q") ?? "")) byId("q").value = view.get("q") ?? "";
  for (const name of MENUS) {
    const value = (byId(name).value = view.get(name) ?? "");
    if (byId(name).selectedIndex < 0) byId(name).append(new Option(FILTERS[name].words(value), value, false, true));
  }
  const [order, direction] = orderOf(view);
  byId("sort").value = order ? view.get("sort") : "";
  for (const heading of byId("table").tHead.rows[0].cells) {
    if (heading.className === `c-${order}`) heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    else heading.removeAttribute("aria-sort");
  }
  const chip = ([name, value]) => {
    const words = FILTERS[name].words(value) || "none", rest = [...view].filter(([other]) => ![name, "page", "open"].includes(other));
    return element("a", { className: "pill kept", href: linkTo(rest), title: "Drop this filter" }, `${FILTERS[name].title}: ${words.length > 40 ? `${words.slice(0, 40)}…` : words} ✕`);
  };
  byId("chips").replaceChildren(...filtersOf(view).map(chip));
  byId("clear").hidden = !filtersOf(view).length;
}

// A button that is really disabled would drop the keyboard's focus.
function showPager(page, pages, count) {
  byId("place").textContent = `${number((page - 1) * PAGE_LENGTH + 1)} to ${number(Math.min(page * PAGE_LENGTH, count))}`;
  byId("place").parentNode.hidden = pages < 2;
  for (const [name, wanted] of [["earlier", page - 1], ["later", page + 1]]) {
    const exists = wanted >= 1 && wanted <= pages;
    byId(name).setAttribute("aria-disabled", !exists);
    byId(name).onclick = () => {
      if (!exists) return;
      change("page", wanted);
      byId("findings").scrollIntoView();
    };
  }
}

function showRows(findings, open) {
  byId("table").tBodies[0].replaceChildren();
  byId("table").hidden = !findings.length;
  for (const finding of findings) {
    const row = byId("table").tBodies[0].appendChild(rowOf(finding));
    if (open.has(finding.id)) toggle(row, finding);
    row.onclick = () => {
      toggle(row, finding);
      open[row.matches(".open") ? "add" : "delete"](finding.id);
      note({ open: [...open].filter(Boolean).join(",") }, !location.hash.startsWith("#findings"));
    };
  }
}

function showTable() {
  const view = currentView(), shown = selected(view), count = shown.length, total = data.findings.length;
  const pages = Math.ceil(count / PAGE_LENGTH), page = Math.max(1, Math.min(pages, parseInt(view.get("page"), 10) || 1));
  const all = `${number(total)} ${data.unlisted.length ? "listed " : ""}finding${total === 1 ? "" : "s"}`;
  byId("count").textContent = shown.some(isEarlier) ? `${number(count)} from earlier reports` : filtersOf(view).length ? `${number(count)} of ${all}` : all;
  byId("gaps").replaceChildren(...[...aboutHosts(view), ...aboutUnlisted(view)].map((text) => element("li", {}, text)));
  showControls(view);
  showPager(page, pages, count);
  showRows(shown.slice((page - 1) * PAGE_LENGTH, page * PAGE_LENGTH), new Set(view.get("open")?.split(",") ?? (count === 1 ? [shown[0].id] : [])));
}

