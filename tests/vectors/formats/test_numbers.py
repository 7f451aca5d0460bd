"""Numbers as text, against numpy's shortest digits and against exact fractions."""

from fractions import Fraction

import numpy as np
import pytest

from w2vcli.vectors.formats._codecs import format_lines, parse_lines
from w2vcli.vectors.formats.text import tabbed_numbers

PADDING = " 0.5" * 5  # the last few numbers of a line take no short cut


def floats(count):
    """Of every size near the short cuts' range, with round ones and their neighbours."""
    random = np.random.default_rng(0)
    drawn = random.choice([-1, 1], count) * 2 ** random.uniform(-15, 6, count)
    round_ones = [*2.0 ** np.arange(-15, 40), *10.0 ** np.arange(-6, 20), 1.5e10, 0, -0.0]
    halves = np.arange(1, 512) / 256  # some lie halfway between two shortest spellings
    exact = np.array([*round_ones, *halves, *drawn[:500].round(4)], np.float32)
    near = [np.nextafter(exact, np.float32(side)) for side in (-np.inf, np.inf)]
    return np.concatenate([drawn.astype(np.float32), exact, *near])


def parse(numbers):
    line = f"w {' '.join(numbers)}{PADDING}"
    _, matrix, _, bad_lines = parse_lines(line.encode(), len(numbers) + 5)
    return None if bad_lines else matrix[0, :-5]


def test_numbers_are_written_in_the_fewest_digits():
    values = floats(20_000)
    values = values[(abs(values) >= 0.001) & (abs(values) < 1000)]
    written = str(format_lines(None, values[None], ord(" ")), "ascii").split()
    assert written == [np.format_float_positional(value, trim="-") for value in values]


@pytest.mark.parametrize("dim", [1, 3])
def test_tabbed_numbers_are_spelt_as_python_spells_them(dim):
    matrix = np.repeat(floats(1000), dim).reshape(-1, dim)
    lines = tabbed_numbers(matrix)
    assert lines == ["\t".join(repr(float(number)) for number in line.split()) for line in lines]
    np.testing.assert_array_equal(np.loadtxt(lines, np.float32, ndmin=2), matrix)


@pytest.mark.parametrize("decimals", [0, 1, 5, 7, 8, 9, 14, 15, 16, 17, 30])
def test_a_number_between_two_floats_reads_as_the_nearer(decimals):
    lower = floats(300)[:600]
    upper = np.nextafter(lower, np.float32(np.inf))
    numbers = [f"{middle:#.{decimals}f}" for middle in (lower.astype(float) + upper) / 2]
    read = parse(numbers)
    sides = [np.nextafter(read, np.float32(side)).tolist() for side in (-np.inf, np.inf)]
    for number, *three in zip(numbers, read.tolist(), *sides, strict=True):
        errors = [abs(Fraction(value) - Fraction(number)) for value in three]
        assert errors[0] == min(errors), number


def test_other_spellings_and_near_misses():
    spellings = ["1.5e2", "1.25E-1", "12.5", "+1.5", ".5", "-0.0", "1.", "-1"]
    assert parse(spellings).tobytes() == np.array(list(map(float, spellings)), "f4").tobytes()
    for bad in ["1.5x", "1.5.5", "1.5é", "1.2345é", "--1.5", "a.5", "1.5\x01", "1.5:", "1.5/"]:
        assert parse(["1.5", bad]) is None


def test_any_float_is_written_in_its_shortest_spelling_and_reads_back():
    drawn = np.random.default_rng(1).integers(0, 0x7F800000, 10_000)
    around_powers_of_two = (np.arange(1, 255)[:, None] << 23) + [-1, 0, 1]
    bits = np.concatenate([drawn, around_powers_of_two.ravel(), range(300), [0x7F7FFFFF]])
    values = np.concatenate([bits.astype(np.uint32).view(np.float32), floats(100)])
    written = str(format_lines(None, values[None], ord(" ")), "ascii").split()
    for value, text in zip(values, written, strict=True):
        plain = (
            f"{value:.0f}" if abs(value) > 2**24 else np.format_float_positional(value, trim="-")
        )
        assert text == min(plain, np.format_float_scientific(value, trim="-"), key=len)
    assert parse(written).tobytes() == values.tobytes()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("16777217", 2**24),
        ("16777217." + "0" * 200 + "1", 2**24 + 2),
        ("0." + "0" * 300 + "5e301", 5),
        ("7.1e-46", 2**-149),
        ("7e-46", 0),
        ("0e99999999999999999999", 0),
        ("3.4028235677973366e38", np.finfo(np.float32).max),
        ("3.4028235677973367e38", np.inf),
        ("-Infinity", -np.inf),
        ("-nan(ind)", np.nan),
    ],
)
def test_numbers_at_the_edges(text, expected):
    np.testing.assert_array_equal(parse([text]), [np.float32(expected)])


@pytest.mark.parametrize(
    "bad", [".", "-", "+-1", "1e", "1e+", "e5", "0x1", "1e999", "infi", "nan("]
)
def test_what_is_no_number(bad):
    assert parse([bad]) is None
