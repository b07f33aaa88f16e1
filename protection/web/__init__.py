"""What pages and API views share: forms, paging, errors, downloads and live updates."""
