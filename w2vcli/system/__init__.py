"""What the machine offers a run: cores, memory, threads, signals and optional libraries."""
