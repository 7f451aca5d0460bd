from w2vcli.vectors import Vectors, load_vectors
from w2vcli.vectors.conversion import convert


def test_listed_words_are_found_as_queries_find_them(tmp_path):
    source, listed, target = (tmp_path / name for name in ("in.bin", "list", "out.bin"))
    Vectors(["the", "new_york", "café", "paris"], [[1], [2], [3], [4]]).save(source)
    listed.write_text("Paris\nparis 12\ncafe\u0301\nNew York\n", encoding="utf-8")
    convert(source, target, words=listed)
    kept = load_vectors(target)
    assert (kept.words, kept.matrix.tolist()) == (["new_york", "café", "paris"], [[2], [3], [4]])
