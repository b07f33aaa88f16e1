"""Files that people read and write: PDF, tables and text."""
