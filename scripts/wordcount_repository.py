"""The git repository behind the sample `wordcount`. Its last commit is the program that ships."""

import os
import shutil
import subprocess
from pathlib import Path

SHIPPED = Path(__file__).parents[1] / "sample_data" / "recipes" / "wordcount"
_FIRST_DATE = 1_767_600_000
_DAY = 86_400

# Each commit's subject, and the text of wordcount.c that it replaces, with what it puts there.
_COMMITS = [
    (
        "Say what the program is for",
        "/* wordcount */",
        "/* Counts the different words of a generated text. */",
    ),
    ("Print a usage message", "return 1;", 'return fputs("usage: wordcount KIND\\n", stderr), 1;'),
    ("Name the count in the output", '"%ld\\n", different', '"%ld words\\n", different'),
    ("Exit with 2 on bad usage", "stderr), 1;", "stderr), 2;"),
    ("Count in a long", "int count;", "long count;"),
    ("Check the allocation", "        strcpy(", "        if (!entry) abort();\n        strcpy("),
    (
        "Describe the two inputs",
        "static void next",
        "/* Prose repeats a few words. A log is full of ids. */\nstatic void next",
    ),
    ("Refuse extra arguments", "argc < 2", "argc != 2"),
    ("Ignore letter case", "        tally(word);", "        fold_case(word);\n        tally(word);"),
    ("List the inputs in the usage message", "wordcount KIND", "wordcount prose|log"),
    ("Say that the words are different ones", "%ld words", "%ld different words"),
    ("Keep the table private", "\nstruct entry *buckets", "\nstatic struct entry *buckets"),
    ("Report a failed allocation", "abort();", 'return perror("wordcount"), exit(1);'),
    ("Keep the counter private", "\nlong different;", "\nstatic long different;"),
    ("Shrink the table to save memory", "BUCKETS = 16384", "BUCKETS = 1024"),
    ("Print the total too", 'words\\n", different', 'words in %d\\n", different, WORDS'),
    ("Show how to run it", "generated text. */", "generated text: `wordcount prose` or `wordcount log`. */"),
    ("Rename kinds to vocabulary", "kinds", "vocabulary"),
    ("Store each word's hash", "        entry->next =", "        entry->hash = hash;\n        entry->next ="),
    ("Spell out the test of the input", '!strcmp(argv[1], "log")', 'strcmp(argv[1], "log") == 0'),
    ("Rename head to first", "head", "first"),
    (
        "Compare hashes before words",
        "entry && strcmp(entry->word, word)",
        "entry && (entry->hash != hash || strcmp(entry->word, word))",
    ),
    (
        "Write digits without snprintf",
        '    snprintf(word, MAX, "Word%u", number);',
        """    word = stpcpy(word, "Word");\n    do *word++ = '0' + number % 10; while (number /= 10);\n"""
        "    *word = 0;",
    ),
    ("Rename fnv to hash_of", "fnv", "hash_of"),
    ("Rename seed to state", "seed", "state"),
    ("Rename MAX to LONGEST", "MAX", "LONGEST"),
    ("Rename tally to count", "tally(", "count("),
    ("Return 0 from main", "WORDS);\n}", "WORDS);\n    return 0;\n}"),
]


def sources() -> list[str]:
    """wordcount.c in every commit, oldest first. They are found by undoing the commits from the last."""
    texts = [(SHIPPED / "wordcount.c").read_text()]
    for subject, old, new in reversed(_COMMITS):
        if new not in texts[0]:
            raise ValueError(f"wordcount.c lacks what this commit added: {subject}")
        texts.insert(0, texts[0].replace(new, old))
    return texts


def build_repository(folder: Path) -> None:
    """Names and dates are fixed, so that the commits have the same hashes wherever they are made."""
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    shutil.copy(SHIPPED / "recipe.toml", folder)
    subjects = ["Count words", *(subject for subject, _, _ in _COMMITS)]
    for day, (subject, text) in enumerate(zip(subjects, sources(), strict=True)):
        (folder / "wordcount.c").write_text(text)
        author = {"NAME": "perfx", "EMAIL": "", "DATE": f"{_FIRST_DATE + day * _DAY} +0000"}
        variables = {
            f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in author.items()
        }
        variables |= {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        for words in (["add", "."], ["commit", "-q", "-m", subject]):
            subprocess.run(["git", *words], cwd=folder, env=variables, check=True)
