"""Moving in: the office’s own ledger becomes cases with their history."""
