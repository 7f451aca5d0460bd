"""Bundled data, installed as `w2vcli.data`."""
