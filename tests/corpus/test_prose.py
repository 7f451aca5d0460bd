import pytest

from w2vcli.corpus.prose import looks_like_prose


@pytest.mark.parametrize(
    ("line", "is_prose"),
    [
        ("The room was clean, and quiet.", True),
        ("酒店位置方便，员工非常热情。", True),
        ("the room was clean and quiet", False),
        ("酒店 位置 方便 员工 非常 热情", False),
        ("SKU-12/b 3.14 1,000 a.b 85123A", False),
    ],
)
def test_twenty_lines_tell(line, is_prose):
    assert looks_like_prose(f"{line}\n".encode() * 20) == is_prose
