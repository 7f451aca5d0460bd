"""The command line: the only package that knows Typer, rich, stdout and exit codes."""
