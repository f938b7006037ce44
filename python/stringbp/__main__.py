"""`python -m stringbp`."""

import sys

from stringbp.cli import main

sys.exit(main())
