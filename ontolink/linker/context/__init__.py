"""Decides from the words around a mention whether it is present, and in whom."""

from ontolink.linker.context.assess import Context, assess

__all__ = ["Context", "assess"]
