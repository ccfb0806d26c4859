"""The pages of docs/reference, made from what ansible-doc says. A unit test compares them with the files."""

import json
import shutil
import subprocess
from pathlib import Path

from antsibull_docs_parser import dom
from antsibull_docs_parser.parser import Context, parse

CHECKOUT = Path(__file__).parents[1]
FOLDER = CHECKOUT / "docs" / "reference"
COLLECTION = "poolkeeper.htcondor"
NOTICE = "<!-- Written by scripts/reference. Edit the plugin's or the role's own documentation. -->"


def documented(plugin_type, pattern):
    names = sorted({f"{COLLECTION}.{path.stem}" for path in CHECKOUT.glob(pattern) if not path.stem.startswith("_")})
    command = ["ansible-doc", "--json", "--type", plugin_type, *names]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
    return {name.rpartition(".")[2]: page for name, page in json.loads(done.stdout).items()}


def words(part):
    if part.type == dom.PartType.ERROR:
        raise ValueError(part.message)
    if part.type in (dom.PartType.TEXT, dom.PartType.BOLD, dom.PartType.ITALIC):
        return part.text.replace("<", "&lt;").replace("*", "\\*")
    code = next(getattr(part, name) for name in ("name", "fqcn", "text", "value", "url") if hasattr(part, name))
    return f"`{code}={part.value}`" if hasattr(part, "name") and getattr(part, "value", None) else f"`{code}`"


def text(description):
    return " ".join("".join(map(words, paragraph)) for paragraph in parse(description or "", Context()))


def rows(entries, prefix=""):
    for name, entry in entries.items():
        said = [text(entry.get("description"))]
        said += ["Required."] if entry.get("required") else []
        said += [f"One of {', '.join(f'`{one}`' for one in entry['choices'])}."] if entry.get("choices") else []
        said += [f"Returned: {text(entry['returned'])}."] if entry.get("returned", "always") != "always" else []
        default = entry.get("default")
        shown = "" if default in (None, [], {}) else f"`{default if isinstance(default, str) else json.dumps(default)}`"
        yield (
            "| "
            + " | ".join(
                cell.replace("|", "\\|") for cell in (f"`{prefix}{name}`", entry.get("type", ""), shown, " ".join(said))
            )
            + " |"
        )
        yield from rows(entry.get("suboptions") or entry.get("contains") or {}, f"{prefix}{name}.")


def table(title, entries):
    return [
        f"## {title}",
        "\n".join(["| Name | Type | Default | Meaning |", "|---|---|---|---|", *rows(entries)]),
    ] * bool(entries)


def bullets(title, items):
    return [f"## {title}", "\n".join(f"- {text(item)}" for item in items)] if items else []


def plugin_page(page):
    doc = page["doc"]
    return doc["short_description"], [
        text(doc["description"]),
        *bullets("Needs", doc.get("requirements")),
        *table("Options", doc.get("options") or {}),
        *bullets("Notes", doc.get("notes")),
        "## Examples",
        f"```yaml\n{page['examples'].strip()}\n```",
        *table("Results", page.get("return") or {}),
    ]


def role_page(page):
    entries = page["entry_points"]
    summaries = [
        f"C({name}): {entry['short_description']}. {' '.join(entry.get('description', ()))}"
        for name, entry in entries.items()
    ]
    return entries["main"]["short_description"], [
        *bullets("Entry points", summaries),
        *table(
            "Variables", {name: one for entry in entries.values() for name, one in entry.get("options", {}).items()}
        ),
    ]


def pages():
    groups = {
        "Roles": {name: role_page(page) for name, page in documented("role", "roles/*").items()},
        "Modules": {name: plugin_page(page) for name, page in documented("module", "plugins/modules/*.*").items()},
        "Inventory": {
            name: plugin_page(page) for name, page in documented("inventory", "plugins/inventory/*.py").items()
        },
    }
    written, index = {}, [NOTICE, "# Reference"]
    for title, group in groups.items():
        public = {name: page for name, page in group.items() if "(internal)" not in page[0]}
        index += [f"## {title}", "\n".join(f"- [`{name}`]({name}.md): {page[0]}" for name, page in public.items())]
        for name, (summary, blocks) in public.items():
            written[f"{name}.md"] = [NOTICE, f"# {COLLECTION}.{name}", f"{summary}.", *blocks]
    return {name: "\n\n".join(blocks) + "\n" for name, blocks in {**written, "README.md": index}.items()}


if __name__ == "__main__":
    fresh = pages()
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    for name, content in fresh.items():
        (FOLDER / name).write_text(content)
