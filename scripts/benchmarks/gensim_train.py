"""gensim's training in its fastest mode: CORPUS OUTPUT KEYWORDS-AS-JSON."""

import json
import sys

from gensim.models import Word2Vec

corpus, output, keywords = sys.argv[1:]
Word2Vec(corpus_file=corpus, **json.loads(keywords)).wv.save_word2vec_format(output, binary=True)
