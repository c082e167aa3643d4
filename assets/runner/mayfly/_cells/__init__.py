"""Runs code that was written for a notebook's cell, with magics and the like.

Code that compiles never comes here. For code that does not, translation makes plain Python with
the same line numbers, in which a magic is a call such as get_ipython().run_line_magic("time",
"f()"). Notebooks store functions in that form, so those calls must keep working.

The call runs a function in magics. A magic that runs code has it in a string, so hidden finds that
code for the screen, for the router and for a notebook.
"""
