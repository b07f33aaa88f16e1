"""Classifiers that reduce noise and order the review queue. None of them discards a candidate."""
