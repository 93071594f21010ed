"""`python -m ontolink`."""

import sys

from ontolink.cli import main

if __name__ == "__main__":
    sys.exit(main())
