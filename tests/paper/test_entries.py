"""What surrounds a step: the user's files."""

from pathlib import Path

import pytest

from multispike.paper.steps import start
from multispike.paper.steps.entries import Step
from multispike.paper.steps.ownership import refuse_foreign


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Run a step that writes out/note.txt, and calls `meanwhile` when it has."""
    monkeypatch.chdir(tmp_path)

    def run(meanwhile=lambda: None, **settings):
        def main(output: str, count: int) -> None:
            Path(output).write_text("ours" * count)
            meanwhile()

        monkeypatch.setattr(start, "main", main)
        settings = settings or {"count": 1}
        Step.START.run({}, {"output": "out/note.txt"}, settings, guarded="out")
        return Path("out/note.txt")

    return run


def test_a_file_is_the_workflows_until_someone_changes_it(publish):
    note = publish()
    assert publish(count=2).read_text() == "oursours"
    refuse_foreign([note, Path("out/absent")])
    note.rename("elsewhere")
    for make in (lambda: note.write_text("mine"), lambda: note.symlink_to("../elsewhere")):
        make()
        with pytest.raises(ValueError, match=r"out/note\.txt"):
            refuse_foreign([note])
        note.unlink()


def test_a_file_that_appears_during_the_job_is_kept(publish):
    with pytest.raises(ValueError, match="did not write"):
        publish(lambda: Path("out/note.txt").write_text("mine"))
    assert Path("out/note.txt").read_text() == "mine"
