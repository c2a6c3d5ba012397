import sys
from pathlib import Path

from benchmarks.continuity import holds
from tests.support.sessions import bash, edit, save_session, todo, transcript_of


def test_it_measures_a_folder_of_transcripts(project):
    steps = [todo(the_dial="pending"), *(each for n in range(9) for each in (edit(f"m{n}.py"), bash("pytest")))]
    session = save_session(project.path, ("Port all of the gauges to the frobber.", *steps, "Done."))
    folder, top = transcript_of(project.path, session).parent, Path(__file__).parents[2]
    table = project.run(sys.executable, "-m", "benchmarks.continuity", folder, cwd=top).stdout
    for row in ("The request in hand", "The open to-do items", "The files last edited"):
        assert f"| {row} | 1 of 1 |" in table


def test_a_text_that_is_mostly_missing_does_not_count():
    assert holds("> Port the gauges\n> to the frobber, please.", "Port the gauges to the frobber")
    assert not holds("Port the gauges to […]", "Port the gauges to the frobber, and then the dials")
