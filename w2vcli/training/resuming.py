"""Going on from pretrained work: a checkpoint, or the vectors of --init-from."""

import os

from w2vcli.errors import UsageError
from w2vcli.files.inputs import StrPath, input_name
from w2vcli.reporting import Reporter
from w2vcli.training import warm_start
from w2vcli.training.checkpoint import Checkpoint, is_checkpoint, load_checkpoint
from w2vcli.training.kernels.tables import row_blocks
from w2vcli.training.models import model_class
from w2vcli.training.protocols import Weights
from w2vcli.vectors import Vectors, load_vectors


def load_pretrained(path: StrPath, dim: int | None, reporter: Reporter) -> Vectors:
    if os.path.isfile(path) and is_checkpoint(path):
        checkpoint = load_checkpoint(path)
        pretrained = final_vectors(checkpoint.weights, checkpoint.pretrained)
    else:
        pretrained = load_vectors(path, reporter)
    if dim not in (None, pretrained.dim):
        raise UsageError(
            f"--dim is {dim}, but {input_name(path)} has {pretrained.dim}; leave it out"
        )
    return pretrained


def restore(run: Checkpoint, saved: Checkpoint) -> None:
    """Loads the saved weights into the run's."""
    for name, table in run.weights.tables.items():
        for block in row_blocks(table):
            table[block] = saved.weights.tables[name][block]


def final_vectors(weights: Weights, pretrained: Vectors | None) -> Vectors:
    trained = model_class(weights.settings).finish(weights)
    return warm_start.merge(pretrained, trained, weights) if pretrained else trained
