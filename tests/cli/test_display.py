import gc
import io
import re
import sys
import weakref

import numpy as np
import pytest
from report.cases import MARKUP, made_up, marked_up, troubled

import sersplat
from sersplat.cli import display


def lines(capsys):
    return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]


def test_a_few_samples_have_a_whole_line_for_each_call_in_a_pipe(capsys):
    result = troubled()
    result.samples[0] = name = "apple-" * 30
    display.show_results([result], all=False)
    shown = lines(capsys)
    assert f"{name} thiram 0.97 15% 4.32 µM (3.50–5.25)" in shown
    assert any(re.fullmatch(r"pear thiram 0\.71 .* ambiguous", line) for line in shown)
    assert "pear hard to tell apart: thiram or ziram" in shown
    assert "pear not found, but possible: paraquat (0.33)" in shown
    assert {"plum 42% unexplained", "plum leftover bands at 1234, 987 cm⁻¹"} <= set(shown)
    assert "dead (nothing) no_signal" in shown
    assert any(line.startswith("no_signal 1 The spectrum is empty") for line in shown)


def test_all_shows_what_was_not_found(capsys):
    display.show_results([made_up(np.arange(30)[None] == 0)], all=True)
    assert "s0 substance-29 no 0.02 <0.25 µM" in lines(capsys)


def test_thousands_are_summed_up_and_not_held(capsys):
    def chunks():
        held = []
        for first in range(0, 5000, 500):
            rows = first + np.arange(500)
            chunk = made_up(rows[:, None] % [1, 5, 9999] == [0, 0, -1], first=first, flags={"unknown": rows > 4989})
            gc.collect()
            assert sum(reference() is not None for reference in held) <= 1
            held.append(weakref.ref(chunk.amount))
            yield chunk

    display.show_results(chunks(), all=False)
    shown = lines(capsys)
    assert len(shown) < 50
    assert shown[0] == "5,000 samples: found substance-0 in 5,000, substance-1 in 1,000"
    for start in (
        "substance-1 1,000 20% 0",
        "Found in no sample: substance-2",
        "s4990 ",
        "unknown 10 ",
        "This is a summ",
    ):
        assert any(line.startswith(start) for line in shown)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("all", [False, True])
def test_a_terminal_of_80_columns_loses_nothing(monkeypatch, all):
    monkeypatch.setattr(sys, "stdout", Terminal())
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "xterm")
    result = troubled()
    result.samples[0] = "Z" * 90
    display.show_results([result], all)
    shown = re.sub(r"\x1b\[[\d;]*m", "", sys.stdout.getvalue())
    assert max(map(len, shown.splitlines())) <= 80
    assert shown.count("Z") == 90
    for whole in ("tricyclazole", "0.71", "4.32 µM", "(3.50–5.25)", "probability"):
        assert whole in shown


def test_markup_and_control_characters_stay_text(capsys):
    result = marked_up()
    display.show_results([result], all=False)
    display.show_results([made_up([[1]], ["\x1b]0;title\x07"], ["\x1b[2J:smile:"], units=["\x9b"])], all=False)
    shown = capsys.readouterr().out
    assert all(text in shown for text in MARKUP)
    assert r"\x1b[2J:smile:" in shown
    assert not set("\x1b\x07\x9b") & set(shown)


def test_an_output_that_cannot_spell_a_unit_still_gets_the_table(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="ascii"))
    display.show_results([troubled()], all=False)
    assert rb"4.32 \xb5M" in sys.stdout.buffer.getvalue()


def judged():
    result = made_up([[1, 0], [1, 0], [1, 1], [0, 0]], ["A", "B"], method=None)
    result.amount[:] = [[2, 0], [4, 0], [6, 3], [0, 0]]
    result.amount_low[:], result.amount_high[:] = result.amount * 0.9, result.amount * 1.1
    true = np.array([[2, 0], [6, 0], [6, 0], [2, 0.0]])
    return result, sersplat.evaluate(result, sersplat.Truth(result.samples, ["A", "B"], true))


def test_the_evaluation_is_shown_whole(capsys):
    display.show_evaluation(judged()[1])
    shown = lines(capsys)
    assert shown[0].startswith("RMSE 1.46, with 50% of true amounts in their intervals")
    assert "Accuracy 0.500: 2 of 4 samples exactly right" in shown
    by_substance, by_class = ["A 1.000 0.750 0.857 4", "B 0.000 – 0.000 0"], ["A 1.000 0.500 0.667 4"]
    confusion, amounts = ["A A + B 1", "A nothing 1"], ["A 1.41 0.500 0.500 -1.0 holds"]
    assert {*by_substance, *by_class, *confusion, *amounts} <= set(shown)
    assert shown[-1].startswith("Calibration error")


def test_beside_the_truth_a_miss_and_a_false_call_are_named(capsys):
    display.show_beside_truth(*judged())
    expected = {"s1 A 0.97 4.00 µM (3.60–4.40) 6.00 µM", "s2 B 0.97 3.00 µM (2.70–3.30) none false call"}
    assert expected | {"s3 A 0.02 2.00 µM missed"} <= set(lines(capsys))
