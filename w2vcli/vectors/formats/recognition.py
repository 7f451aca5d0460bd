"""Tells a vector file's format from its first bytes."""

import re

from w2vcli.files.inputs import is_tar
from w2vcli.vectors.formats import fasttext
from w2vcli.vectors.formats.header import parse_header
from w2vcli.vectors.formats.reading import Reading
from w2vcli.vectors.formats.text import count_numbers, glove_dim, sample_lines

_HEAD_BYTES = 4096
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_FRACTION = re.compile(rb"[ \t]-?\d+[.,]\d")
_ROW_ENDS_IN_CR = re.compile(rb"[ \t][-.\de]{1,40} ?\r\S")

# What people take for a vector file.
_IMPOSTORS = {
    rb"\s*\Z": "it is empty",
    rb"\x80[\x02-\x05]|c(copy_reg|gensim[\w.]*)\n": (
        "it is a Python pickle, such as gensim's save() writes, and loading one can run any code; "
        "export it with gensim's save_word2vec_format()"
    ),
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|head|\?xml)": (
        "it is an HTML or XML page, probably from a failed download; download it again"
    ),
    rb"version https://git-lfs": "it is a Git LFS pointer; get the real file with `git lfs pull`",
    rb"\x93NUMPY": "it is a NumPy array, which holds no words",
    # dim and eleven more small int32 settings, with no magic number before them
    rb"(?s)(..\0\0){6}[\x01-\x03]\0\0\0[\x01-\x03]\0\0\0": (
        "it is a fastText model in the layout of 2016, which fastText itself no longer reads; "
        "use its .vec file"
    ),
}

# By what each of their first lines looks like.
_OTHER_TABLES = {
    rb"(0|-?\d*\.\d+(e[-+]?\d+)?|-?\de-\d+)[ \t].*\.\d.*": (
        "it seems to hold numbers with no words, as the projector's TSV does"
    ),
    rb"\S+[ \t]+[1-9]\d*": "it seems to be a vocabulary of words and counts, not their vectors",
}


def recognise(reading: Reading) -> str:
    head = reading.source.peek(_HEAD_BYTES)
    if head.startswith(fasttext.MAGIC):
        return "fasttext"
    if is_tar(head):
        raise reading.error("it is a tar archive; unpack it, or pipe one file in with `tar -xOf`")
    if head[4:9] == b"\0\0\0\0{":
        return "safetensors"
    if header := parse_header(head):
        body = head[len(header.line) :]
        numbers = [count_numbers(line) for line in sample_lines(reading, len(header.line))]
        if header.dim > 1 and set(numbers) == {1} and not _CONTROL_BYTE.search(body):
            # One dimension, and a first word that is a number, unless the header counts right.
            return "text" if header.rows == len(numbers) else "glove"
        sound = numbers and min(numbers) >= header.dim
        damaged = _FRACTION.search(body) and not _CONTROL_BYTE.search(body)
        return "text" if sound or damaged else "binary"
    lines = sample_lines(reading)
    if len(lines) == 1 and _ROW_ENDS_IN_CR.search(lines[0].rstrip()):
        raise reading.error(
            "its lines end in CR alone; change those to LF, as `tr '\\r' '\\n'` does"
        )
    if (dim := glove_dim(lines)) and count_numbers(lines[0]) >= dim:
        _refuse_other_tables(reading, lines)
        return "glove"
    for signature, explanation in _IMPOSTORS.items():
        if re.match(signature, head):
            raise reading.error(explanation)
    if dim:
        return "glove"  # whose reader says what is wrong with the first line
    raise reading.error(
        "it is not a vector file: w2v reads word2vec binary, UTF-8 lines of a word and its numbers "
        "with spaces between, fastText and safetensors"
    )


def _refuse_other_tables(reading: Reading, lines: list[bytes]) -> None:
    """Some tables would read as GloVe text, and give nonsense."""
    for signature, explanation in _OTHER_TABLES.items():
        if len(lines) > 2 and all(re.fullmatch(signature, line.strip()) for line in lines):
            raise reading.error(f"{explanation}; if not, `w2v convert --from glove` reads it")
