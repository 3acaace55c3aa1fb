"""Small git repositories for tests, with programs that print the time that they are to have."""

import subprocess
from pathlib import Path

from tests.servers import program

PRINTED = "[metrics.time]\npattern = 'took ([0-9.]+)'\n"


class Repository:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *words):
        settings = ["user.name=t", "user.email=t@example.invalid", "protocol.file.allow=always"]
        options = [word for setting in settings for word in ("-c", setting)]
        return subprocess.check_output([program("git"), *options, *words], cwd=self.folder, text=True).strip()

    def write(self, files):
        """A content of None removes the file."""
        for name, content in files.items():
            path = self.folder / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(content)

    def commit(self, subject, files):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "-qm", subject, "--allow-empty")
        return self.git("rev-parse", "HEAD")

    def takes(self, seconds, subject="", broken=False):
        """Commit a prog.sh that differs from every other, and that `sh -n` refuses if it is broken."""
        self._count = getattr(self, "_count", 0) + 1
        text = f"echo took {seconds} # {self._count}\n" + ("fi\n" if broken else "")
        return self.commit(subject or f"Change {self._count}", {"prog.sh": text})

    def recipe(self, more="", tables=""):
        """An untracked recipe for prog.sh."""
        keys = 'name = "demo"\nfiles = ["prog.sh"]\nbuild = "sh -n prog.sh"\nrun = "sh prog.sh"\n'
        self.write({"recipe.toml": f"{keys}{more}\n{PRINTED}{tables}"})
        return self.folder / "recipe.toml"

    def state(self):
        """Every file's content and date, those of git itself included."""
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}
