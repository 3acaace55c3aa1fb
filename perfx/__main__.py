"""Where `perfx` starts. It imports next to nothing before Ctrl-C is looked after."""

from perfx.core.interruption import run_interruptibly


def _command() -> None:
    from perfx.cli.main import main

    main()


def main() -> None:
    run_interruptibly(_command)


if __name__ == "__main__":
    main()
