import sys

from spirvgen.cli import main

if __name__ == "__main__":
    sys.exit(main())
