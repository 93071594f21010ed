def add_parser(subparsers: object) -> None:
    """The `train` command is not built yet."""
