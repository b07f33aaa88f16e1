"""The one search box. It keeps no index: what is encrypted is opened and compared in memory."""
