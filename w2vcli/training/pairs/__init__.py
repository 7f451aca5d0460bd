"""Counts the pairs of an event log, which `recommend` uses beside the vectors."""
