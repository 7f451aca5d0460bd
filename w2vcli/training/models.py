"""The class that trains each model."""

from w2vcli.training.glove.model import Glove
from w2vcli.training.protocols import Model
from w2vcli.training.word2vec.model import Word2Vec

MODEL_CLASSES: dict[str, type[Model]] = {"cbow": Word2Vec, "sg": Word2Vec, "glove": Glove}
