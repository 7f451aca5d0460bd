import json

import pytest

from w2vcli.errors import W2VError
from w2vcli.system.extras import require_extra


def test_an_installed_module_is_returned():
    assert require_extra("json", "analysis", "reading") is json


def test_a_missing_module_names_the_job_and_the_extra():
    with pytest.raises(W2VError, match=r"(?s)^flying needs absent, .*pip install '\.\[wings\]'"):
        require_extra("absent.part", "wings", "flying")
