"""CSV, TSV, JSON Lines and Parquet files, read through DuckDB as text columns or as event logs."""
