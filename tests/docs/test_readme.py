"""The README's walks and the recipe for search, on small inputs whose right answers are known."""

import csv
import random
from pathlib import Path

from tests.docs.pages import run_shell, shop_aisles, write_shop_log

DRINKS = ["coffee", "tea", "espresso", "cocoa"]
SPACE = ["moon", "landed", "rocket", "orbit", "crater", "astronaut"]
TOPICS = [DRINKS, SPACE, *([f"topic{t}word{w}" for w in range(6)] for t in range(8))]


def prose(rng, topic):
    words = rng.sample([*rng.choices(topic, k=8), "who", "on", "the", "the"], 12)
    return f'{words[0].title()}, "{" ".join(words[1:])}."'


def walk(heading, page="README.md"):
    return [line.split("\t") for line in run_shell(page, heading).splitlines()]


def test_text_to_neighbours():
    rng = random.Random(0)
    Path("texts").mkdir()
    for name in "a.txt", "b.txt":
        lines = [prose(rng, rng.choice(TOPICS)) for _ in range(500)]
        Path("texts", name).write_text("\n".join(lines))
    assert {word for word, _ in walk("Find related words")} == {"tea", "espresso", "cocoa"}


def test_two_periods_to_a_changed_word():
    rng = random.Random(0)
    rows = [(period, prose(rng, rng.choice(TOPICS))) for period in ["old", "new"] * 600]
    rows[1::2] = [(period, body.replace("rocket", "tea")) for period, body in rows[1::2]]
    with open("speeches.csv", "w", newline="") as file:
        csv.writer(file).writerows([("period", "body"), *rows])
    (word, _, p, _, _, near_new, _), *_ = walk("Compare")
    assert word == "tea" and float(p) < 0.05 and set(near_new.split()) & set(SPACE)
    assert Path("change.png").read_bytes().startswith(b"\x89PNG")


def test_a_table_to_document_search():
    rng = random.Random(0)
    rows = [(f"/other/{n}", prose(rng, rng.choice(TOPICS[2:]))) for n in range(800)]
    # Only three articles are about space alone, and one shares no word with the question.
    rows += [(f"/mixed/{n}", prose(rng, SPACE) + "\n" + prose(rng, DRINKS)) for n in range(100)]
    rows += [("/space/1", "The Moon's rocket landed."), ("/space/2", "An orbit of the Moon")]
    rows += [("/space/3", "Astronaut, rocket, crater!"), ("/empty", "")]
    with open("articles.csv", "w", newline="") as file:
        csv.writer(file).writerows([("url", "body"), *rows])
    found = walk("Search", "docs/recipes.md")
    assert {url for _, url, _ in found} == {"/space/1", "/space/2", "/space/3"}


def test_an_event_log_to_recommendations():
    write_shop_log("events.csv", shop_aisles(), 1000)
    assert {item for item, _ in walk("Recommend")} == {"camping stove", "lantern", "sleeping bag"}
