"""Reading and keeping runs' profiles. Nothing here runs a program, so it imports no part of measuring."""

from collections.abc import Sequence

from perfx.core.errors import PerfxError
from perfx.core.profile import Profile
from perfx.core.text import suggested
from perfx.operations.profile_answer import TOP, ProfileAnswer, Side
from perfx.operations.profile_files import with_hidden_names
from perfx.operations.profile_subjects import Subject, subjects_of
from perfx.storage.profiles import attach_profile, profile_of
from perfx.storage.store import Store


def stored_profiles(store: Store, targets: Sequence[str], top: int = TOP) -> ProfileAnswer | None:
    """What was last profiled or imported, or None if a target has no profile. Nothing runs."""
    with store.transaction(write=False):
        subjects = subjects_of(store, targets)
        profiles = [profile_of(store, subject.profiled_run) for subject in subjects]
    sides = [Side(s.label, profile) for s, profile in zip(subjects, profiles, strict=True) if profile]
    return ProfileAnswer(sides, top=top) if len(sides) == len(subjects) else None


def show_profiles(store: Store, targets: Sequence[str], top: int = TOP) -> ProfileAnswer:
    """As `stored_profiles`, but a missing profile is an error."""
    if answer := stored_profiles(store, targets, top):
        return answer
    which = targets[0] if len(targets) == 1 else "One of them"
    raise PerfxError(f"{which} has no stored profile. Take one with `{suggested('profile', *targets)}`.")


def keep_profile(store: Store, target: str, profile: Profile, top: int = TOP) -> ProfileAnswer:
    """Attach a profile from elsewhere to the target's run. Other profilers put command lines in names."""
    from perfx.operations.handing_on import credentials_of

    [subject] = subjects_of(store, [target])
    hidden = with_hidden_names(profile, credentials_of(store, subject.experiment))
    return kept_answer(store, [subject], [hidden], (), top)


def kept_answer(
    store: Store, subjects: Sequence[Subject], profiles: Sequence[Profile], remarks: Sequence[str], top: int
) -> ProfileAnswer:
    with store.transaction():
        for subject, profile in zip(subjects, profiles, strict=True):
            attach_profile(store, subject.experiment, subject.run, profile)
    sides = [Side(subject.label, profile) for subject, profile in zip(subjects, profiles, strict=True)]
    return ProfileAnswer(sides, remarks, top)
