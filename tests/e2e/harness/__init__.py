"""Stand-ins for what surrounds lastcall, and a driver for the real binary."""
