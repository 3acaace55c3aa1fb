"""What the user may read before agreeing to a job: the content of each file that it would use."""

from perfx.core.recipe import File
from perfx.core.text import counted, printable, printable_lines
from perfx.operations.job import Job


def files_of(job: Job) -> dict[str, File]:
    """By path. Where versions differ in a file, each content has a number after its path."""
    contents: dict[str, dict[str, File]] = {}
    for packed in {point.packed.key: point.packed for point in job.plan.points}.values():
        for path, file in packed.files.items():
            contents.setdefault(printable(path), {})[file.digest] = file
    return {
        path if len(files) == 1 else f"{path} ({number} of {len(files)})": file
        for path, files in contents.items()
        for number, file in enumerate(files.values(), 1)
    }


def file_text(file: File) -> str:
    """All of it, safe to show. A script with a NUL in it still runs, so a binary file shows its text too."""
    text = printable_lines(file.content.decode(errors="backslashreplace").replace("\r\n", "\n"))
    if b"\0" in file.content:
        return f"A binary file of {counted(len(file.content), 'byte')}, SHA-256 {file.digest}\n{text}"
    return text
