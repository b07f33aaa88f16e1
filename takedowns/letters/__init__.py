"""The words of a notice: templates, and filling them in."""
