"""What the scorer sees of a span, of its match with a name, and of its rivals.

A row of features has those three groups in that order, and each stage of the scorer reads as many as exist by then.
To add a feature, give its group a field and its kernel a keyword, and refit the scorer.
"""

from ontolink.scoring.features import match, overlap, span

FEATURES = (*span.NAMES, *match.NAMES, *overlap.NAMES)
COLUMN = {name: column for column, name in enumerate(FEATURES)}
MONOTONE = [COLUMN[name] for name in (*match.MONOTONE, *overlap.MONOTONE)]
