"""What the machine offers a run: cores, memory, files, threads, signals and optional libraries.

Whatever differs between operating systems is here, and nowhere else.
"""
