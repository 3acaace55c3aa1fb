"""Where `perfx` starts. It imports next to nothing before Ctrl-C is looked after."""

import atexit
import gc
import os
import sys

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

    main()


def main() -> None:
    status = None

    def end_at_once() -> None:
        """Python would go on to take hundreds of modules apart, which takes 10 ms and saves nothing."""
        if isinstance(status, int):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    # It is registered first, and so runs last: after the threads have ended and temporary folders are gone.
    atexit.register(end_at_once)
    try:
        run_interruptibly(_command)
    except SystemExit as request:
        sys.stdout.flush()  # Here a failure still decides the status.
        status = request.code
        raise


if __name__ == "__main__":
    main()
