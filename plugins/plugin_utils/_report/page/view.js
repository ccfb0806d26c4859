// The view is the query of the address, and is kept nowhere else. So it can be linked to, and Back works.
const currentView = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
const LOST = { cpus: "cores", gpus: "GPUs", memory_bytes: "memory", disk_bytes: "disk" };

// Each has a title and words for its chip. Those that are `counted` also apply to what is counted, but not listed.
const field = (name, title, words = String) => ({ title, words, test: (one, wanted) => one[name] === wanted });
const anyOf = (name, title) => ({
  title,
  words: (wanted) => wordsIn(data.state_groups, wanted, wanted.split(",").map((one) => wordsIn(STATES, one)).join(" or ")),
  test: (one, wanted) => wanted.split(",").includes(one[name]),
});
const FILTERS = {
  state: { ...anyOf("state", "state"), counted: true },
  verdict: { ...anyOf("verdict", "verdict"), counted: true },
  host: { ...field("host", "host"), counted: true },
  kind: { ...field("kind", "kind"), counted: true },
  id: field("id", "id"),
  reason: field("reason", "reason", spaced),
  outcome: field("outcome", "outcome", spaced),
  outcome_reason: field("outcome_reason", "how it ended", spaced),
  prevention: field("prevention", "prevention", (text) => text.replaceAll("`", "")),
  user: { title: "owner", words: String, test: (one, wanted) => userOf(one) === wanted },
  trend: { title: "since the last report", words: (wanted) => wordsIn(TRENDS, wanted), test: (one, wanted) => one.trend?.state === wanted },
  returned: { title: "keeps coming back", words: String, test: (one) => one.trend?.returns > 0 },
  lost: { title: "lost", words: (part) => wordsIn(LOST, part), test: (one, part) => one.cost?.[part] > 0 && ["leak", "advice"].includes(one.verdict) },
  q: { title: "search", words: String, test: (one, wanted) => patternsOf(wanted).every((pattern) => pattern.test(searchText(one))) },
};

const filtersOf = (view) => [...view].filter(([name]) => Object.hasOwn(FILTERS, name));
const passing = (filters) => (one) => filters.every(([name, wanted]) => FILTERS[name].test(one, wanted));
const wordsOf = (search) => search.toLowerCase().replaceAll("`", "").split(/\s+/).filter(Boolean);

// A slash at the end of a word, as a shell completes it, stands for the end of a name.
const patternOf = (word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/(?<=.)\/$/, "(?![\\w-]|\\.\\w)"));
const patterns = new Map();
const patternsOf = (search) => patterns.get(search) ?? patterns.set(search, wordsOf(search).map(patternOf)).get(search);

function orderOf(view) {
  const wanted = view.get("sort") ?? "", name = wanted.replace(/^-/, "");
  return Object.hasOwn(COLUMNS, name) ? [name, wanted.startsWith("-") ? -1 : 1] : [];
}

// The findings come with the most urgent first, which also settles ties.
function selected(view) {
  const findings = data.findings.concat(view.has("trend") ? data.earlier : []).filter(passing(filtersOf(view)));
  const [name, direction] = orderOf(view);
  if (!name) return findings;
  const keyed = findings.map((finding) => [COLUMNS[name].value(finding), finding]);
  const compare = typeof keyed[0]?.[0] === "string" ? collator.compare : (a, b) => a - b;
  return keyed.sort(([a], [b]) => (a === b ? 0 : direction * compare(a, b))).map((pair) => pair[1]);
}

function aboutUnlisted(view) {
  const filters = filtersOf(view), known = filters.filter(([name]) => FILTERS[name].counted);
  const count = data.unlisted.filter(passing(known)).reduce((sum, one) => sum + one.count, 0);
  const fit = known.length < filters.length ? ", and may match" : "";
  return count ? [`${number(count)} more ${count === 1 ? "is" : "are"} counted, but not listed${fit}. A list ends at condor_cleanup_max_findings, and has a cause that hosts share only once.`] : [];
}

// An empty list must not read as clean where a host was not checked.
function aboutHosts(view) {
  const words = wordsOf(view.get("q") ?? "");
  const isMeant = ({ name, gap }) =>
    name === view.get("host") ||
    words.some((word) => name.toLowerCase().includes(word) || word.includes(`${name.toLowerCase()}.`)) ||
    (words.length && words.every((word) => gap.toLowerCase().includes(word)));
  const notes = data.gaps.filter(isMeant).map(({ name, gap }) => `${name}: ${gap}`);
  return notes.length > 4 ? [...notes.slice(0, 3), `And ${number(notes.length - 3)} more hosts that were not fully checked.`] : notes;
}

