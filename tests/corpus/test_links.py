"""Links in a corpus folder add only text that would not be read without them."""

import os
from pathlib import Path

import pytest

from tests.systems import needs_links
from w2vcli.corpus.sources import find_sources
from w2vcli.errors import UsageError, W2VError
from w2vcli.reporting import SILENT

pytestmark = needs_links
OWN = ["all/m/a", "all/n"]


def found(links, names=("all",), outputs=()):
    for name in (*OWN, "all/.store/b", "other/sub/c"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("some text\n")
    for link, target in links.items():
        Path(link).parent.mkdir(exist_ok=True)
        os.symlink(Path(target).absolute(), link)
    return find_sources(names, outputs, [], SILENT)


@pytest.mark.parametrize("link", ["all/first", "all/m/inner", "all/z"])
@pytest.mark.parametrize("target", ["all", "all/m", "all/m/a", "all/n"])
def test_a_link_into_the_folder_changes_nothing(link, target):
    assert found({link: target}) == OWN


@pytest.mark.parametrize(
    ("links", "added"),
    [
        ({"all/x": "other", "all/y": "other"}, ["all/x/sub/c"]),
        ({"all/x": "other/sub/c", "all/y": "other"}, ["all/x"]),
        ({"all/x": "other", "all/y": "other/sub", "other/back": "all"}, ["all/x/sub/c"]),
        ({"all/x": "all/.store/b", "all/y": "all/.store"}, ["all/x"]),
        ({"all/x": "."}, ["all/x/other/sub/c"]),
        ({"all/x": "all/missing"}, ["all/x"]),  # reading it will fail, by name
    ],
)
def test_text_behind_links_is_read_once(links, added):
    assert found(links) == OWN + added


def test_a_link_to_another_source_adds_nothing():
    assert found({"new/x": "all/m"}, ["new", "all"]) == OWN


def test_a_folder_with_only_a_link_to_itself_is_empty():
    with pytest.raises(W2VError, match="holds no files"):
        found({"new/x": "new"}, ["new"])


def test_an_output_in_a_linked_folder_is_refused():
    with pytest.raises(UsageError, match="inside the corpus folder all/x"):
        found({"all/x": "other"}, outputs=["other/v.bin"])
