"""Finds pairs of words that belong together, and joins them: `new york` becomes `new_york`."""
