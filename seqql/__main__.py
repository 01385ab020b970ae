"""`python -m seqql` is the `seqql` command."""

import sys

from seqql.cli.main import program

sys.exit(program())
