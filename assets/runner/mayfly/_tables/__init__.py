"""mayfly.read_table, mayfly.read_csv, mayfly.Table and mayfly.sql.

The host parses a file into typed columns. The module reader asks it to, and the module columns
fetches each column when it is first used. The modules table and sql build on those.

A query runs in database. On its way there, number_checks makes sure that SQLite takes no text for
a number, with the help of tokens, uses and text_columns. Before SQLite runs it, host_query
offers it to the host.

The modules to_pandas, pandas_read_csv, pandas_read_parquet and parquet_arrays import pandas, so
nothing imports them until it is wanted.
"""
