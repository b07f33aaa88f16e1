"""What replies teach about recipients: addresses that are dead, and the numbers of their help desks."""
