"""Starts the `memidx` command."""

import gc


def run() -> None:
    # A command is over before its garbage matters, and collecting it is a fifth of a short one's time. Commands that
    # keep running switch this back on.
    gc.disable()
    from indexer.cli import main

    try:
        main()
    finally:
        gc.freeze()  # Spares the collection at exit.


if __name__ == "__main__":
    run()
