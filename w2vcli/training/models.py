"""The class that trains each model."""

from w2vcli.training.glove.model import Glove
from w2vcli.training.protocols import Model
from w2vcli.training.settings import Settings
from w2vcli.training.word2vec.model import Word2Vec


def model_class(settings: Settings) -> type[Model]:
    return Glove if settings.model == "glove" else Word2Vec
