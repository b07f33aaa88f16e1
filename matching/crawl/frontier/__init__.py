"""The pages and files that are known, and which of them is fetched next."""
