"""From a ledger’s file to what each of its rows says. Nothing here reads the database."""
