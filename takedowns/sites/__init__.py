"""Who is behind an address: sites, hosts, CDNs, registries and the directory of recipients."""
