"""Text to a vocabulary and an encoded corpus.

A *source* is a file, a range of one, standard input, or a program's sentences. The sources are read
once, in *blocks* of about 2 MB that end between tokens: first as text, then as token ids. A block
store keeps those on disk for the passes that follow. Under MPI, each rank reads a *share* of the
sources. Counts that outgrow memory are taken one *partition* of the words, or pairs, at a time.
"""
