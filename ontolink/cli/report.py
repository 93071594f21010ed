def add_parser(subparsers: object) -> None:
    """The `report` command is not built yet."""
