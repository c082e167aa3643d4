"""mayfly.read_csv, mayfly.Table and mayfly.sql.

The host parses a file into typed columns. The module reader asks it to, and the module columns
fetches each column when it is first used. The modules table and sql build on those. The modules
that have pandas in their names import it, so nothing imports them until pandas is wanted.
"""
