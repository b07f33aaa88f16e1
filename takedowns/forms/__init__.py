"""The forms of the removal pages."""
