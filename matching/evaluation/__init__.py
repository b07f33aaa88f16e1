"""Measures accuracy, and fits a calibration, on a folder with one subfolder a person.

It gives totals only. Nothing here says where any face appears.
"""
