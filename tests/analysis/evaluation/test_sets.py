import csv
import io
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vcli.analysis.evaluation.columns import parse_columns
from w2vcli.analysis.evaluation.sets import SimilaritySet, load_set, parse_set
from w2vcli.errors import UsageError, W2VError, as_keyword, options_spelled
from w2vcli.vectors import Vectors
from w2vcli.words import unpack_words

PAIRS = [("King", "queen", 8.5), ("man", "woman", 7.0), ("king", "café", 0.25)]
QUESTIONS = [["Man", "king", "woman", "queen"], ["king", "man", "queen", "woman"]]


def contents(loaded):
    """A list of pairs, or each section's questions."""
    words = unpack_words(loaded.words)
    if isinstance(loaded, SimilaritySet):
        return list(zip(words[::2], words[1::2], loaded.ratings, strict=True))
    sections = {name: [] for name in loaded.sections}
    for at, section in enumerate(loaded.section_of):
        sections[loaded.sections[section]].append(words[4 * at : 4 * at + 4])
    return sections


def parsed(text, columns=None, no_header=False):
    chosen = parse_columns(columns) if columns else ()
    return contents(parse_set("s", text.encode(), columns=chosen, no_header=no_header))


@pytest.mark.parametrize("gap", ["\t", " ", "   ", ",", ", ", ";"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "start", ["", "\ufeff", "# a comment, with; much in it\n\n", "Title\n", "Ours, revised\n"]
)
@pytest.mark.parametrize("has_header", [False, True])
def test_sets_as_people_save_them(gap, end, start, has_header):
    def saved(header, rows):
        lines = [gap.join(map(str, row)) + end for row in [header] * has_header + rows]
        Path("set").write_bytes((start + "".join(lines)).encode())
        return contents(load_set("set"))

    assert saved(["Word 1", "Word 2", "Human (mean)"], PAIRS) == PAIRS
    assert saved(["word1", "word2", "word3", "target"], QUESTIONS) == {"": QUESTIONS}


def test_a_header_may_say_where_the_columns_are():
    text = "id\tword1\tword2\tPOS\tSimLex999\tconc(w1)\n\told\tnew\tA\t1.58\t2.72\n"
    assert parsed(text) == [("old", "new", 1.58)]


def test_spreadsheet_habits():
    text = '"ice cream";"a;b";8,5;;\n;;;;\nx;y;7;;\n'
    assert parsed(text) == [("ice cream", "a;b", 8.5), ("x", "y", 7)]
    text = '": family",,,\nNew York,a,b,c\n:gram,,,\nd,e,f,g\n'
    assert parsed(text) == {
        "family": [["New York", "a", "b", "c"]],
        "gram": [["d", "e", "f", "g"]],
    }


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a b 1\nc d\ne f 2\n", r"line 2 \('c d'\) is not two words and a score"),
        (b"a b 1\nc d nan\n", "line 2"),
        (b"a,b,n/a\nc,d,1\ne,f,2\n", "line 1"),
        (b"a,b,about 7.5\nc,d,1\ne,f,2\n", "line 1"),
        (b"a b 1\n" + b"x" * 100_001, "line 2 has over 100,000"),
        (b": s\na b c d\na b c\n", "line 3 .* is not four words"),
        (b"first,second,how alike\na,b,n/a\nc,d,1\n", "line 2"),
        (b"word1,word2,score\na,b,7,5\n", "line 2"),
        (b": s\na b c\na b c d\n", "line 2"),
        (b"", "no questions or pairs"),
        (b"\xc2\xa0\n", "no questions or pairs"),
        (b"some prose\n", "not an evaluation set"),
        (b"caf\xe9 b 1\n", "not UTF-8"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_bad_sets_name_the_cause(data, message):
    Path("set").write_bytes(data)
    with pytest.raises(W2VError, match=message):
        load_set("set")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(W2VError, match="google, phrases, wordsim353, simlex999, men"):
        load_set("gogle")


def table(header, line):
    """PAIRS in a layout; `low` and `high` are raters on either side of the score."""
    rows = [
        line.format(a=a, b=b, score=score, low=int(score), high=int(score) + 1, n=n, m=n + 1)
        for n, (a, b, score) in enumerate(PAIRS)
    ]
    return "\n".join([header, *rows])


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("", "{a}\t{b}\tV\t{score}\tHYPER/HYPONYMS"),  # SimVerb
        ("", "{a}\t{b}\t{score}\t{low}\t{high}\t{low}"),  # Rare Words
        ("", "{a} {b} {low} {high} {score}"),
        ("", "t\t{a}\t{b}\t{score}"),  # WordSim-353 with relations
        ("", "{n},{a},{b},{score}"),
        ("#WORD1:WORD2:VALUE:POS1:POS2", "{a}:{b}:{score}:n:v"),  # Gur350
        ("Word1,Word2,1,2,Average Score", "{a},{b},{n},{n},{score}"),
        ("Word 1,Word 2,Human (mean),1,2", "{a},{b},{score},{n},{n}"),
        (",similarity,word1,word2,relation", "{n},{score},{a},{b},none"),
        ("Wort 1;Wort 2;SD;Score", "{a};{b};0,5;{score}"),
        ("first,second,POS,how alike", "{a},{b},N,{score}"),
        ('"word1" "word2" "score"', '"{m}" "{a}" "{b}" {score}'),  # R's write.table
    ],
)
def test_published_layouts_of_pairs(header, line):
    assert parsed(table(header, line)) == PAIRS


@pytest.mark.parametrize(
    ("header", "line", "columns"),
    [
        ("word1,word2,rating,mean", "{a},{b},{n},{score}", "word1,WORD2,mean"),
        ("word1,word2,rating,mean", "{a},{b},{n},{score}", "1,2,4"),
        ("ID,Word 1,Word 2,Rater 1,Rater 2", "{m},{a},{b},{score},{n}", "Word 1,3,Rater 1"),
        ("", "{a} {b} {score} 0.5", "1,2,3"),
        ("", "{a} {b} 1 2 {score} 3", "1,2,5"),
        ("", "topic{n}\t{b}\t{a}\t{score}", "3,2,4"),
        ("", '{m}\t{a}\tn\t{b}\tv\t" a b c d e f\tg " h i j k l\t{score}\t{low}', "2,4,8"),  # SCWS
        ("WORD1 WORD2 POS AVG STD SCORES..", "{a} {b} N {score} 1.5 {low} {high} 4", "1,2,4"),
        ("", "{a},{b},NYSE,{score}", "1,2,4"),
    ],
)
def test_ambiguous_columns_must_be_chosen(header, line, columns):
    with pytest.raises(W2VError, match=r"cannot tell which .*\n.*--columns"):
        parsed(table(header, line))
    assert parsed(table(header, line), columns) == PAIRS


@pytest.mark.parametrize(
    "text", ["a b 1 2\nc d 3 4\n", "a,b,7,5\nc,d,1,25\n", "a b 1 5 4\nc d 3 1 2"]
)
def test_raters_without_a_mean_are_neither_a_score_nor_an_analogy(text):
    with pytest.raises(W2VError, match="which column is the score"):
        parsed(text)


@pytest.mark.parametrize(
    ("header", "line", "section", "columns"),
    [
        (",type,word1,word2,word3,target", "{n},family,{},{},{},{}", "family", None),
        ("word1,word2,word3,target,", "{},{},{},{},{n}", "", None),
        ("a,b,c,d,category", "{},{},{},{},family", "family", None),
        ("", "{} {} {} JJ_JJR {}", "", "1,2,3,5"),
        ("", "{n},{},{},{},{}", "", None),
        ("", "family {} {} {} {}", "", "2,3,4,5"),
        ("p,q,r,s,type", "{},{},{},{},family", "family", "p,q,r,s"),
    ],
)
def test_published_layouts_of_analogies(header, line, section, columns):
    lines = [line.format(*question, n=n) for n, question in enumerate(QUESTIONS)]
    assert parsed("\n".join([header, *lines]), columns) == {section: QUESTIONS}


def test_words_that_look_like_numbers_or_names_of_columns():
    assert parsed("17 23 0.5\n18 23 1\n") == [("17", "23", 0.5), ("18", "23", 1)]
    assert parsed("w1 w2 3\nmean score 1\n") == [("w1", "w2", 3), ("mean", "score", 1)]
    for text in ("17 23 18 24\n19 25 17 23", "one 1 two 2\nsix 6 ten 10"):
        assert parsed(text) == {"": [line.split() for line in text.splitlines()]}


def test_ragged_raters_and_empty_rows():
    expected = [("a", "b", 1.5), ("c", "d", 2.25), ("e", "f", 3)]
    assert parsed("a\tb\t1.5\t1\t2\nc\td\t2.25\t2\t3\t2\t2\ne\tf\t3\t3\t3\t3\n") == expected
    assert parsed(",word1,word2,sim\n0,a,b,1.5\n1,c,d,2.25\n2,e,f,3\n3,,,\n") == expected


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("1,2", "A,B,SCORE"),
        ("0,1,2", "from 1"),
        ("word1,1,3", "twice"),
        ("word1,word2,mean", "names, from 1 'word1', 2 'word2', 3 'score'"),
        ("1,2,9", "line 2"),
    ],
)
def test_bad_columns_name_the_cause(columns, message):
    with pytest.raises(W2VError, match=message):
        parsed(table("word1,word2,score", "{a},{b},{score}"), columns)


words = st.text("xyé,;\"' ", min_size=1, max_size=6).map("x{}y".format)


@given(
    st.lists(st.tuples(words, words, st.integers(-40, 40).map(lambda n: n / 4)), min_size=1),
    st.sampled_from("\t,;"),
    st.permutations(range(4)),
)
def test_whatever_csv_writes_is_read_back(pairs, delimiter, order):
    rows = [("word1", "word2", "score", "pos"), *[(*pair, "N") for pair in pairs]]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(
        [row[at] for at in order] for row in rows
    )
    assert parsed(text.getvalue()) == pairs


@pytest.mark.parametrize("line", ["a{0} b{0} 1\n", "a{0} b{0} c{0} d{0}\n"])
def test_a_set_takes_a_few_times_its_size(line):
    data = "".join(map(line.format, range(10_000))).encode()
    tracemalloc.start()
    parse_set("s", data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * len(data)


@pytest.mark.parametrize(
    "text",
    [
        ",word1,word2\n0,king,queen\n1,cat,dog\n2,paris,rome\n",
        "id,word1,word2\n7,king,queen\n3,cat,dog\n9,paris,rome\n",
        "word1,word2,r1,r2,r3\nking,queen,8,9,8.5\ncat,dog,7,7,7\nparis,rome,6,7,6\n",
        "left,right,r1,r2,r3\nking,queen,8,9,8.5\ncat,dog,7,7,7\nparis,rome,6,7,6\n",
    ],
)
def test_row_numbers_and_one_rater_are_not_the_score(text):
    with pytest.raises(W2VError, match="--columns"):
        parsed(text)


def test_hashtags_are_words_where_they_fit():
    text = "#word1,word2,score\n#love,queen,8.5\na,b,1\n# c,d,2\n#note\ne,f,3\n"
    assert parsed(text) == [("#love", "queen", 8.5), ("a", "b", 1), ("e", "f", 3)]
    for header in ("", "word1,word2,score\n"):
        assert parsed(header + "#a,#b,1\n#c,#d,2\n") == [("#a", "#b", 1), ("#c", "#d", 2)]


def test_numbered_and_ordinal_headers_are_not_items():
    assert parsed("0,1,2\na,b,1\nc,d,2\n") == [("a", "b", 1), ("c", "d", 2)]
    assert parsed(",0,1,2\n0,a,b,1\n1,c,d,2\n") == [("a", "b", 1), ("c", "d", 2)]
    assert parsed("0,1,2\n5,7,1.5\n") == [("5", "7", 1.5)]
    assert parsed("0,1,2\n5,7,1\n") == [("0", "1", 2), ("5", "7", 1)]
    assert parsed("first,second,third,fourth\nb,c,d,e\n") == {"": [list("bcde")]}


@pytest.mark.parametrize("first", ["a,b,\n", '"a\nb",c,1\n'])
def test_a_damaged_first_pair_is_no_heading(first):
    with pytest.raises(W2VError, match="line 1 "):
        parsed(first + "c,d,2\ne,f,3\ng,h,4\n")


def test_without_a_header_the_first_row_is_data():
    text = "first,second,third,fourth\nb,c,d,e\n"
    questions = {"": [line.split(",") for line in text.splitlines()]}
    assert parsed(text, no_header=True) == parsed(text.replace(",", " ")) == questions
    with pytest.raises(W2VError, match="line 1 "):
        parsed("Title\na,b,1\nc,d,2\n", no_header=True)
    with pytest.raises(UsageError, match="takes numbers"):
        parsed(text, "first,2,3,4", no_header=True)


def test_the_headers_of_joined_files_are_no_questions():
    assert parsed("\ufeffa,b,c,d\ne,f,g,h\n" * 2) == {"": [list("efgh")] * 2}


@pytest.mark.parametrize(
    ("text", "columns"),
    [("prose\n", None), ("a b 1 2\n", None), ("a b 1\nc\n", None), ("a b 1\n", "1,2")],
)
def test_messages_name_keywords_in_python(text, columns):
    with options_spelled(as_keyword), pytest.raises(W2VError, match="columns") as refusal:
        parsed(text, columns)
    assert "--" not in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("word1,word2,score\nking\0,queen,8.5\n", "line 2 holds a NUL"),
        ("word2,score\nqueen,8.5\nwoman,7\n", "columns start 1 '"),
        ("word1,word2,score\n", "a header, but no questions"),
    ],
)
def test_a_faulty_set_is_not_taken_for_vectors(text, cause):
    Path("set").write_text(text)
    with pytest.raises(W2VError, match=cause) as caught:
        load_set("set")
    assert "--vectors" not in str(caught.value)


@pytest.mark.parametrize("name", ["v.bin", "v.txt", "v.safetensors", "v.bin.gz"])
def test_vectors_given_as_a_set_get_a_hint(name):
    Vectors(["a", "b"], [[0.1, 0.0, 0.3, 0.4, 0.7], [0.5, 0.6, 0.7, 0.8, 0.2]]).save(name)
    with pytest.raises(W2VError, match="give it as --vectors"):
        load_set(name)
