"""mayfly.read_csv, mayfly.Table and mayfly.sql.

The host parses a file into typed columns, and columns fetches each one when it is first
used. table and sql build on that. The two modules that have pandas in their names import
it, so nothing imports them until pandas is wanted.
"""
