"""The routes that work on many sites, pictures or mails at once."""
