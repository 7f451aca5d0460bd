import gzip
import io
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st

from tests.gensim_bridge import datapath
from tests.support import W2V
from tests.systems import needs_dev_fd, needs_ptys, posix_module
from tests.vectors.samples import MATRIX, WORDS, binary_file, random_vectors, text_file
from tests.vectors.test_subwords import trained_model
from w2vcli.cli.app import build_app, run
from w2vcli.cli.stdin import waiting_lines
from w2vcli.vectors import load_vectors

pty = posix_module("pty")


@pytest.fixture(autouse=True)
def vectors_file(empty_folder):
    Path("vectors.bin").write_bytes(binary_file())


@pytest.fixture
def cli(capsys, monkeypatch):
    def call(line, *arguments, stdin="", status=0):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        ended = run([*line.split(), *arguments])
        printed = capsys.readouterr()
        assert ended == status, printed.err
        return printed

    return call


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def cosine(a, b):
    return float(a @ b / np.linalg.norm(a) / np.linalg.norm(b))


def test_one_query_of_each_kind(cli):
    score = f"{cosine(MATRIX[0], MATRIX[2]):.6f}"
    assert cli("distance king -n 1") == (f"man\t{score}\n", "")
    assert records(cli("distance king -n 1 --json").out) == [{"word": "man", "score": float(score)}]
    assert cli("analogy king man woman").out.startswith("queen\t")
    assert cli("distance king woman --minus man").out == cli("analogy king man woman").out
    assert cli("analogy king man man --method mul --include-inputs -n 1").out.startswith("king\t")
    assert cli("distance king --restrict 2").out.split()[::2] == ["queen"]
    assert cli("similarity king man").out == f"{score}\n"
    assert cli("outlier king queen man при").out == "при\n"
    assert records(cli("outlier king king king --json").out) == [{"word": "king", "score": 1}]
    assert cli("embed при", "king man").out == (
        "при\t-1.5\t0.0\t0.001\nking man\t0.5625\t1.0\t0.125\n"
    )
    assert records(cli("embed king --json").out) == [{"query": "king", "vector": [1, 1, 0.25]}]


def test_another_case_is_noted_unless_quiet(cli):
    assert cli("similarity KING king") == ("1.000000\n", "w2v: using 'king' for 'KING'\n")
    assert cli("similarity KING king --quiet").err == ""


def test_unknown_words(cli):
    printed = cli("distance kign", status=1)
    assert printed == ("", "w2v: error: 'kign' is not in the vocabulary; did you mean 'king'?\n")
    assert cli("distance --skip-unknown king xyz --minus abc").out == cli("distance king").out
    assert cli("distance --skip-unknown xyz", status=1).out == ""


@pytest.mark.parametrize(
    "line",
    [
        "analogy king man",
        "similarity king",
        "outlier king man",
        "distance king -n 0",
        "distance -i -",
        pytest.param("distance -i /dev/stdin", marks=needs_dev_fd),
        "convert vectors.bin out.csv",
        "convert vectors.bin out.npy.gz",
        "convert vectors.bin - --json",
        "phrases --corpus vectors.bin --json",
        "evaluate - -i -",
        "evaluate --fail-under 50",
        "convert vectors.bin vectors.bin",
        "convert vectors.bin out --to csv",
        "convert vectors.bin out --from projector",
        "convert vectors.bin out --to fasttext",
    ],
)
def test_wrong_usage(cli, line):
    assert cli(line, status=2).out == ""


def test_where_the_vectors_come_from(cli, monkeypatch):
    os.rename("vectors.bin", "other")
    assert "w2v train" in cli("similarity king man", status=1).err
    monkeypatch.setenv("W2V_VECTORS", "other")
    assert cli("similarity king king").out == "1.000000\n"
    assert "cannot read missing" in cli("similarity king man -i missing", status=1).err


def test_a_batch_answers_what_it_can(cli):
    lines = "\ufeffking man woman\r\n\nxyz man woman\nking\nqueen\twoman\tman"
    printed = cli("analogy -n 1", stdin=lines, status=1)
    answers = [line.split("\t")[:2] for line in printed.out.splitlines()]
    assert answers == [["king man woman", "queen"], ["queen woman man", "king"]]
    assert [line.split(": ")[2] for line in printed.err.splitlines()] == ["line 3", "line 4"]
    assert records(cli("outlier --json", stdin="king man при\n").out)[0]["query"] == "king man при"


@pytest.mark.parametrize(
    ("command", "query"),
    [
        ("similarity", "the {}"),
        ("outlier", "the night {}"),
        ("distance --restrict 2", "{}"),
    ],
)
def test_a_damaged_vector_fails_only_its_own_lines(cli, command, query):
    model = trained_model()
    model.save("vectors.bin")
    row, file = model.subwords.word_rows[model.words.index("naïve")], Path("vectors.bin")
    file.write_bytes(file.read_bytes().replace(row.tobytes(), (row * np.nan).tobytes()))
    good, bad = (query.format(word) + "\n" for word in ("nights", "naïve"))
    printed = cli(command, stdin=good * 300 + bad + good + bad, status=1)
    assert printed.out == cli(command, stdin=good).out * 301
    assert printed.err.splitlines() == [
        f"w2v: error: line {line}: the vector of 'naïve' holds NaN or infinity"
        for line in (301, 303)
    ]


def test_words_with_gaps_stay_one_field(cli):
    Path("gaps").write_bytes(text_file(["new york", "a\tb"], MATRIX[:2]))
    assert cli("distance -i gaps", stdin="new york\n").out.split("\t")[:2] == ["new york", r"a\tb"]


def test_a_program_that_waits_gets_its_answer():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([W2V, "distance", "-n", "1"], bufsize=0, **pipes) as process:
        for query, answer in ((b"king", b"man"), (b"queen", b"woman")):
            process.stdin.write(query + b"\n")
            assert process.stdout.readline().split(b"\t")[:2] == [query, answer]
    assert process.returncode == 0


@needs_ptys
def test_a_terminal_gets_a_prompt_and_a_table_of_plain_text():
    Path("odd").write_bytes(binary_file(["king", "[red]\x1b[2J\udcff"], MATRIX[:2]))
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with subprocess.Popen([W2V, "distance", "-i", "odd"], **streams) as process:
        os.close(theirs)
        shown = b""
        for prompts, keys in enumerate([b"kign\n", b"king\n", b"\x04"]):
            while shown.count(b"ends)> ") <= prompts:
                shown += os.read(ours, 4096)
            os.write(ours, keys)
        with suppress(OSError):
            while os.read(ours, 4096):
                pass
    os.close(ours)
    assert process.returncode == 0
    assert b"did you mean 'king'" in shown
    assert b"score" in shown
    assert rb"[red]\x1b[2J\xff" in shown


def test_pipes_carry_any_bytes_in_any_locale(w2v):
    words = ["cut\udcd0", *WORDS[1:]]
    packed, env = gzip.compress(binary_file(words)), {"LANG": "C", "LC_ALL": "C"}
    text = w2v("convert", "-", "-", stdin=packed, env=env).stdout
    assert w2v("convert", "-", "-", "--to", "binary", stdin=text).stdout == binary_file(words)
    found = w2v("distance", "при", "-i", "-", stdin=text, env=env).stdout
    assert b"cut\xd0\t" in found


def test_help_imports_no_numpy_and_no_extension():
    script = """if True:
        import sys
        from w2vcli.cli.app import run
        run(["--help"])
        heavy = [name for name, module in sys.modules.items() if name == "numpy"
                 or name.startswith("w2vcli") and not module.__file__.endswith(".py")]
        sys.exit(str(heavy) if heavy else 0)"""
    subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL)


def test_evaluate(cli):
    Path("q").write_text(": a\nman king woman queen\nx y z w\n: gram\nman king woman при\n")
    Path("p").write_text("king man 3\nking queen 2\nking при 1\nking x 0\n")
    analogies, pairs = records(cli("evaluate q p --json").out)
    wanted = {"set": "q", "score": 0.5, "covered": 2, "total": 3, "semantic": 1, "syntactic": 0}
    assert wanted.items() <= analogies.items()
    assert [section["section"] for section in analogies["sections"]] == ["a", "gram"]
    assert (pairs["score"], pairs["covered"], pairs["total"]) == (pytest.approx(1), 3, 4)
    printed = cli("evaluate q p --fail-under 0.6", status=1)
    assert printed.out.endswith("q\ttotal\t0.5000\t2\t3\t6\np\ttotal\t1.0000\t3\t4\t6\n")
    assert printed.err == "w2v: error: q scores 0.5, under 0.6\n"
    cli("evaluate q p --fail-under 0.5")
    assert cli("evaluate q p --restrict 2", status=1).out.startswith("p\t")


@pytest.mark.parametrize("data", [binary_file(), text_file(WORDS, np.hstack([MATRIX, MATRIX]))])
def test_vectors_given_as_a_set_get_a_hint(cli, data):
    Path("model").write_bytes(data)
    assert "give it as --vectors" in cli("evaluate model", status=1).err


def test_a_few_lucky_questions_do_not_pass_the_gate(cli):
    Path("q").write_text("man king woman queen\n" + "x y z w\n" * 99)
    printed = cli("evaluate q --restrict 5")
    assert printed.out == "q\ttotal\t1.0000\t1\t100\t5\n"
    assert "warning: q: only 1 of 100 are covered" in printed.err
    assert "--restrict 0" in printed.err
    assert "error: q: only 1 of 100" in cli("evaluate q --fail-under 0.5", status=1).err


def test_a_gutted_model_does_not_pass_the_gate(cli):
    Path("q").write_text("man king woman queen\n" * 107 + "x y z w\n" * 108)
    assert cli("evaluate q").err == ""
    printed = cli("evaluate q --fail-under 0.35", status=1)
    assert printed.out == "q\ttotal\t1.0000\t107\t215\t6\n"
    assert "only 107 of 215 are covered, under --min-coverage 0.5" in printed.err
    cli("evaluate q --fail-under 0.35 --min-coverage 0.49")
    cli("evaluate q --min-coverage 0.4", status=2)
    cli("evaluate q --fail-under 0.35 --min-coverage nan", status=2)


def test_convert_and_phrases_report_as_json(cli):
    (done,) = records(cli("convert vectors.bin v.tsv --json").out)
    assert done == {
        "files": ["v.tsv", "v.metadata.tsv"],
        "format": "projector",
        "words": 6,
        "dim": 3,
    }
    Path("text").write_text("new york\n" * 3)
    printed = cli("phrases --corpus text -o out --min-count 1 --threshold 1 --json")
    assert records(printed.out) == [{"pass": 1, "phrases": 1, "joins": 3}]


def test_evaluate_defaults_to_a_kept_copy_of_google(cli, monkeypatch):
    monkeypatch.delattr("w2vcli.files.datasets._download")
    questions = Path(datapath("questions-words.txt")).read_text()  # gensim for Windows has CRLF
    Path(os.environ["W2V_DATA_DIR"], "questions-words.txt").write_text(questions)
    (google,) = records(cli("evaluate --json").out)
    assert (google["set"], google["score"], google["total"]) == ("google", 1, 19544)


def test_convert_selects_and_normalises(cli):
    Path("list").write_text("\ufeffwoman\r\nking 12\n\nxyz\nпри\n")
    printed = cli("convert vectors.bin v.vec --words list --limit 5 --normalize --quiet")
    assert "lack 2 of its 4 words" in printed.err
    vectors = load_vectors("v.vec")
    assert vectors.words == ["king", "woman"]
    kept = MATRIX[[0, 3]]
    np.testing.assert_allclose(vectors.matrix, kept / np.linalg.norm(kept, axis=1)[:, None], 1e-6)
    assert "normalized\tyes\n" in cli("info v.vec").out


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 0)])
def test_convert_does_not_hold_the_matrix(pack):
    row = random_vectors(1, 10_000)[1]
    words = [f"w{number}" for number in range(3000)]
    Path("large").write_bytes(pack(binary_file(words, np.broadcast_to(row, (3000, 10_000)))))
    script = """if True:
        import os, sys
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        from w2vcli.vectors.conversion import convert
        convert("large", os.devnull)
        print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""
    peak = 1024 * int(subprocess.check_output([sys.executable, "-c", script]))
    Path("large").unlink()
    assert peak < row.nbytes * len(words)


def test_info(cli):
    assert (
        cli("info").out == "file\tvectors.bin\nformat\tbinary\nwords\t6\ndim\t3\nnormalized\tno\n"
    )
    matrix = MATRIX * np.array([[1], [0], [1], [np.nan], [1], [1]], np.float32)
    data = text_file(["a", "b", "a", "c", "d\udcff", "e f"], matrix, count=9)
    Path("bad").write_bytes(gzip.compress(data))
    (info,) = records(cli("info bad --json", status=1).out)
    assert (info["format"], info["compression"], info["words"]) == ("text", "gz", 4)
    causes = ["promises 9", "NaN", "repeats", "not valid UTF-8", "a space", "zeros"]
    for cause, defect in zip(causes, info["defects"], strict=True):
        assert cause in defect


@pytest.mark.parametrize(
    "line",
    [
        "distance {}",
        "analogy {} b c",
        "similarity {} b",
        "outlier {} b c",
        "embed {}",
        "bias --axis {}:b",
        "plot -o - {} b",
    ],
)
def test_every_query_keeps_ids_apart_unless_asked(cli, line):
    Path("vectors.bin").write_bytes(binary_file(["aB3x", "b", "c", "d"], MATRIX[:4]))
    printed = cli(line.format("AB3X"), "-q", status=1)
    assert (printed.out, "did you mean 'aB3x'" in printed.err) == ("", True)
    assert "using 'aB3x' for 'AB3X'" in cli(line.format("AB3X"), "--ignore-case").err


def test_a_phrase_is_used_or_named(cli):
    words = ["new", "york", "new_york", "los_angeles", "city"]
    Path("vectors.bin").write_bytes(binary_file(words, MATRIX[:5]))
    summed = cli("distance new york")
    assert "there is also 'new_york'" in summed.err
    assert summed.out == cli("distance york new").out
    assert cli("distance", "New York").out == cli("distance new_york").out
    assert cli("distance los angeles").out == cli("distance los_angeles").out
    lines = cli("similarity --json", stdin="new york\nnew york\tnew_york\n").out
    assert [one["words"] for one in records(lines)] == [["new", "york"], ["new york", "new_york"]]


def test_json_gives_a_failed_query_its_line_in_order(cli):
    answers = records(cli("distance -n 1 --json", stdin="xyz\nking\nzzz\nman\n", status=1).out)
    assert [answer["query"] for answer in answers] == ["xyz", "king", "zzz", "man"]
    assert answers[2] == {"query": "zzz", "error": "'zzz' is not in the vocabulary"}


def test_a_program_that_waits_hears_of_an_unknown_word_whatever_its_line_ends():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([W2V, "distance", "-n", "1", "--json"], bufsize=0, **pipes) as process:
        for query, key in ((b"xyz\n", "error"), (b"king\r", "word"), (b"\nzzz\r\n", "error")):
            process.stdin.write(query)
            assert key in json.loads(process.stdout.readline())
        assert b"line 3: 'zzz'" in process.communicate()[1]
    assert process.returncode == 1


@given(st.lists(st.sampled_from([b"a", b"bc", b"\r", b"\n"])).map(b"".join), st.integers(1, 9))
def test_lines_do_not_depend_on_how_stdin_arrives(data, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("w2vcli.cli.stdin._READ_BYTES", size)
        patch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        lines = [line for part in waiting_lines() for line in part.split(b"\n")]
    assert lines == data.splitlines()


def test_queries_and_analyses_refuse_a_second_file_of_vectors(cli):
    commands = typer.main.get_command(build_app()).commands
    names = [name for name, one in commands.items() if any("-i" in p.opts for p in one.params)]
    assert {"distance", "evaluate", "cluster"} <= set(names)
    for name in names:
        assert "takes one value" in cli(f"{name} -i a --vectors=vectors.bin", status=2).err


@pytest.mark.parametrize(
    "line", ["distance king -n 1 --top 2", "tokenize --corpus a --text a --text b"]
)
def test_an_option_for_one_value_is_not_given_twice(cli, line):
    assert "takes one value, but is given 2 times" in cli(line, status=2).err
