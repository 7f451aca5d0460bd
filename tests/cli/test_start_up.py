"""What a small job imports."""

import subprocess
import sys
from pathlib import Path

import pytest

import w2vcli

SLOW = {"rich", "xopen", "requests", "duckdb", "scipy", "sklearn", "matplotlib"}
NOT_FOR_A_QUERY = SLOW | {
    "concurrent.futures",
    "numpy.ma",
    "numpy.random",
    "threadpoolctl",
    "w2vcli.analysis",
    "w2vcli.corpus",
    "w2vcli.training.choices",
}


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("distance -i v.bin a --top 1", NOT_FOR_A_QUERY),
        ("distance -i v.bin a --among list.txt", NOT_FOR_A_QUERY),
        ("analogy -i v.bin a b c --method mul --json", NOT_FOR_A_QUERY),
        ("classic distance v.bin", NOT_FOR_A_QUERY),
        ("train --corpus list.txt --min-count 1 --dim 4 --epochs 1", SLOW),
        ("--version", SLOW | {"numpy", "w2vcli.cli.commands.train"}),
    ],
)
def test_a_small_job_imports_nothing_slow(tmp_path, line, unwanted):
    w2vcli.Vectors(list("abcd"), [[1, 0], [1, 1], [0, 1], [2, 1]]).save(tmp_path / "v.bin")
    (tmp_path / "list.txt").write_text("b\nc\n" + "a b c d\n" * 50)
    script = """if True:
        import sys
        from w2vcli.cli.app import run
        status = run(sys.argv[1:])
        open("modules.txt", "w").write(" ".join(sys.modules))
        sys.exit(status)"""
    command = [sys.executable, "-c", script, *line.split()]
    subprocess.run(command, input=b"a\nEXIT\n", cwd=tmp_path, check=True)
    assert unwanted.intersection(Path(tmp_path, "modules.txt").read_text().split()) == set()
