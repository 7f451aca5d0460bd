"""One module per command. Each defines a Typer `app` and imports heavy modules when it runs."""
