"""The language model's part: what it is asked, and how much its answer counts."""
