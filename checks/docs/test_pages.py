"""The generated pages are current, and the coverage table has no empty row."""
import re
import subprocess

import pytest

from harness import ROOT
from docs.pages import Catalog, pages, read_rules

PAGES = sorted(ROOT.glob("docs/**/*.md"))


@pytest.fixture(scope="module")
def catalog():
    return Catalog()


def test_pages_are_current(catalog):
    stale = [path.name for path, text in pages(catalog).items() if path.read_text() != text]
    assert not stale, "run `make manual`"


def test_every_row_has_a_test_and_every_id_a_row(catalog):
    rows = {f"{group}:{row[0]}" for group, _, rows in read_rules() for row in rows
            if row[1] != "beyond"}
    assert sum(row.startswith("kind:") for row in rows) == 89
    assert {name for name, tests in catalog.covering.items() if tests} - rows <= {
        f"peer:X{n}" for n in range(1, 11)}
    assert not {row for row in rows if not catalog.covering[row]}


def anchors(page):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *PAGES, *ROOT.glob("checks/machines/**/*.md")]:
        for link, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text()):
            target = page.parent / link if link else page
            assert target.exists(), f"{page.name}: {link}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {link}#{anchor}"


def test_sources_name_pages_that_exist():
    found = subprocess.run(["grep", "-rIoh", "--exclude-dir=build", "--exclude-dir=.git",
                            "--exclude-dir=released", r"\bdocs/[a-z/-]*\.md", ROOT],
                           capture_output=True, text=True)
    named = set(found.stdout.split())
    assert named and not [name for name in named if not (ROOT / name).exists()]


def test_the_manual_is_short_and_the_readme_lists_it():
    assert len(PAGES) <= 20
    readme = (ROOT / "README.md").read_text()
    assert not [page for page in PAGES if str(page.relative_to(ROOT)) not in readme]
