"""Measures the search by face, and fits a calibration, on a folder with one subfolder a person."""
