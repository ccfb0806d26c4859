"""Reading an open report."""

import re

PHONE = {"width": 360, "height": 740, "is_mobile": True, "has_touch": True}
# Follows each link into the list that has a count, and gives its words and what the list then says.
FOLLOW_ALL = """async () => {
  const said = (one) => one.textContent.trim().replaceAll(",", "");
  const followed = [];
  const others = "#findings a, #costliest a, .tile:not(#tile-person)";
  for (const link of document.querySelectorAll(`a[href^='#findings?']:not(${others})`)) {
    const words = said(link.querySelector(".value") ?? link);
    if (!/^(at least )?\\d/.test(words)) continue;
    if (link.hash !== location.hash) await new Promise((done) => ((onhashchange = done), link.click()));
    followed.push([words, said(document.getElementById("count")), said(document.getElementById("gaps"))]);
  }
  return followed;
}"""


def text(page, selector):
    return " ".join(page.locator(selector).inner_text().split())


def column(page, name):
    return page.locator(f".row .c-{name}").all_text_contents()


def shows(page, count):
    """Waits, since a link reaches the list through an event."""
    page.locator("#count").filter(has_text=re.compile(f"^{count}")).wait_for()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def focused(page, part):
    return page.evaluate(f"document.activeElement.{part}")


def numbers_open_what_they_count(page):
    """How many were tried. What a list lacks for certain counts too, unless the number says "at least"."""
    followed = page.evaluate(FOLLOW_ALL)
    for words, count, notes in followed:
        unlisted = not words.startswith("at least") and re.search(r"(\d+) more \w+ counted but not listed\.", notes)
        opened = int(count.split()[0]) + (int(unlisted[1]) if unlisted else 0)
        assert 0 < int(re.search(r"\d+", words)[0]) == opened, (words, count, notes)
    return len(followed)
