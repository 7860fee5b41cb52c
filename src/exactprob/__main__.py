"""Entry point of ``python -m exactprob``."""

from exactprob.cli.main import main

if __name__ == "__main__":
    main()
