"""The routes of the monthly report."""
