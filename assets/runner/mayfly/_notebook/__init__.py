"""Carries a notebook's variables from one step to the next.

Each step runs in a new sandbox. step restores the variables before the code runs and saves
them afterwards. kinds sorts them into imports, definitions and data. codec writes data as
inert JSON, with one codec_ module for each family of types.
"""
