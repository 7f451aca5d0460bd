"""Rewrites a vector file in another format, holding only its words in memory."""

from typing import NamedTuple

from w2vcli.errors import UsageError
from w2vcli.files.inputs import StrPath, input_name
from w2vcli.files.lists import read_list
from w2vcli.files.outputs import check_outputs
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.streams import is_stdin
from w2vcli.vectors.core import Vectors
from w2vcli.vectors.formats import output_format, output_paths, save_vectors
from w2vcli.vectors.formats.registry import FORMATS
from w2vcli.vectors.loading import read_vector_file
from w2vcli.vectors.queries import Lookup
from w2vcli.vectors.rows import LazyRows, take, unit


class Converted(NamedTuple):
    files: list[str]
    format: str
    words: int
    dim: int


def convert(
    source: StrPath,
    target: StrPath,
    *,
    source_format: str | None = None,
    target_format: str | None = None,
    limit: int | None = None,
    words: StrPath | None = None,
    normalize: bool = False,
    repair: bool = False,
    no_header: bool = False,
    dtype: str = "float32",
    reporter: Reporter = SILENT,
) -> Converted:
    """Keeps the first `limit` rows of `source` and, of those, the ones that `words` lists."""
    if normalize and target_format == "fasttext":
        raise UsageError("a fastText model cannot be normalised; use --to binary for plain vectors")
    if is_stdin(source) and is_stdin(words):
        raise UsageError("the vectors and the list of words cannot both come from standard input")
    # Only the source can tell fasttext from binary, and either one is a single file.
    format = output_format(target, target_format, subwords=True)
    if dtype not in FORMATS[format].dtypes:
        raise UsageError(f"--dtype must be float32, or float16 for safetensors; not {dtype} here")
    outputs = output_paths(target, format)
    check_outputs(outputs, [source, words])
    wanted = None if words is None else read_list(words)
    file = read_vector_file(
        source, reporter, source_format, limit, repair, low_memory=True, no_header=no_header
    )
    file.warn_of_defects(reporter)
    vectors = file.vectors
    if wanted is not None and words is not None:
        vectors = _only(vectors, wanted, input_name(words), reporter)
    if normalize:
        vectors = _normalized(vectors, reporter)
    format = output_format(target, target_format, vectors.subwords is not None)
    save_vectors(parts_kept(vectors, format, reporter), target, format, reporter, dtype)
    return Converted(list(map(str, outputs)), format, len(vectors), vectors.dim)


def parts_kept(vectors: Vectors, format: str, reporter: Reporter) -> Vectors:
    """As much of a model as `format` holds, with a note of the rest."""
    if FORMATS[format].keeps_record:
        return vectors
    subwords = vectors.subwords if FORMATS[format].needs_subwords else None
    lost = ["its subwords"] if vectors.subwords and not subwords else []
    if vectors.record:
        needed = ", which `recommend` needs" if vectors.record.pairs else ""
        lost.append(f"what it records of its training{needed}")
    if lost:
        reporter.note(f"as {format} the model loses {' and '.join(lost)}; .safetensors keeps all")
    return Vectors(vectors.index, vectors.rows, subwords)


def _normalized(vectors: Vectors, reporter: Reporter) -> Vectors:
    if vectors.subwords:
        reporter.note("the model loses its subwords, whose means would no longer be its vectors")
    rows = LazyRows((len(vectors), vectors.dim), lambda which: unit(take(vectors.rows, which)))
    return Vectors(vectors.index, rows, record=vectors.record)


def _only(vectors: Vectors, lines: list[str], name: str, reporter: Reporter) -> Vectors:
    """The listed words, in the vectors' order. A line may be a vocabulary's `word count`."""

    def word_of(line: str) -> str:
        word, _, count = line.replace("\t", " ").rpartition(" ")
        return word if word and count.isdigit() and line not in vectors else line

    return vectors.select(Lookup(vectors).listed_rows(map(word_of, lines), name, reporter.warn))
