// Values as people read them. Text only ever reaches the page as text nodes: job owners choose much of it.
const byId = (id) => document.getElementById(id);
const collator = new Intl.Collator("en", { numeric: true });
const number = new Intl.NumberFormat("en", { maximumFractionDigits: 2 }).format;
const tenths = (value) => value.toFixed(1).replace(/\.0$/, "");
const moment = (time) => `${time.slice(0, 16).replace("T", " ")} ${time.endsWith("+00:00") ? "UTC" : time.slice(19)}`;
const spaced = (code) => code.replaceAll("_", " ");
const wordsIn = (table, code, otherwise = code) => (Object.hasOwn(table, code) ? table[code] : otherwise);

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const tag = (state, words) => element("span", { className: `tag ${state}` }, words);
const linkTo = (selection) => `#findings?${new URLSearchParams(selection)}`;

// Evidence quotes commands in backticks. Where a job's own text has one, all are shown as they are.
function prose(text, finding) {
  const parts = text.split("`"), areOurs = !JSON.stringify([finding.subject, finding.details]).includes("`");
  return areOurs && parts.length % 2 ? parts.map((part, at) => (at % 2 ? element("code", {}, part) : part)) : [text];
}

function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  return `${tenths(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

function span(seconds) {
  const [unit, length] = [["d", 86400], ["h", 3600], ["min", 60]].find((one) => seconds >= one[1]) ?? ["s", 1];
  return `${tenths(seconds / length)} ${unit}`;
}

