"""The manual's links, and the files that it and the comments name."""

import re

from daemon import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in LINK.findall(prose_of(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    contents = PAGES[0].read_text().partition("## Docs")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in contents] == []


def test_every_source_file_that_is_named_exists():
    """Migrations are left out, since they cannot be edited."""
    internals = ("architecture", "developing", "testing")
    texts = {page: page.read_text() for page in PAGES if page.stem in internals}
    for path in (ROOT / "server").rglob("*.[ch]"):
        texts[path] = " ".join(re.findall(r"/\*.*?\*/", path.read_text(), re.DOTALL))
    for path in (ROOT / "sql/functions").glob("*.sql"):
        texts[path] = " ".join(re.findall(r"--.*", path.read_text()))
    folders = (ROOT / name for name in ("server", "sql", "client/c", "tests"))
    known = "\n".join(f"{path}\n" for folder in folders for path in folder.rglob("*"))
    missing = [
        f"{path.name}: {name}"
        for path, text in texts.items()
        for name in re.findall(r"(?<![\w/<])[a-z][a-z_/0-9]*\.(?:c|h|sql)\b", text)
        if f"/{name}\n" not in known and not (ROOT / name).exists()
    ]
    assert missing == []
