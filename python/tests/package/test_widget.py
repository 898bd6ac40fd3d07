import io
import json
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
import super_hydro
from jupyter_lab import open_jupyter_lab
from PIL import Image
from playwright.sync_api import expect
from super_hydro._link import decode, encode
from waiting import until

LAUNCH = """
import json, pathlib, time, super_hydro
sim = super_hydro.launch("gpe.BEC", Nx=96, Ny=64, cylinder=False, winding=0, threads=1,
                         cooling=0.1, touch_vmax_c=0.8, tracer_particles=0)
pathlib.Path("place.tmp").write_text(json.dumps([sim.address, sim.token]))
pathlib.Path("place.tmp").rename("place.json")
sim.widget(height=192, fps=8)
"""
BUSY = """
pathlib.Path("busy").touch()
while pathlib.Path("busy").exists():
    time.sleep(0.02)
"""
SHOT = Path(__file__).parents[3] / "server/web-tests/models/shot.toml"
OLD_KERNEL = "import super_hydro._widget.kernel as kernel; kernel._interceptor = lambda shell: None"


class View:
    """A widget on the screen, and a second client that sees what the fluid really does."""

    def __init__(self, jupyter):
        jupyter.start(LAUNCH)
        jupyter.until(Path("place.json").exists)
        address, token = json.loads(Path("place.json").read_text())
        Path("place.json").unlink()
        self.jupyter = jupyter
        self.sim = super_hydro.connect(address, token=token)
        self.root = jupyter.page.locator(".super-hydro")
        self.stage = self.root.locator(".stage")
        self.note = self.root.locator(".stage + .note")
        self.see_frames(2)

    def see_frames(self, count):
        clock = self.root.locator("#clock")
        for _ in range(count):
            expect(clock).not_to_have_text(clock.text_content())

    def press(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()

    def open_tab(self, name):
        self.root.get_by_role("radio", name=name, exact=True).check()

    def pixel(self, x, y):
        """Where a physical position is on the screen."""
        box = self.stage.bounding_box()
        scale = box["height"] / 64
        return box["x"] + box["width"] / 2 + x * scale, box["y"] + box["height"] / 2 - y * scale

    def brightness(self, x, y):
        left, top = self.pixel(x, y)
        shot = self.jupyter.page.screenshot(
            clip={"x": left - 2, "y": top - 2, "width": 4, "height": 4}
        )
        return np.asarray(Image.open(io.BytesIO(shot)).convert("L")).mean()

    def wait_for_fingers(self, *places):
        def have_arrived():
            fingers = sorted(self.sim.diagnostics().fingers.tolist())
            return len(fingers) == len(places) and np.allclose(fingers, sorted(places), atol=0.5)

        self.jupyter.until(have_arrived)


def drag_with_the_mouse(view):
    mouse = view.jupyter.page.mouse
    assert len(view.sim.diagnostics().vortices) == 0
    calm = view.brightness(30, 15)
    mouse.move(*view.pixel(-30, -10))
    mouse.down()
    view.wait_for_fingers((-30, -10))
    view.sim.set(cooling=0)
    mouse.move(*view.pixel(30, 15))
    view.jupyter.until(lambda: len(view.sim.diagnostics().vortices) >= 2)
    view.jupyter.page.screenshot(path="dragged.png")
    view.sim.set(cooling=0.1)
    view.wait_for_fingers((30, 15))
    view.jupyter.until(lambda: view.brightness(30, 15) < calm / 2)
    mouse.up()
    view.wait_for_fingers()


def touch_while_a_cell_runs(view):
    jupyter = view.jupyter
    jupyter.start(BUSY)
    jupyter.until(Path("busy").exists)
    view.see_frames(10)
    screen = jupyter.page.context.new_cdp_session(jupyter.page)
    for kind, places in [
        ("touchStart", [(-20, 10), (20, -10)]),
        ("touchMove", [(-25, -15), (10, 20)]),
        ("touchEnd", []),
    ]:
        pixels = (view.pixel(*place) for place in places)
        points = [{"id": number, "x": x, "y": y} for number, (x, y) in enumerate(pixels)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        view.wait_for_fingers(*places)
    Path("busy").unlink()


def use_the_controls(view):
    jupyter, sim = view.jupyter, view.sim
    view.stage.focus()
    jupyter.page.keyboard.down("ArrowUp")
    jupyter.until(lambda: len(sim.diagnostics().fingers) == 1)
    jupyter.page.keyboard.up("ArrowUp")
    view.root.get_by_role("button", name="Pause").click()
    jupyter.until(lambda: sim.paused)
    winding = view.root.get_by_role("slider", name="Winding")
    expect(winding).to_have_css("opacity", "1")
    winding.press("ArrowRight")
    jupyter.until(lambda: sim["winding"] == 1)
    jupyter.start("sim.set(cylinder=True); sim.step(100)")
    expect(view.root.get_by_label("Bucket", exact=True)).to_be_checked()
    expect(view.root.locator("#clock")).to_have_text("t = 8.1057")


def do_an_experiment(view):
    page, root = view.jupyter.page, view.root
    view.open_tab("Edit")
    source = root.get_by_label("Model file")
    source.fill(SHOT.read_text())
    # In a notebook these letters would add and delete cells.
    cells = page.locator(".jp-Cell").count()
    page.keyboard.type("# a bad, odd idea")
    assert source.input_value().endswith("odd idea") and page.locator(".jp-Cell").count() == cells
    expect(root.locator("#coloured .comment").last).to_have_text("# a bad, odd idea")
    page.keyboard.press("Control+Enter")
    expect(root.locator("#timeline p")).to_contain_text("2 of 4")

    view.open_tab("Plots")
    with page.expect_download() as download:
        view.press("Download Place (µm) as CSV")
    assert Path(download.value.path()).read_text().startswith("time (ms),place (um),")

    view.open_tab("Modes")
    view.press("List its modes")
    expect(root.locator("#mode-list strong").nth(1)).to_have_text("100 Hz")
    view.press("50 Hz")
    view.jupyter.until(lambda: abs(view.sim.diagnostics()["place"]) > 0.1)
    page.screenshot(path="modes.png")


def turn_a_volume(view):
    page = view.jupyter.page
    view.open_tab("Gallery")
    card = view.root.get_by_title("gpe.VortexRing", exact=True)
    expect(card.locator("img")).to_have_js_property("naturalWidth", 384)
    card.click()
    view.jupyter.until(lambda: view.sim.model == "gpe.VortexRing")
    view.sim.pause()
    view.sim.reset()
    gesture = view.root.locator("#gesture")
    expect(gesture).to_contain_text("Drag to turn")

    def ring_is_on(side):
        """Whether the white of its tube lies on that side of the middle: -1 is the left."""
        colours = np.asarray(Image.open(io.BytesIO(view.stage.screenshot())).convert("RGB"))
        middle = colours.shape[1] // 2
        # The axes' numbers lie further out, and are as bright.
        _, across = np.nonzero(colours[65:110, middle - 50 : middle + 50].min(axis=2) > 150)
        return len(across) > 10 and side * (across.mean() - 50) > 8

    view.jupyter.until(lambda: ring_is_on(-1))
    page.mouse.move(*view.pixel(-28, 0))
    page.mouse.down()
    page.mouse.move(*view.pixel(28, 0))
    view.jupyter.until(lambda: ring_is_on(1))
    assert len(view.sim.diagnostics().fingers) == 0
    page.mouse.up()
    view.press("Reset the view")
    view.jupyter.until(lambda: ring_is_on(-1))

    view.root.get_by_label("Tool", exact=True).select_option("ring")
    expect(gesture).to_contain_text("Flick")
    page.mouse.click(*view.pixel(10, 0))
    view.jupyter.until(lambda: len(view.sim.diagnostics().vortex_lines) == 2)
    page.screenshot(path="volume.png")

    view.root.get_by_label("Projection").select_option("slice")
    view.root.get_by_label("Position of the slice").fill("30")
    expect(view.root.get_by_text("z = 6", exact=True)).to_be_visible()


def play_in_a_kernel_that_is_blocked_while_a_cell_runs(jupyter):
    jupyter.start(OLD_KERNEL)
    view = View(jupyter)
    jupyter.start(BUSY)
    expect(view.note).to_contain_text("when the cell ends")
    view.see_frames(10)
    Path("busy").unlink()
    expect(view.note).to_be_empty()
    jupyter.page.mouse.move(*view.pixel(5, 5))
    jupyter.page.mouse.down()
    view.wait_for_fingers((5, 5))
    jupyter.page.mouse.up()
    jupyter.start("sim.close()")
    expect(view.note).to_contain_text("connection is closed")


@pytest.mark.timeout(900)
@pytest.mark.slow
def test_the_widget_in_jupyterlab():
    with open_jupyter_lab() as jupyter:
        view = View(jupyter)
        drag_with_the_mouse(view)
        touch_while_a_cell_runs(view)
        use_the_controls(view)
        do_an_experiment(view)
        turn_a_volume(view)

        jupyter.command("notebook:clear-all-cell-outputs")
        jupyter.start("del sim")
        with pytest.raises(super_hydro.LinkError):
            jupyter.until(lambda: view.sim.time < 0)
        play_in_a_kernel_that_is_blocked_while_a_cell_runs(jupyter)

        hosts = {urlsplit(address).netloc for address in jupyter.addresses} - {""}
        assert hosts == {urlsplit(jupyter.page.url).netloc}, "it needs no second tunnel"
        assert not [stack for stack in jupyter.errors if "blob:" in stack]


def test_the_token_never_reaches_the_browser(uniform):
    widget, sent = uniform.widget(play=False), []
    widget._bridge.to_browser = lambda _, buffers: sent.extend(buffers)
    widget._bridge.from_browser({"view": "a", "kind": "open"}, [])
    hello = encode({"type": "hello", "protocol": 1})
    widget._bridge.from_browser({"view": "a", "kind": "wire"}, [hello])
    welcome = decode(until(lambda: sent)[0])
    assert welcome["role"] == "control" and welcome["invite"] is None
    assert uniform.token not in str(widget.get_state())
    widget.close()


@pytest.mark.slow
def test_a_view_whose_tab_was_closed_is_dropped(uniform):
    widget = uniform.widget()
    widget._bridge.from_browser({"view": "a", "kind": "open"}, [])
    greeting = [encode({"type": "hello", "protocol": 1}), encode({"type": "join"})]
    widget._bridge.from_browser({"view": "a", "kind": "wire"}, greeting)
    for clients in [2, 1]:
        until(lambda clients=clients: uniform._link.latest["state"]["clients"] == clients)
    widget.close()
