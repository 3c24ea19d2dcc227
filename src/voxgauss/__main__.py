"""`python -m voxgauss` is the `voxgauss` command."""

from voxgauss.cli import main

if __name__ == "__main__":
    main()
