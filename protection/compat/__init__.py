"""Keeps programs that were written against an earlier release working. The product itself uses none of it.

`moved` is the table of old names, and `importer` makes them resolve. The other modules hold functions that
the product no longer calls.
"""
