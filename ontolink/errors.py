"""The errors and warnings that ontolink raises. No message holds note text."""


class OntolinkError(Exception):
    """The root of all errors. The message names the cause and, where there is one, the fix."""


class InputError(OntolinkError):
    """A note, file or option cannot be used as given."""


class OntologyError(OntolinkError):
    """An ontology or an index cannot be read or built."""


class ModelError(OntolinkError):
    """A model cannot be loaded or reached, or does not keep to its constraint."""


class StoreError(OntolinkError):
    """A run store cannot be opened or written."""


class OntologyWarning(UserWarning):
    """An ontology has a defect that was worked around."""


class DeviceWarning(UserWarning):
    """A GPU is present and cannot be used."""
