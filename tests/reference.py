"""Writes docs/reference and the roles' READMEs, after what definitions.py writes. A unit test fails if any is stale."""

import json
import shutil
import subprocess
from pathlib import Path

import code_tables
import definitions
from antsibull_docs_parser import dom
from antsibull_docs_parser.parser import Context, parse

CHECKOUT = Path(__file__).parents[1]
FOLDER = CHECKOUT / "docs" / "reference"
COLLECTION = "poolkeeper.htcondor"
NOTICE = "<!-- Written by scripts/reference. Edit the plugin's documentation, or the option's definition. -->"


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
        said += [text(definitions.choices_of(entry))] if entry.get("choices") else []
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


def role_page(role):
    entry_points = [
        f"C({name}): {summary}. {' '.join(description)}"
        for name, (summary, description, __) in role.entry_points.items()
    ]
    return role.entry_points["main"][0], [
        *bullets("Entry points", entry_points),
        "Every variable may be given as a string, as `-e` and surveys send it. A list then has commas between its "
        "items. `omit` stands for the default.",
        *(block for title, variables in role.sections.items() for block in table(title, variables)),
        *table("Results", role.results),
    ]


def playbooks_page():
    return "Variables that the playbooks read beside those of their roles", table(
        "Variables", definitions.PLAYBOOK_VARIABLES
    )


def pages():
    groups = {
        "Roles": {name: role_page(role) for name, role in definitions.ROLES.items()},
        "Playbooks": {"playbooks": playbooks_page()},
        "Modules": {name: plugin_page(page) for name, page in documented("module", "plugins/modules/*.*").items()},
        "Inventory": {
            name: plugin_page(page) for name, page in documented("inventory", "plugins/inventory/*.py").items()
        },
    }
    written, index = {}, [NOTICE, "# Reference"]
    code_tables.add_to(written, index)
    for title, group in groups.items():
        public = {name: page for name, page in group.items() if "(internal)" not in page[0]}
        index += [f"## {title}", "\n".join(f"- [`{name}`]({name}.md): {page[0]}" for name, page in public.items())]
        for name, (summary, blocks) in public.items():
            heading = title if title == "Playbooks" else f"{COLLECTION}.{name}"
            written[f"{name}.md"] = [NOTICE, f"# {heading}", f"{summary}.", *blocks]
    return {name: "\n\n".join(blocks) + "\n" for name, blocks in {**written, "README.md": index}.items()}


def files():
    """By path in the checkout. Galaxy shows a role's README, so that is its page again."""
    fresh = pages()
    readmes = {f"roles/{name}/README.md": fresh[f"{name}.md"] for name in definitions.ROLES}
    return {**{f"docs/reference/{name}": content for name, content in fresh.items()}, **readmes}


def write(contents):
    for path, content in contents.items():
        (CHECKOUT / path).write_text(content)


if __name__ == "__main__":
    write(definitions.files())  # first, since ansible-doc reads them
    fresh = files()
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    write(fresh)
