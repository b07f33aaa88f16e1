"""How the work stands, for staff, for the client and for funders."""
