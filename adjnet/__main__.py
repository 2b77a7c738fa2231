"""`python -m adjnet` runs the demo."""

from adjnet.demo import main

if __name__ == "__main__":
    main()
