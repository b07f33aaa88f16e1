"""What a site served: captured, timestamped and packed for the police or a lawyer."""
