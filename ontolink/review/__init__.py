"""The review page: a person checks the linker's findings, and their decisions become labels."""
