// One finding: its row, and what opens below it. The search reads the same words.
const TRENDS = { new: "new", recurring: "came back", persisting: "as before", gone: "gone", unverified: "not looked for" };
const STATES = { ...data.states, gone: TRENDS.gone, unverified: TRENDS.unverified };
const RANKS = Object.fromEntries(Object.keys(STATES).map((state, rank) => [state, rank]));
const WHY = { leak: "Evidence.", advice: "What to look at.", unknown: "Why it cannot be told.", kept: "Why it was spared." };
const EARLIER = { gone: "It was looked for, and is no longer there.", unverified: "This run could not look for it, so it may still be there." };

// What is only in the last report has no evidence or cost, and shows only when it is asked for.
const isEarlier = (finding) => Object.hasOwn(EARLIER, finding.state);
const costOf = (part) => (finding) => finding.cost?.[part] ?? 0;
const userOf = (finding) => (finding.owner ?? "").split("@")[0];

const COLUMNS = {
  state: { title: "State", value: (finding) => RANKS[finding.state] },
  kind: { title: "Kind", value: (finding) => finding.kind },
  host: { title: "Host", value: (finding) => finding.host },
  subject: { title: "Subject", value: (finding) => finding.subject },
  owner: { title: "Owner", value: userOf },
  age_seconds: { title: "Age", value: (finding) => finding.age_seconds ?? 0, words: span, unit: "old" },
  cpus: { title: "Cores", value: costOf("cpus"), words: number, unit: "cores" },
  memory_bytes: { title: "Memory", value: costOf("memory_bytes"), words: size, unit: "memory" },
  disk_bytes: { title: "Disk", value: costOf("disk_bytes"), words: size, unit: "disk" },
};

// A domain that all hosts share only takes room.
const domains = new Set(data.hosts.map(({ name }) => name.match(/\.[a-z].*/i)?.[0] ?? ""));
const DOMAIN = domains.size === 1 ? [...domains][0] : "";

function detailText(value) {
  if (Array.isArray(value)) return value.map(detailText).join(", ");
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

// Each is a heading and its text.
function paragraphsOf(finding) {
  const { restore, host } = finding, where = data.controller ?? "the controller";
  return [
    isEarlier(finding) ? ["In an earlier report.", EARLIER[finding.state]] : [WHY[finding.verdict], finding.evidence],
    ["Why it stays.", finding.why_left],
    ["Outcome.", finding.outcome_detail],
    ["To prevent it.", finding.prevention],
    ["Quarantined.", restore && `It lies on ${host}. The first clean-up after ${moment(restore.purge_after)} purges it, or an earlier one if the disk is full. To restore it, type this on ${where}:`],
  ].filter(([, text]) => text);
}

// Each is a name, its text, and perhaps the filter that it links to.
function factsOf(finding) {
  const firstSeen = finding.first_seen ?? finding.trend?.first_seen;
  return [
    ["subject", finding.subject],
    ["host", finding.host, { host: finding.host }],
    ["owner", finding.owner, { user: userOf(finding) }],
    ...["job", "schedd", "group", "slot"].filter((name) => !finding.details?.[name]).map((name) => [name, finding[name]]),
    ["GPUs", finding.cost?.gpus && number(finding.cost.gpus)],
    ["reason", finding.reason, { reason: finding.reason }],
    ["outcome", finding.outcome_reason && `${STATES[finding.state]}, ${finding.outcome_reason}`],
    ["held by", finding.held_by, { id: finding.held_by }],
    ["first reported", firstSeen && moment(firstSeen)],
    ["last reported", finding.last_seen && moment(finding.last_seen)],
    ["returns of this cause", finding.trend?.returns && number(finding.trend.returns)],
    ["id", finding.id, { id: finding.id }],
    ...Object.entries(finding.details ?? {}).map(([name, value]) => [spaced(name), detailText(value)]),
  ].filter(([, text]) => text);
}

function searchText(one) {
  const amounts = () => Object.values(COLUMNS).map(({ value, words }) => (words && value(one) ? words(value(one)) : ""));
  const all = () => [STATES[one.state], TRENDS[one.trend?.state], one.kind, amounts(), paragraphsOf(one), one.restore?.command, factsOf(one).map((fact) => fact.slice(0, 2))];
  return (one.text ??= all().flat(2).join("\n").replaceAll("`", "").toLowerCase());
}

function evidenceOf(finding) {
  const paragraph = ([heading, text]) => element("p", {}, element("b", {}, `${heading} `), ...prose(text, finding));
  const fact = ([name, text, filter]) => [element("dt", {}, name), element("dd", {}, filter ? element("a", { href: linkTo(filter) }, text) : text)];
  const copyable = (text) => element("p", { className: "command" }, element("code", {}, text), element("button", { type: "button" }, "Copy"));
  const cell = element(
    "td",
    { colSpan: Object.keys(COLUMNS).length },
    ...paragraphsOf(finding).map(paragraph),
    finding.restore && copyable(finding.restore.command),
    element("dl", {}, ...factsOf(finding).flatMap(fact)),
  );
  return element("tr", { className: "evidence" }, cell);
}

function rowOf(finding) {
  const { state, host } = finding, trend = finding.trend?.state, command = finding.details?.command;
  const aside = typeof command === "string" && element("span", { className: "soft" }, ` ${command.slice(0, 200)}`);
  const className = /^(\/|\w:\\)/.test(finding.subject) ? "path" : "";
  const subject = element("span", { className }, element("bdi", { dir: "ltr" }, finding.subject, aside));
  const opener = element("button", { type: "button" }, subject);
  opener.setAttribute("aria-expanded", false);
  const own = {
    host: host.endsWith(DOMAIN) ? host.slice(0, host.length - DOMAIN.length) : host,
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
  return element("tr", { className: "row" }, ...cells);
}

function toggle(row, finding) {
  const isOpen = row.classList.toggle("open");
  row.querySelector("button").setAttribute("aria-expanded", isOpen);
  if (isOpen) row.after(evidenceOf(finding));
  else row.nextSibling.remove();
}

