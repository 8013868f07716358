import base64
import io
import time
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image

from course_lib import lab
from course_lib.display import Choice, Explorer, Slider, literal, live, panels, redrawn, show_source
from course_lib.display.explorer import FRAMES_TYPE
from course_lib.publish.running import run
from course_lib.samplers.examples import log_mixture
from course_lib.views.metropolis import step_sizes


def words(a, b="x", rng=None):
    return f"[{a} {b} {rng}]"


def panel_of(explorer):
    return live.Panel(list(explorer.controls.values()), explorer.at, explorer.render(), True)


def test_live_controls_and_new_draw_reach_the_drawing_function():
    panel = panel_of(Explorer(words, a=Slider([1, 2, 3], 2, play=True), b=["p", "q"], rng=7))
    assert "[2 p 7]" in panel.text.value
    panel.inputs[0].index, panel.inputs[1].index = 2, 1
    assert "[3 q 7]" in panel.text.value
    panel.row.children[-2].click()
    assert "[3 q 8]" in panel.text.value


def test_a_move_is_remembered_and_says_that_it_is_working(monkeypatch):
    calls = []

    def slow(a):
        calls.append(a)
        while a == 2 and "Working" not in panel.status.value:
            time.sleep(0.001)
        return str(a)

    monkeypatch.setattr(live, "PATIENCE_S", 0)
    panel = panel_of(Explorer(slow, a=[1, 2]))
    for position in [1, 0, 1]:
        panel.inputs[0].index = position
    assert (calls.count(2), panel.status.value) == (1, "")


def test_a_failing_move_shows_its_error_in_place_of_the_old_picture():
    panel = panel_of(Explorer(lambda a: {1: "fine"}[a], a=[1, "<b>"]))
    panel.inputs[0].index = 1
    assert "KeyError" in panel.text.value and "&lt;b&gt;" in panel.text.value


def test_an_interrupted_move_takes_the_old_result_away_and_can_be_tried_again():
    interrupts = [KeyboardInterrupt]

    def slow(a):
        if a == 2 and interrupts:
            raise interrupts.pop()
        return f"result {a}"

    panel = panel_of(Explorer(slow, a=[1, 2]))
    panel.inputs[0].index = 1
    assert "Stopped" in panel.text.value and "result" not in panel.text.value
    panel.inputs[0].index = 0
    panel.inputs[0].index = 1
    assert "result 2" in panel.text.value


def test_moves_on_two_threads_take_turns_and_end_on_the_last_values():
    events = []

    def slow(a, b):
        events.append("begin")
        time.sleep(0.05)
        events.append("end")
        return f"[{a} {b}]"

    panel = panel_of(Explorer(slow, a=[1, 2], b=[1, 2]))
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda control: control.set_trait("index", 1), panel.inputs))
    assert events == ["begin", "end"] * (len(events) // 2)
    assert "[2 2]" in panel.text.value


MOVE_DURING_A_CELL = [
    """
import threading
from course_lib.display import Explorer, live
events = []
explorer = Explorer(lambda a: events.append(f"draw {a}") or "", a=[1, 2])
panel = live.Panel(list(explorer.controls.values()), explorer.at, "", False)
move = threading.Thread(target=panel.inputs[0].set_trait, args=("index", 1))
""",
    "move.start()\nmove.join(0.5)\nevents.append('end of the cell')",
    "move.join(30)\nprint(events)",
]


def test_a_move_on_a_second_thread_waits_for_the_running_cell(tmp_path):
    notebook = new_notebook(cells=[new_code_cell(source) for source in MOVE_DURING_A_CELL])
    run(notebook, tmp_path / "threads.ipynb", "live")
    assert notebook.cells[-1].outputs[0].text == "['draw 1', 'end of the cell', 'draw 2']\n"


def test_an_option_of_the_view_given_as_a_control_is_sent_to_the_view():
    def log_density(z):
        return -z @ z / 2

    controls = {"sigma": [1], "n": [100]}
    for given in (1, [1]):
        with pytest.raises(TypeError, match=r"Move coordinate= inside .* step_sizes\(\.\.\.\)"):
            Explorer(step_sizes(log_density, [0, 0]), coordinate=given, **controls)
    with pytest.raises(TypeError, match="controls: sigma, n. Remove colour="):
        Explorer(step_sizes(log_density, [0, 0]), colour="red", **controls)
    assert Explorer(step_sizes(log_density, [0, 0], coordinate=1), **controls).render().width


def test_a_drawing_function_may_take_any_control():
    assert Explorer(lambda **values: str(values), a=[1]).render() == "{'a': 1}"


def test_frames_use_the_coarser_values_and_always_the_default(monkeypatch):
    monkeypatch.setenv("COURSE_EXPLORERS", "frames")
    explorer = Explorer(
        words, a=Slider(range(9), 5, handout=[0, 8]), b=Choice({"one": 1, "two": 2})
    )
    stored = explorer._repr_mimebundle_()[0][FRAMES_TYPE]
    assert [f["html"] for f in stored["frames"]] == [
        f"[{a} {b} 0]" for a in (0, 5, 8) for b in (1, 2)
    ]
    assert [(c["texts"], c["default"]) for c in stored["controls"]] == [
        (["0", "5", "8"], 1),
        (["one", "two"], 0),
    ]


def test_saving_keeps_the_picture_and_drops_only_our_widget():
    explorer = Explorer(lambda a: plt.subplots()[1].plot([0, a])[0].axes, a=[1, 2])
    data, metadata = explorer._repr_mimebundle_()
    outputs = [{"data": dict(data), "metadata": metadata}, {"data": dict(data), "metadata": {}}]
    lab.keep_stills({"type": "notebook", "content": {"cells": [{"outputs": outputs}]}})
    assert [lab.WIDGET_TYPE in output["data"] for output in outputs] == [False, True]
    picture = Image.open(io.BytesIO(base64.b64decode(outputs[0]["data"]["image/png"])))
    assert picture.convert("RGB").getpixel((0, picture.height - 1)) == (255, 255, 255)
    assert not plt.get_fignums()


def test_a_table_is_shown_with_its_text_escaped():
    still = Explorer(lambda a: pd.DataFrame({a: [1]}), a=["<script>"]).still()[0]["text/html"]
    assert "<script>" not in still and "&lt;script&gt;" in still


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Explorer(words, a=3), "needs a list of values"),
        (lambda: Explorer(words, a=[]), "at least one value"),
        (lambda: Slider([1, 2], 3), "starting value 3 is not among"),
        (lambda: Explorer(lambda a: None, a=[1]), "End it with `return`"),
        (lambda: Explorer(words, a=range(30), b=range(30)).frames(), "900 combinations"),
    ],
)
def test_misuse_is_explained(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_a_redrawn_figure_equals_one_drawn_plainly():
    def add(ax, n):
        ax.plot([0.1, n - 0.1], [0.2, 0.8])
        ax.bar([0.5], [0.2], 0.2, bottom=0.1)
        ax.set(xlim=(0, n), xlabel=f"n = {n}", title=literal(f"${n}^$"))

    def backdrop():
        figure, ax = panels()
        ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="n", title="Title")
        return figure, ax, redrawn(figure)(lambda n: add(ax, n))

    *_, draw = backdrop()
    for n in [5, 2, 9]:
        draw(n)
    figure, ax, _ = backdrop()
    add(ax, 2)
    ax.title.set_animated(False)
    figure.canvas.draw()
    np.testing.assert_array_equal(draw(2), np.asarray(figure.canvas.buffer_rgba())[..., :3])


def test_the_source_of_a_compiled_function_is_shown():
    assert "@compiled\ndef log_mixture(" in show_source(log_mixture).data


def test_a_stored_frame_keeps_every_tint():
    tints = np.random.default_rng(0).integers(256, size=(50, 50, 3), dtype=np.uint8)
    (frame,) = Explorer(lambda a: Image.fromarray(tints), a=[1]).frames()["frames"]
    saved = Image.open(io.BytesIO(base64.b64decode(frame["webp"])))
    assert np.abs(np.asarray(saved, dtype=int) - tints).max() <= 2
