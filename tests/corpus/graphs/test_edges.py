import csv
import gzip
import io
from pathlib import Path

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import Recorder
from w2vcli.corpus.graphs.edges import EdgeReader
from w2vcli.corpus.graphs.graph import build_graph
from w2vcli.corpus.tables.options import TableOptions
from w2vcli.errors import W2VError
from w2vcli.words import unpack_words


def read(*contents, weight=None, lowercase=False, reporter=None, **options):
    """Each arc of the directed graph, with its share of the heaviest row's weight."""
    paths, reporter = [], reporter or Recorder()
    for number, content in enumerate(contents):
        paths.append(f"edges{number or ''}.txt")
        Path(paths[-1]).write_bytes(content.encode() if isinstance(content, str) else content)
    edges = EdgeReader(weight, TableOptions(**options), 1, reporter).read(paths)
    graph = build_graph(edges, True, lowercase, "edges.txt", reporter)
    names, arcs = unpack_words(graph.packed), {}
    for node, name in enumerate(names):
        before = 0
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            total = before + 1 if graph.cumulative is None else graph.cumulative[arc]
            arcs[name, names[graph.targets[arc]]], before = total - before, total
    return arcs


def parquet(rows):
    duckdb.sql(f"COPY (FROM {rows}) TO 'made.parquet'")
    return Path("made.parquet").read_bytes()


@pytest.mark.parametrize(
    "content",
    [
        "1 2\n2 3\n3 1\n",
        "1 2\n2 3\n3 1",
        "  1   2 \n\n2\t3\n3 1\n1 2\n",
        "# Directed graph, of 3 nodes\n# FromNodeId\tToNodeId\n1\t2\n# more\n2\t3\n3\t1\n",
        "% sym unweighted\n% 3 3\n1 2\n2 3\n3 1\n",
        "#comment, with no space\n1 2\n2 3\n3 1\n",
        "#comment here\n#source target\n1 2\n#3 4\n2 3\n3 1\n#end of it\n",
        "#FromNodeId ToNodeId\n1 2\n2 3\n3 1\n",
        "# preface\n" * 3000 + "1 2\n2 3\n3 1\n",
        "\ufeff1,2\r\n2,3\r\n3,1\r\n",
        "1;2\r2;3\r3;1\r",
        "1, 2\n2, 3\n3, 1\n",
        "1::2\n2::3\n3::1\n",
        "1,2.0\n2,3.0\n3,1.0\n",
        "node_1,node_2\n1,2\n2,3\nnode_1,node_2\n3,1\n",
        "My graph\n\nfrom,to\n1,2\n2,3\n3,1\n,\n",
        ",a,b\n0,1,2\n1,2,3\n2,3,1\n",
        '"","from","to"\n"1",1,2\n"2",2,3\n"3",3,1\n',
        '"from" "to"\n"1" 1 2\n"2" 2 3\n"3" 3 1\n',
        "Id,Target,Source,Time\n7,2,1,1700000000\n8,3,2,1700000005\n9,1,3,1700000009\n",
        "1 2 {}\n2 3 {}\n3 1 {}\n",
        '{"a": 1, "b": 2}\n{"a": 2, "b": 3}\n{"a": 3, "b": 1}\n',
        gzip.compress(b"1 2\n2 3\n3 1\n", mtime=0),
    ],
    ids=lambda content: repr(content[-30:]),
)
def test_one_graph_as_people_write_it(content):
    assert read(content) == {("1", "2"): 1, ("2", "3"): 1, ("3", "1"): 1}


@pytest.mark.parametrize(
    "content",
    [
        "New York\tSan José\nSan José\t#tag\n#tag\tNew York\n",
        "city,twin\nNew York,San José\nSan José,#tag\n#tag,New York\n",
        '"New York" "San José"\n"San José" #tag\n#tag "New York"\n',
    ],
)
def test_names_stay_whole(content):
    assert [*read(content)] == [
        ("New York", "San José"),
        ("San José", "#tag"),
        ("#tag", "New York"),
    ]


def test_a_first_row_of_names_is_a_header_unless_one_comes_again():
    reporter = Recorder()
    assert [*read("user,friend\nann,bob\n", "user,friend\nbob,cy\n", reporter=reporter)] == [
        ("ann", "bob"),
        ("bob", "cy"),
    ]
    assert "--no-header" in reporter.warnings[0]
    assert len(read("ann,bob\ncy,di\n", no_header=True)) == 2
    assert len(read("ann,bob\ncy,di\n", "di,ann\nbob,cy\n")) == 4


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("a b 4\na c 1e0\na c 1\n", {"weight": "3"}),
        ("source,target,Weight\na,b,4\na,c,2\n", {}),
        ("x;y;time;calls\na;b;17;1,0\na;c;18;0,5\n", {"weight": "calls"}),
        ("calls,x,y\n4,a,b\n2,a,c\n", {"weight": "1"}),
        (
            "x,y\na,b\na,b\na,c\n",
            {"sql": "SELECT x, y, count(*) AS weight FROM corpus GROUP BY ALL"},
        ),
    ],
)
def test_weights_add_up(content, options):
    assert read(content, **options) == {("a", "b"): 1, ("a", "c"): 0.5}


def test_a_third_column_is_no_weight_unless_it_is_called_so():
    with pytest.raises(W2VError, match=r"'1700000000'\nadd --weight 3 .* --weight none"):
        read("a b 1700000000\na c 5\n")
    plain, reporter = {("a", "b"): 1, ("a", "c"): 1}, Recorder()
    assert read("a b 1700000000\na c 5\n", weight="none") == plain
    assert read("x,y,weight\na,b,1\na,c,5\n", weight="none") == plain
    assert read("x,y,type\na,b,1\na,c,5\n", reporter=reporter) == plain
    assert "ignoring 'type'" in reporter.notes[0]


def test_what_is_left_out_or_doubtful_is_reported():
    reporter = Recorder()
    assert [*read("a b 1\na c 0\nb NULL 1\n", weight="3", reporter=reporter)] == [
        ("a", "b"),
        ("b", "NULL"),
    ]
    assert "1 nodes whose edges all weigh 0" in reporter.warnings[1]
    assert "a node 'NULL'" in reporter.warnings[0]


def test_lowercase_and_encoding():
    content = "Ann\tÉMILE\nann\témile\nann\tBob\n".encode("utf-16")
    assert [*read(content, lowercase=True, encoding="utf-16")] == [("ann", "émile"), ("ann", "bob")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# c\n1 2\n\n3\n4 5\n", r"line 4 \('3'\) has fewer than two nodes"),
        ("ann\nann,bob\nbob,cy\n", "line 1 .* fewer than two nodes"),
        ("1,2\n,3\n2,3\n", "line 2 .* fewer than two nodes"),
        ("a\nb\n", "line 1 .* fewer than two nodes"),
        ("1 2\n" * 300_000 + "3", "line 300,001 .* fewer than two nodes"),
        ("a b\nb c\nNew York c\n", "line 3 .* more fields"),
        ("a,b\nb,c\nc,d\te\n", "line 3 .* a tab"),
        ("a,b,weight\n1,2,1\n2,3,-1\n", "line 3 .* negative weight"),
        ("a,b,weight\n1,2,1\n2,3\n", "line 3 .* no weight"),
        ("a,b,weight\n1,2,1\n2,3,nan\n", "line 3 .* 'nan', which is no number"),
        ("a,b,weight\n1,2,1\n2,3,1e999\n", "line 3 .* no number"),
        ("a\tb\tweight\n1\t2\t1\n2\t3\t1,234\n", "line 3 .* no number"),
        ("a,b,weight\n1,2,0\n", "no edges that weigh anything"),
        ("%%MatrixMarket matrix coordinate\n3 3 1\n1 2 5\n", "Matrix Market"),
        ("New York Boston\nSan Jose Austin\n", "column 3 .* 'Boston'"),
        ("ann\tknows\tbob\nbob\tknows\tcy\n", "column 3 .* 'bob'"),
        ("", "no edges"),
        ("# only this\n", "no edges"),
        ("source,target\n", "no edges"),
        ("user,friend\n", "no edges"),
        ("1 2\n3 \0\n", "NUL"),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_a_bad_row_is_named(content, message):
    with pytest.raises(W2VError, match=message):
        read(content)


def test_a_query_does_not_take_the_first_edge_for_a_header():
    with pytest.raises(W2VError, match="is an edge, '7 8'; add --no-header"):
        read("7\t8\n8\t9\n", sql="FROM corpus")
    assert len(read("7\t8\n8\t9\n", sql="FROM corpus", no_header=True)) == 2


def test_files_have_weights_all_or_none():
    with pytest.raises(W2VError, match=r"edges1.txt has no weights, unlike"):
        read("a,b,weight\n1,2,3\n", "a,b\n1,2\n")


def test_parquet():
    rows = """(VALUES ('# a', 'b "c"', 2.0), ('# a', 'd,e', {})) AS t(x, y, weight)"""
    assert read(parquet(rows.format(1))) == {("# a", 'b "c"'): 1, ("# a", "d,e"): 0.5}
    with pytest.raises(W2VError, match=r"row 2 .* negative weight"):
        read(parquet(rows.format(-1)))
    with pytest.raises(W2VError, match=r"row 2 .* fewer than two"):
        read(parquet("(VALUES (1, 2), (NULL, NULL)) AS t(x, y)"))
    with pytest.raises(W2VError, match=r"row 1 .* line break"):
        read(parquet("(VALUES ('a' || chr(10) || 'b', 'c')) AS t(x, y)"))


NAMES = st.text('ab é,;"#', min_size=1, max_size=5).filter(
    lambda name: name == name.strip() and not name.startswith("#")
)


@settings(max_examples=150)
@given(
    st.lists(st.tuples(NAMES, NAMES), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_csv_writes_is_read_back(edges, delimiter, quoting):
    edges, text = [("x", "y")] * 8 + edges, io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("from", "to"), *edges])
    assert {*read(text.getvalue())} == {*edges}
