"""Is it gone? Fetching a finding, comparing it with what is remembered, and recording the answer."""
