"""Where `perfx` starts. It imports next to nothing before Ctrl-C is looked after."""

import gc
import os

from perfx.core.interruption import run_interruptibly

_BLAS_PATIENCE = "OPENBLAS_THREAD_TIMEOUT"


def _command() -> None:
    # Imports and long tables make many objects and hardly any garbage, so it is looked for less often.
    gc.set_threshold(100_000)
    # numpy's idle threads would spin on every other core for 0.1 s, beside the first samples. Now they
    # sleep after 2**18 cycles. `putenv` leaves `os.environ`, which measured programs get, as it was.
    if _BLAS_PATIENCE not in os.environ:
        os.putenv(_BLAS_PATIENCE, "18")
    from perfx.cli.main import main

    try:
        main()
    finally:
        gc.freeze()  # Python would else search every module for garbage as it ends.


def main() -> None:
    run_interruptibly(_command)


if __name__ == "__main__":
    main()
