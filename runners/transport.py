"""The command that starts the agent on a host, and what its failure means."""

import os
import re
import shlex
import sys
from functools import cache
from pathlib import Path

from perfx import core
from perfx.core.errors import PerfxError
from perfx.core.trouble import FOLDER_GONE, working_folder_is_gone
from perfx.runners import agent
from perfx.runners.host import Host

_CONNECT_SECONDS = 6
_PACKAGES = {"perfx": "", "perfx.core": ""}
_SHARED = ("credentials", "ignored")
_SETUP_FAILED = "One of its set-up lines failed."

# Runs under whatever python3 the host has, so it must parse in any.
_LOADER = """
import sys
if sys.version_info < (3, 8):
    sys.exit("perfx needs Python 3.8 or later, but python3 is " + sys.version.split()[0])
from importlib.machinery import ModuleSpec, SourceFileLoader
PACKAGES = ("perfx_agent", "perfx", "perfx.core")
class Loader:
    def find_spec(self, name, *_):
        if name in FILES:
            return ModuleSpec(name, SourceFileLoader(name, FILES[name]), is_package=name in PACKAGES)
        return ModuleSpec(name, self, is_package=name in PACKAGES) if name in SOURCES else None
    def create_module(self, spec):
        return None
    def exec_module(self, module):
        exec(compile(SOURCES[module.__name__], module.__name__, "exec"), vars(module))
sys.meta_path.insert(0, Loader())
from perfx_agent.main import main
main()
"""

_REMEDIES = {
    "IDENTIFICATION HAS CHANGED": "Its key has changed. Find out why before you edit known_hosts.",
    "Host key verification failed": "perfx never accepts a key for you: run `ssh {}` once, and check it.",
    r"Permission denied \(": (
        "perfx asks for no password. Add a key with ssh-add or `ssh-copy-id {}`, "
        "or keep a ControlMaster connection open."
    ),
    "python3.* not found|perfx needs Python": (
        "Install Python 3.8 or later there, or load it with `perfx hosts add NAME {} --setup LINE`."
    ),
}


def _modules() -> dict[str, Path]:
    """The agent's modules, and those that it shares with the client."""
    folder = Path(agent.__file__).parent
    own = {f"perfx_agent.{path.stem}".removesuffix(".__init__"): path for path in folder.glob("*.py")}
    return own | {f"perfx.core.{name}": Path(core.__file__).with_name(f"{name}.py") for name in _SHARED}


@cache
def agent_source() -> str:
    """The agent as one script."""
    sources = _PACKAGES | {name: path.read_text("utf-8") for name, path in _modules().items()}
    return f"SOURCES = {sources!a}\nFILES = {{}}\n{_LOADER}"


@cache
def agent_program(host: Host) -> bytes:
    """What `agent_command` must read first. This machine gets paths, for their cached bytecode."""
    if host.destination:
        return agent_source().encode()
    files = {name: str(path) for name, path in _modules().items()}
    # The agent is isolated from the variables that say whether and where bytecode is cached.
    caching = (
        f"sys.dont_write_bytecode, sys.pycache_prefix = {sys.dont_write_bytecode}, {sys.pycache_prefix!a}"
    )
    return f"import sys\n{caching}\nSOURCES = {_PACKAGES!a}\nFILES = {files!a}\n{_LOADER}".encode()


def agent_command(host: Host) -> list[str]:
    """`agent_program` must be the first thing on this command's input."""
    if not host.destination and os.name != "posix":
        raise PerfxError("Programs cannot be measured on Windows itself. Use perfx in WSL, or --on HOST.")
    if not host.destination and working_folder_is_gone():
        raise PerfxError(FOLDER_GONE)
    # `python3 -` would read to the end of the input, where the requests follow.
    stub = f"import sys; exec(sys.stdin.buffer.read({len(agent_program(host))}))"
    words = ["python3" if host.destination else sys.executable, "-I", "-S", "-c", stub]
    if host.setup:
        # `module` and its kin exist only in a login shell. The lines must not eat the agent's source.
        lines = " && ".join(f"eval {shlex.quote(line)} </dev/null >&2" for line in host.setup)
        script = shlex.quote(f"{lines} && exec {shlex.join(words)}; echo {_SETUP_FAILED} >&2")
        words = ["sh", "-c", f'exec "$(command -v bash || echo sh)" -lc {script}']
    if not host.destination:
        return words
    return _over_ssh(host, _for_any_shell(words) if host.setup else shlex.join(words), "-T")


def script_command(host: Host, path: str, *, terminal: bool) -> list[str]:
    """The command that runs a shell script of the host's on this process's streams."""
    if not host.destination:
        return ["/bin/sh", path]
    return _over_ssh(host, shlex.join(["sh", path]), "-qt" if terminal else "-T")


def _over_ssh(host: Host, command: str, terminal_option: str) -> list[str]:
    from perfx.core.template import split_words  # It imports numpy, for which no local agent should wait.

    ssh = split_words(os.environ.get("PERFX_SSH") or "ssh")
    options = ["BatchMode=yes", f"ConnectTimeout={_CONNECT_SECONDS}", "RemoteCommand=none"]
    return [*ssh, terminal_option, *(f"-o{option}" for option in options), host.destination, command]


def _for_any_shell(words: list[str]) -> str:
    """The user's login shell reads the command first, and tcsh minds `!` and line breaks even within quotes.

    So all but the plainest characters travel as octal escapes, which sh's printf undoes.
    """
    script = f"exec {shlex.join(words)}".encode()
    escaped = re.sub(rb"[^\w ./=-]", lambda match: b"\\%03o" % match[0][0], script).decode()
    return f"""sh -c 'eval "$(printf "{escaped}")"'"""


def explain_silence(host: Host, stderr: str) -> str:
    """Why the agent never answered, in ssh's or the host's own words."""
    remedy = next((text for sign, text in _REMEDIES.items() if re.search(sign, stderr)), "")
    reason = "\n".join(stderr.strip().splitlines()[-3:]) or "it did not answer."
    return f"Cannot reach {host.name}: {reason}\n{remedy.format(shlex.quote(host.destination))}".rstrip()
