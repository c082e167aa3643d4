"""Readies the snapshot that code starts from if it looks like fitting a model.

Such code often draws too. So the snapshot has the libraries for charts as well, which saves having
one for each mixture.
"""

from mayfly._warm import charts, learning, regression

# Each has a function prepare, which imports its library and uses it. None of them may draw.
LIBRARIES = [learning, regression]


def prepare() -> None:
    for library in LIBRARIES:
        library.prepare()
    charts.prepare()
    regression.hide()  # It comes last, since seaborn imports statsmodels.


def renew() -> None:
    """Has nothing to add, since the libraries draw from numpy's generator, which is reseeded."""
    charts.renew()
