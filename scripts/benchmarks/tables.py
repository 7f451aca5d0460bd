"""Makes a table: `text CORPUS MOST-ROWS OUTPUT`, with OUTPUT.txt, or `events COUNT OUTPUT`."""

import sys
from pathlib import Path

import duckdb

WORDS_A_ROW = 30
ITEMS = 300_000

# Sessions of ten events overlap in time, as in a real log. Each draws on a few hundred items.
EVENTS = f"""
    SELECT
        's' || (hash(range // 10) % 1000000000000) AS session,
        'i' || (floor(pow(hash(range // 10, 1) % 1000 / 1000, 3) * {ITEMS})::INT
            + hash(range, 2) % 300) AS item,
        TIMESTAMP '2024-01-01' + to_seconds(range // 10 + (hash(range, 3) % 3600)::INT) AS time
    FROM range($count) ORDER BY time
"""
TEXT = """
    SELECT row_number() OVER () AS id, 'label' AS label, body
    FROM read_csv($path, columns = {'body': 'VARCHAR'}, header = false, delim = '\t', quote = '')
"""

kind, *arguments, output = sys.argv[1:]
if kind == "events":
    duckdb.execute(f"COPY ({EVENTS}) TO $output", {"count": int(arguments[0]), "output": output})
elif kind == "text":
    words = Path(arguments[0]).read_text("utf-8", "replace").split()
    with open(f"{output}.txt", "w", encoding="utf-8") as file:
        for start in range(0, len(words), WORDS_A_ROW)[: int(arguments[1])]:
            print(*words[start : start + WORDS_A_ROW], file=file)
    format = Path(output).suffix[1:].removesuffix("l")
    paths = {"path": f"{output}.txt", "output": output}
    duckdb.execute(f"COPY ({TEXT}) TO $output (FORMAT {format})", paths)
else:
    sys.exit(f"no table {kind}")
