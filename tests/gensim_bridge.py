"""gensim, the tests' independent reference, run by a Python that it has wheels for.

`scripts/setup dev` installs it in the folder `gensim` of our own environment. The names at the end
of this file are used like gensim's own. Arguments and results are pickled, but gensim's objects
stay in a child process, which runs this file too.
"""

import atexit
import functools
import operator
import os
import pickle
import pkgutil
import subprocess
import sys
import traceback
from pathlib import Path

PYTHON = Path(sys.prefix, "gensim", "Scripts/python.exe" if os.name == "nt" else "bin/python")


class Remote:
    """An object in the child, known by its importable name or by a number that the child gave."""

    def __init__(self, key):
        self._key = key

    def __getattr__(self, name):
        if name.startswith("_"):  # pytest and numpy probe for such names
            raise AttributeError(name)
        return _ask(getattr, self, name)

    def __call__(self, /, *arguments, **keywords):
        return _ask(operator.call, self, *arguments, **keywords)

    def __getitem__(self, key):
        return _ask(operator.getitem, self, key)

    def __contains__(self, key):
        return _ask(operator.contains, self, key)


@functools.cache
def _child():
    if not PYTHON.exists():
        raise RuntimeError(f"This test needs gensim in {PYTHON.parents[1]}: run scripts/setup dev")
    child = subprocess.Popen(
        [PYTHON, "-I", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    atexit.register(child.communicate)
    return child


def _ask(function, remote, /, *arguments, **keywords):
    """Has the child work out `function(remote, *arguments, **keywords)` in our current folder."""
    child = _child()
    request = pickle.dumps((os.getcwd(), function, remote._key, arguments, keywords))
    try:
        child.stdin.write(request)
        child.stdin.flush()
        kind, answer = pickle.load(child.stdout)
    except BaseException:
        # After a timeout, the next test must not get this one's answer.
        child.kill()
        _child.cache_clear()
        raise
    if kind == "error":
        raise RuntimeError(f"In {PYTHON}, which scripts/setup dev sets up:\n{answer}")
    return Remote(answer) if kind == "remote" else answer


def _serve():
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # what gensim prints is no reply
    kept = {}
    while requests.peek():
        folder, function, key, arguments, keywords = pickle.load(requests)
        try:
            os.chdir(folder)
            target = pkgutil.resolve_name(key) if isinstance(key, str) else kept[key]
            result = function(target, *arguments, **keywords)
            if callable(result) or type(result).__module__.startswith("gensim"):
                kept[id(result)] = result
                reply = pickle.dumps(("remote", id(result)))
            else:
                reply = pickle.dumps(("value", result))
        except Exception:
            reply = pickle.dumps(("error", traceback.format_exc()))
        replies.write(reply)
        replies.flush()


datapath = Remote("gensim.test.utils:datapath")
ft_ngram_hashes = Remote("gensim.models.fasttext:ft_ngram_hashes")
KeyedVectors = Remote("gensim.models:KeyedVectors")
load_facebook_vectors = Remote("gensim.models.fasttext:load_facebook_vectors")
npmi_scorer = Remote("gensim.models.phrases:npmi_scorer")
PorterStemmer = Remote("gensim.parsing.porter:PorterStemmer")

if __name__ == "__main__":
    _serve()
