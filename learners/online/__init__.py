"""Error-driven online learners: each trial presents one datum, and an error updates the grammar."""
