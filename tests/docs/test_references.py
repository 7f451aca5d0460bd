"""What the docs link to, and the options that they name, must exist."""

import re

import pytest
import typer

from tests.docs.pages import ROOT
from w2vcli.cli.app import build_app

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def without_code(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", without_code(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", without_code(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", without_code(ROOT / "README.md")))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")}


def test_examples_use_only_real_options():
    commands = typer.main.get_command(build_app()).commands
    text = "".join(page.read_text("utf-8") for page in PAGES if page.name != "CHANGELOG.md")
    uses = re.findall(r"\bw2v (\w+) ([^|`#\n]*)", text.replace("\\\n", " "))
    uses = [(name, arguments) for name, arguments in uses if name in commands]
    assert uses
    for name, arguments in uses:
        known = {"--help", *(option for param in commands[name].params for option in param.opts)}
        assert set(re.findall(r"--[\w-]+", arguments)) <= known, f"w2v {name} {arguments}"
