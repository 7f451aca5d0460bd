from pathlib import Path

import pytest

from w2vcli.errors import W2VError
from w2vcli.files import lists


def test_only_line_ends_part_words_and_invalid_bytes_stay():
    Path("list").write_bytes(b"\xef\xbb\xbfa\r\n\r\n b\xe2\x80\xa8c\t\rcaf\xe9\n,")
    assert lists.read_list("list") == ["a", "b\u2028c", "caf\udce9", ","]


@pytest.mark.parametrize(
    ("data", "message"), [("he\n".encode("utf-16"), "UTF-16"), (b"word\n" * 21, "too large")]
)
def test_what_is_no_list_is_refused(data, message, monkeypatch):
    monkeypatch.setattr(lists, "MAX_LIST_BYTES", 100)
    Path("list").write_bytes(data)
    with pytest.raises(W2VError, match=message):
        lists.read_list("list")
