// The list of findings. Its filters live in the address, so that a view can be linked to, and Back works.
const PAGE_LENGTH = 25;
const STATES = {
  failed: "failed", held_back: "held back", advice: "advice", leak: "leak", would_clear: "would clear",
  unknown: "unknown", cleared: "cleared", kept: "spared", gone: "gone", unverified: "not looked for",
};
const TRENDS = { new: "new", recurring: "came back", persisting: "as before", gone: "gone", unverified: "not looked for" };
const RANKS = Object.fromEntries(Object.keys(STATES).map((state, rank) => [state, rank]));
const MENUS = { verdict: STATES, kind: {}, outcome: { ...STATES, none: "nothing done" }, trend: TRENDS };

// What is only in the last report has no evidence or cost, and shows only when it is asked for.
const isEarlier = (finding) => finding.cost === undefined;
const stateOf = (one) => (isEarlier(one) ? one.trend.state : one.outcome === "none" ? one.verdict : one.outcome);
const costOf = (part) => (finding) => finding.cost?.[part] ?? 0;
const userOf = (finding) => (finding.owner ?? "").split("@")[0];

const COLUMNS = {
  state: { title: "State", value: (finding) => RANKS[stateOf(finding)] },
  kind: { title: "Kind", value: (finding) => finding.kind },
  host: { title: "Host", value: (finding) => finding.host },
  subject: { title: "Subject", value: (finding) => finding.subject },
  owner: { title: "Owner", value: userOf },
  age_seconds: { title: "Age", value: (finding) => finding.age_seconds ?? 0, words: span, unit: "old" },
  cpus: { title: "Cores", value: costOf("cpus"), words: number, unit: "cores" },
  memory_bytes: { title: "Memory", value: costOf("memory_bytes"), words: size, unit: "memory" },
  disk_bytes: { title: "Disk", value: costOf("disk_bytes"), words: size, unit: "disk" },
};

const field = (name) => (finding, wanted) => finding[name] === wanted;
const FILTERS = {
  ...Object.fromEntries(
    ["id", "host", "kind", "verdict", "reason", "outcome", "outcome_reason", "prevention"].map((name) => [name, field(name)]),
  ),
  user: (finding, wanted) => userOf(finding) === wanted,
  trend: (finding, wanted) => finding.trend?.state === wanted,
  returned: (finding) => finding.trend?.returns > 0,
  lost: (finding, part) => finding.cost?.[part] > 0 && ["leak", "advice"].includes(finding.verdict),
};

function searchText(one) {
  const parts = [one.id, one.host, one.kind, one.subject, one.owner, one.reason, one.evidence, one.outcome_detail];
  return (one.text ??= [...parts, ...Object.values(one.details ?? {}).map(detailText)].join("\n").toLowerCase());
}

function detailText(value) {
  if (Array.isArray(value)) return value.map(detailText).join(", ");
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

function selected(findings, view) {
  const tests = [...view].filter(([name]) => Object.hasOwn(FILTERS, name));
  const words = (view.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  return findings.filter(
    (one) =>
      (view.has("trend") || !isEarlier(one)) &&
      tests.every(([name, wanted]) => FILTERS[name](one, wanted)) &&
      words.every((word) => searchText(one).includes(word)),
  );
}

function orderOf(view) {
  const wanted = view.get("sort") ?? "", name = wanted.replace(/^-/, "");
  return Object.hasOwn(COLUMNS, name) ? [name, wanted.startsWith("-") ? -1 : 1] : ["state", 1];
}

function sorted(findings, name, direction) {
  const keyed = findings.map((finding) => [COLUMNS[name].value(finding), finding]);
  const compare = typeof keyed[0]?.[0] === "string" ? collator.compare : (a, b) => a - b;
  return keyed.sort(([a], [b]) => (a === b ? 0 : direction * compare(a, b))).map((pair) => pair[1]);
}

function evidenceOf(finding) {
  const told = (heading, text) => text && element("p", {}, element("b", {}, `${heading} `), ...prose(text, finding));
  const why = { leak: "Evidence.", advice: "What to look at.", unknown: "Why it cannot be told.", kept: "Why it was spared." };
  const earlier = { gone: "It was looked for, and is no longer there.", unverified: "This run could not look for it, so it may still be there." };
  const link = (name, value) => value && element("a", { href: linkTo({ [name]: value }) }, value);
  const firstSeen = finding.first_seen ?? finding.trend?.first_seen;
  const facts = {
    subject: finding.subject,
    host: link("host", finding.host),
    owner: finding.owner && element("a", { href: linkTo({ user: userOf(finding) }) }, finding.owner),
    reason: link("reason", finding.reason),
    outcome: finding.outcome_reason && `${finding.outcome}, ${finding.outcome_reason}`,
    "held by": link("id", finding.held_by),
    "first reported": firstSeen && moment(firstSeen),
    "last reported": finding.last_seen && moment(finding.last_seen),
    "returns of this cause": finding.trend?.returns && number(finding.trend.returns),
    id: link("id", finding.id),
  };
  const details = Object.entries(finding.details ?? {}).map(([name, value]) => [name.replaceAll("_", " "), detailText(value)]);
  const list = [...Object.entries(facts), ...details].filter(([, value]) => value);
  const cell = element(
    "td",
    { colSpan: Object.keys(COLUMNS).length },
    isEarlier(finding) ? told("In an earlier report.", earlier[stateOf(finding)]) : told(why[finding.verdict], finding.evidence),
    told("Outcome.", finding.outcome_detail),
    told("To prevent it.", finding.prevention),
    element("dl", {}, ...list.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)])),
  );
  return element("tr", { className: "evidence" }, cell);
}

function rowOf(finding, domain) {
  const state = stateOf(finding), trend = finding.trend?.state;
  const command = finding.details?.command;
  const aside = typeof command === "string" && element("span", { className: "soft" }, ` ${command.slice(0, 200)}`);
  const className = /^(\/|\w:\\)/.test(finding.subject) ? "path" : "";
  const subject = element("span", { className }, element("bdi", { dir: "ltr" }, finding.subject, aside));
  const opener = element("button", { type: "button" }, subject);
  opener.setAttribute("aria-expanded", false);
  const own = {
    host: finding.host.endsWith(domain) ? finding.host.slice(0, finding.host.length - domain.length) : finding.host,
    state: tag(state, STATES[state]),
    subject: element("div", {}, opener, ["new", "recurring"].includes(trend) && tag(trend, TRENDS[trend])),
  };
  const cells = Object.entries(COLUMNS).map(([name, column]) => {
    const value = column.value(finding);
    const cell = element("td", { className: `c-${name}` }, own[name] ?? (value && (column.words ?? String)(value)));
    if (column.unit) cell.dataset.unit = name === "cpus" && value === 1 ? "core" : column.unit;
    else if (name !== "state") cell.title = value;
    return cell;
  });
  const row = element("tr", { className: "row" }, ...cells);
  row.onclick = () => {
    const isOpen = row.classList.toggle("open");
    opener.setAttribute("aria-expanded", isOpen);
    if (isOpen) row.after(evidenceOf(finding));
    else row.nextSibling.remove();
  };
  return row;
}

class Table {
  constructor({ findings, earlier, hosts }) {
    const domains = new Set(hosts.map(({ name }) => name.match(/\.[a-z].*/i)?.[0] ?? ""));
    this.domain = domains.size === 1 ? [...domains][0] : ""; // one that all hosts share only takes room
    const costliest = (a, b) => ["cpus", "memory_bytes", "disk_bytes"].reduce((order, part) => order || b.cost[part] - a.cost[part], 0);
    this.total = findings.length;
    this.findings = findings.sort(costliest).concat(earlier);
    this.view = new URLSearchParams();
    byId("q").parentNode.hidden = !this.findings.length;
    this.addMenus();
    this.addHeadings();
    byId("q").oninput = () => this.change("q", byId("q").value);
    byId("earlier").onclick = () => this.turn(-1);
    byId("later").onclick = () => this.turn(1);
  }

  addMenus() {
    for (const [name, words] of Object.entries(MENUS)) {
      const values = new Set(this.findings.map((one) => (name === "trend" ? one.trend?.state : one[name])).filter(Boolean));
      byId(name).append(...[...values].sort().map((value) => new Option(Object.hasOwn(words, value) ? words[value] : value, value)));
      byId(name).hidden = values.size < (name === "trend" ? 1 : 2);
      byId(name).onchange = () => this.change(name, byId(name).value);
    }
    byId("sort").onchange = () => this.change("sort", byId("sort").value);
  }

  addHeadings() {
    for (const [name, column] of Object.entries(COLUMNS)) {
      const [first, second] = column.unit ? [`-${name}`, name] : [name, `-${name}`];
      const onclick = () => this.change("sort", (this.view.get("sort") ?? "state") === first ? second : first);
      const button = element("button", { type: "button", onclick }, column.title);
      byId("table").tHead.rows[0].append(element("th", { className: `c-${name}` }, button));
      byId("sort").append(new Option(`Sort by ${column.title.toLowerCase()}`, first));
    }
  }

  change(name, value) {
    if (value) this.view.set(name, value);
    else this.view.delete(name);
    this.show(this.view);
    history.replaceState(null, "", linkTo(this.view));
  }

  show(view) {
    const [order, direction] = orderOf(view);
    Object.assign(this, { view, page: 0, shown: sorted(selected(this.findings, view), order, direction) });
    for (const name of ["q", ...Object.keys(MENUS)]) {
      if (byId(name).value !== (view.get(name) ?? "")) byId(name).value = view.get(name) ?? "";
    }
    byId("sort").value = view.get("sort") ?? "state";
    for (const heading of byId("table").tHead.rows[0].cells) {
      if (heading.className === `c-${order}`) heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      else heading.removeAttribute("aria-sort");
    }
    const filters = [...view].filter(([name]) => name === "q" || Object.hasOwn(FILTERS, name));
    byId("chips").replaceChildren(...filters.map(([name, value]) => this.chip(name, value)));
    const count = this.shown.length, all = `${number(this.total)} finding${this.total === 1 ? "" : "s"}`;
    byId("count").textContent = this.shown.some(isEarlier) ? `${number(count)} from earlier reports` : filters.length ? `${number(count)} of ${all}` : all;
    this.draw();
  }

  chip(name, value) {
    const rest = [...this.view].filter(([other]) => other !== name);
    const words = `${name === "q" ? "search" : name.replace("_", " ")}: ${value.length > 40 ? `${value.slice(0, 40)}…` : value} ✕`;
    return element("a", { className: "pill kept", href: linkTo(rest), title: "Drop this filter" }, words);
  }

  turn(step) {
    this.page += step;
    this.draw();
    byId("findings").scrollIntoView();
  }

  draw() {
    const start = this.page * PAGE_LENGTH, rows = this.shown.slice(start, start + PAGE_LENGTH).map((one) => rowOf(one, this.domain));
    byId("table").tBodies[0].replaceChildren(...rows);
    byId("table").hidden = !rows.length;
    if (this.shown.length === 1) rows[0].click();
    byId("place").textContent = `${number(start + 1)} to ${number(start + rows.length)}`;
    byId("place").parentNode.hidden = this.shown.length <= PAGE_LENGTH;
    byId("earlier").disabled = !start;
    byId("later").disabled = start + PAGE_LENGTH >= this.shown.length;
  }
}

