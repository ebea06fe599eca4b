from wholeword_cli.display.adaptation import Countdown, progress_lines


def lines_for(capsys, minutes, reports):
    now = 0
    display = progress_lines(Countdown(minutes, lambda: now))
    for seconds, stage, done in reports:
        now = seconds
        display(stage, done)
    return capsys.readouterr().err.splitlines()


def test_a_log_gets_each_stage_and_the_time_left_now_and_then(capsys):
    fit = [(100 + seconds, "fitting: reading", seconds / 600) for seconds in range(61)]
    reports = [(0, "loading", 0), *fit, (640, "fitting: writing", 0.9), (700, "saving", 0)]
    assert lines_for(capsys, None, reports) == [
        "Loading...",
        "Fitting: reading...",
        "Fitting: reading... 5%, about 10 min left",
        "Fitting: reading... 10%, about 9 min left",
        "Fitting: writing... 90%, about 60 s left",
        "Saving...",
    ]


def test_the_time_left_is_within_the_budget(capsys):
    reports = [(0, "fitting: reading", 0), (40, "fitting: reading", 0.01)]
    assert lines_for(capsys, 1, reports)[-1].endswith("about 20 s left")
