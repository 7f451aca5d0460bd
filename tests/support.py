"""What tests in several folders share."""

import random
import sysconfig
from dataclasses import replace
from pathlib import Path

import numpy as np

from w2vcli.corpus.encoded import CountedCorpus
from w2vcli.corpus.sources import Sentences
from w2vcli.corpus.tokens import TextOptions, read_tokens
from w2vcli.reporting import SILENT, Reporter
from w2vcli.training.choices import Choices
from w2vcli.training.planning import resolve, settle

W2V = str(Path(sysconfig.get_path("scripts")) / "w2v")


class Recorder(Reporter):
    """Keeps what the library reports."""

    def __init__(self):
        self.notes, self.warnings, self.epochs = [], [], []

    def note(self, message):
        self.notes.append(message)

    def warn(self, message):
        self.warnings.append(message)

    def epoch(self, epoch):
        self.epochs.append(epoch)


def write_lines(path, sentences):
    Path(path).write_text("".join(" ".join(tokens) + "\n" for tokens in sentences), "utf-8")
    return str(path)


def topic_sentences(count=1500, topics=8, words=10, lengths=(8, 12), seed=0):
    """Each sentence draws its words, such as `t3w7`, from one topic."""
    rng = random.Random(seed)
    return [
        [f"t{topic}w{rng.randrange(words)}" for _ in range(rng.randint(*lengths))]
        for topic in (rng.randrange(topics) for _ in range(count))
    ]


def topic_purity(vectors, neighbours=3):
    """The share of each word's nearest neighbours that are of its own topic."""
    unit = vectors.matrix / np.linalg.norm(vectors.matrix, axis=1, keepdims=True)
    nearest = np.argsort(-(unit @ unit.T), axis=1)[:, 1 : neighbours + 1]
    topics = np.array([word.split("w")[0] for word in vectors.words])
    return (topics[nearest] == topics[:, None]).mean()


def encode(sentences, min_count=1):
    """An encoded corpus of token lists, or of the file that `sentences` names."""
    source = sentences if isinstance(sentences, str) else Sentences("test", sentences)
    text = CountedCorpus(read_tokens([source], TextOptions(), 2, SILENT))
    return text.encode(text.tally.vocabulary(min_count, None, SILENT), 2, SILENT)


def plan_for(corpus, tuned=None, **choices):
    """The plan for an encoded corpus. `tuned` changes some numbers of the model's recipe."""
    settings = settle(Choices(**choices))
    return resolve(replace(settings, recipe=replace(settings.recipe, **tuned or {})), 1, corpus)
