"""The pages that draw on every app: the frame, Today, the audit log and the live socket."""
