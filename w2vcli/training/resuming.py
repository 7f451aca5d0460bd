"""Going on from earlier work: a checkpoint, or the vectors of --init-from."""

import os

from w2vcli.errors import UsageError, W2VError
from w2vcli.files.inputs import StrPath, input_name
from w2vcli.reporting import Reporter
from w2vcli.training import update
from w2vcli.training.checkpoint import Checkpoint, is_checkpoint, load_checkpoint
from w2vcli.training.models import model_class
from w2vcli.training.protocols import Weights
from w2vcli.training.tables import row_blocks
from w2vcli.training.trainer import Position
from w2vcli.vectors import Vectors
from w2vcli.vectors.formats import load_vectors


def load_earlier(path: StrPath, dim: int | None, reporter: Reporter) -> Vectors:
    if os.path.isfile(path) and is_checkpoint(path):
        checkpoint = load_checkpoint(path)
        earlier = final_vectors(checkpoint.weights, checkpoint.earlier)
    else:
        earlier = load_vectors(path, reporter)
    if dim not in (None, earlier.dim):
        raise UsageError(f"--dim is {dim}, but {input_name(path)} has {earlier.dim}; leave it out")
    return earlier


def resume(path: StrPath, run: Checkpoint, reporter: Reporter) -> Position:
    """Loads the checkpoint's weights into the run's, and returns where to go on from."""
    saved = load_checkpoint(path) if os.path.exists(path) else None
    if saved is None or saved.is_finished:
        reporter.note(f"{path} holds no unfinished run; starting afresh")
        return Position()
    if differences := saved.differences(run):
        raise W2VError(
            f"cannot resume from {path}: {'; '.join(differences)}\n"
            "repeat the interrupted command, or remove the checkpoint to start afresh"
        )
    for name, table in run.weights.tables.items():
        for block in row_blocks(table):
            table[block] = saved.weights.tables[name][block]
    epochs = run.weights.settings.epochs
    reporter.note(f"resuming from {path} after {saved.position.epoch} of {epochs} epochs")
    return saved.position


def final_vectors(weights: Weights, earlier: Vectors | None) -> Vectors:
    trained = model_class(weights.settings).finish(weights)
    return update.merge(earlier, trained, weights.vocabulary) if earlier else trained
