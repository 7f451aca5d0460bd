"""Checks of the native code that are too slow for CI: other systems, sanitizers and fuzzing."""
