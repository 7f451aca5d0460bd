"""Takes examples from the README and the docs, and runs them as they stand."""

import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from tests.support import W2V
from tests.systems import WINDOWS

ROOT = Path(__file__).parents[2]


def examples(page, language, heading=""):
    text = (ROOT / page).read_text("utf-8")
    section = text.split(f"\n## {heading}")[1].split("\n## ")[0] if heading else text
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.DOTALL | re.MULTILINE)


def run_shell(page, heading):
    script = "".join(examples(page, "sh", heading))
    env = os.environ | {"PATH": f"{Path(W2V).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["sh", "-ec", script]
    if WINDOWS:
        if not re.fullmatch(r"(w2v [\w .-]+\n)+", script):  # which every shell reads alike
            pytest.skip("Windows lacks sh")
        command = ["cmd", "/c", " && ".join(script.splitlines())]
    result = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return result.stdout


def shop_aisles():
    camping = ["tent", "camping stove", "lantern", "sleeping bag"]
    return [camping, *([f"item {aisle} {shelf}" for shelf in range(6)] for aisle in range(9))]


def write_shop_log(path, aisles, users):
    """A log with the README's columns, in which each user keeps to one aisle."""
    rng = random.Random(path)
    header = examples("README.md", "csv")[0].splitlines()[0]
    events = [
        f"{user},{product},2026-05-01 09:{rng.randrange(60):02}:{rng.randrange(60):02}"
        for user in range(users)
        for product in rng.sample(rng.choice(aisles), 3)
    ]
    rng.shuffle(events)
    Path(path).write_text("\r\n".join([header, *events]))
