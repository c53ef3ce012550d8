"""The manual hangs together: links resolve, and no page or command is left out."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

from lab.tools import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page: Path) -> set[str]:
    """As GitHub makes them; a repeated heading gets a number."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    slugs = Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def links(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each relative link."""
    text = re.sub(r"`[^`]*`", "", prose(page))
    inline = re.findall(r"\]\(([^)\s]+)", text)
    defined = re.findall(r"^\[[^]]+\]: (\S+)", text, re.MULTILINE)
    parts = [unquote(to).partition("#") for to in inline + defined if not re.match(r"\w+:", to)]
    return [((page.parent / file).resolve() if file else page, anchor) for file, _, anchor in parts]


def test_every_link_resolves():
    known = {page: anchors(page) for page in PAGES}
    broken = [
        f"{page.relative_to(ROOT)}: {file.relative_to(ROOT)}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in known.get(file, ()))
    ]
    assert not broken, "\n".join(broken)


def test_the_readme_leads_to_every_page():
    reached = [ROOT / "README.md"]
    for page in reached:
        reached += {file for file, _ in links(page) if file in PAGES} - set(reached)
    assert sorted(reached) == PAGES


def test_the_table_of_commands_has_them_all(offline_convoy):
    table = (ROOT / "docs/operations/commands.md").read_text().partition("\n## ")[0]
    listed = set()
    for cell in re.findall(r"^\| \[(.*?)\]\(", table, re.MULTILINE):
        for entry in re.findall(r"`(.*?)`", cell):
            *group, last = re.sub(r" \[?NAME\]?$", "", entry).split()
            listed |= {" ".join([*group, word]) for word in last.split("\\|")}
    overview = offline_convoy.run("--help").stdout.partition("Examples:")[0]
    assert listed == set(re.findall(r"^  ([a-z][a-z ]*?)  ", overview, re.MULTILINE))
