"""Carries a notebook's variables from one step to the next.

Each step runs in a new sandbox. step is the entry point: it has restoring bring the variables in
before the code runs, and saving send them out afterwards. A variable is carried in one of three
ways:

- An import is carried as its name. See imports.
- A function or a class is carried as its source, with its defaults and attributes as data. See
  definitions, attributes and side_effects.
- Data is carried as inert JSON. See codec, and one codec_ module for each family of types.

Data may hold closures and the objects of libraries. Their code is not in the JSON: held_code makes
a definition of each piece, which the host screens like any other.

settings carries seeds and options, and implicit the last results and pyplot's current figure.
environment carries or names what a step leaves outside its variables. The host decides what comes
in and what is kept: internal/state/notebook is the other end.
"""
