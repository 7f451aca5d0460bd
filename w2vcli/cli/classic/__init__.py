"""The five word2vec C tools' flags, prompts and output, as adapters over the library."""

# Each tool's module, in which a function named after the tool takes its arguments.
TOOLS = {
    "word2vec": "training",
    "word2phrase": "phrases",
    "distance": "queries",
    "word-analogy": "queries",
    "compute-accuracy": "accuracy",
}
