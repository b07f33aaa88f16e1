"""Evidence for the police or a lawyer: the permission, the ZIP file, and checking one offline."""
