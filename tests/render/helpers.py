"""Reading a picture back: its text, the colour at a point, and what covers what."""

from itertools import combinations

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg

from perceptron_spec.loader.load import LoadOptions, load_data, load_file, load_text
from perceptron_spec.render.figure import to_figure
from perceptron_spec.render.plot import scene_of
from perceptron_spec.render.scene import Box, Shape


def definition_of(spec, **params):
    if isinstance(spec, dict):
        return load_data(spec)
    return load_text(spec) if "\n" in spec else load_file(spec, LoadOptions(params))


def drawn(spec, kind="network", inputs=(), params=(), **options):
    return scene_of(definition_of(spec, **dict(params)), kind, dict(inputs), **options)


def texts(scene):
    return [text.text for text in scene.texts]


def shapes(scene):
    return [item for item in scene.items if isinstance(item, Shape)]


def points_of(outline):
    return np.array([outline.start, *(point for step in outline.steps for point in step)])


def bounds(outline):
    return Box(*points_of(outline).min(axis=0), *points_of(outline).max(axis=0))


def along(outline, count=25):
    """Points on the line itself, curves included."""
    share, here, found = np.linspace(0, 1, count)[:, None], np.array(outline.start), []
    for step in map(np.array, outline.steps):
        first, second, end = step if len(step) == 3 else (here, step[0], step[0])
        rest = 1 - share
        found.append(rest**3 * here + 3 * rest**2 * share * first + 3 * rest * share**2 * second + share**3 * end)
        here = end
    return np.concatenate(found)


def text_faults(scene):
    """Text that overlaps or leaves the picture, as matplotlib really sets it."""
    figure = to_figure(scene)
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [(text.get_text(), text.get_window_extent(renderer).padded(-1.2)) for text in figure.axes[0].texts]
    faults = [(one, other) for (one, box), (other, near) in combinations(boxes, 2) if box.overlaps(near)]
    return faults + [text for text, box in boxes if not all(figure.bbox.contains(*at) for at in (box.min, box.max))]
