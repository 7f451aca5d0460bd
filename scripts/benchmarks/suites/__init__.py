"""One module per group of rows. Each defines `rows(bench)`, which yields `Row`s."""
