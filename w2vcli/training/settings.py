from w2vcli.training.choices import DECLARATIONS as DECLARATIONS
from w2vcli.training.choices import Choices
from w2vcli.training.plan import Settings as Settings

make_settings = Choices
