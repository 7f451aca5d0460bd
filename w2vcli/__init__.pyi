from w2vcli.api import *  # noqa: F403

__version__: str
