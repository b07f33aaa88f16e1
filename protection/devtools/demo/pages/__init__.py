"""What the demo adds to the portal. No real installation loads any of it."""
