"""Measures accuracy, fits calibrations and trains the drawn-face classifier. It imports no Django.

It gives totals only. Nothing here says where any face appears.
"""
