"""The generated pages are current, and the coverage table has no empty row."""
import re

import pytest

from harness import ROOT
from docs.pages import Catalog, pages, read_rules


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


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\(([^):#]+)[#)]", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
