"""Give each of the jobs that run at once a GPU of its own."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from multispike.tensors import cards

_LOCKS = Path(".snakemake/cards")


@contextmanager
def own_card() -> Iterator[None]:
    """Use the first card that no other job holds. With more jobs than cards, they share evenly.

    If that card is full or faulty the job turns to the others, from the last, which jobs take last.
    """
    if (count := cards.census()[0]) < 2:  # as under SLURM, which hands out cards itself
        yield
        return
    import fcntl  # absent on Windows

    _LOCKS.mkdir(parents=True, exist_ok=True)
    for turn in itertools.count():
        with (_LOCKS / str(turn)).open("wb") as lock:
            try:  # the system lets go of it, even if the job is killed
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            own = turn % count
            cards.keep_to(own, *(card for card in reversed(range(count)) if card != own))
            yield
            return
