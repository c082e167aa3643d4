"""Rich output: display(), matplotlib's figures, and the text and JSON of DataFrames.

Every run imports rich and dataframes, so those two import no third-party library. They
look in sys.modules for the ones that the code has imported.
"""
