"""Sliders for a problem, in Jupyter."""

from fractions import Fraction
from io import BytesIO
from typing import Any

from exactprob.errors import ExactProbError, MissingExtraError, ParameterError, brief
from exactprob.numbers.interface import Interface, Parameter
from exactprob.plot import style
from exactprob.plot.curves import endings
from exactprob.problems import INTERFACES, interface_of
from exactprob.rendering.document import latex
from exactprob.rendering.tables import html_text
from exactprob.verification.simulation import clopper_pearson

_BATCH = 1000


def explore(problem_class: type) -> Any:
    """Return a widget with sliders for ``New21``, ``Fermat`` or ``LonelyCards``.

    It shows the fraction, the formula and the distribution, and has a button that plays games.
    """
    interface = interface_of(problem_class)
    if interface is None or not _has_sliders(interface):
        names = ", ".join(
            other.home.partition(":")[2] for other in INTERFACES if _has_sliders(other)
        )
        raise ParameterError(
            f"explore takes one of the classes {names}, not {brief(problem_class)}"
        )
    try:
        import ipywidgets
    except ImportError as error:
        raise MissingExtraError("ipywidgets", "notebook") from error
    return _Explorer(ipywidgets, problem_class, interface).widget


def _has_sliders(interface: Interface) -> bool:
    return all(parameter.slider for parameter in interface.positional)


def _slider(widgets: Any, parameter: Parameter) -> Any:
    assert parameter.slider is not None
    low, first, high = parameter.slider
    look = {"description": parameter.name, "tooltip": parameter.help, "continuous_update": False}
    if parameter.is_chance:
        return widgets.FloatSlider(first / 100, min=low / 100, max=high / 100, step=0.01, **look)
    return widgets.IntSlider(first, min=low, max=high, **look)


class _Explorer:
    def __init__(self, widgets: Any, problem_class: type, interface: Interface) -> None:
        self._class, self._distribution = problem_class, interface.distributions[0]
        self._sliders = {p.name: _slider(widgets, p) for p in interface.positional}
        self._answer, self._formula, self._tally = (
            widgets.HTMLMath(),
            widgets.HTMLMath(),
            widgets.HTML(),
        )
        self._picture = widgets.Image(format="png", layout={"width": "560px", "max_width": "100%"})
        self._button = widgets.Button(description=f"Play {_BATCH:,} games")
        self._button.on_click(self._play)
        for slider in self._sliders.values():
            slider.observe(self._update, "value")
        games = widgets.HBox([self._button, self._tally])
        self.widget = widgets.VBox(
            [*self._sliders.values(), self._answer, self._formula, games, self._picture]
        )
        self._update()

    def _update(self, change: object = None) -> None:
        self._wins = self._games = 0
        self._tally.value = self._formula.value = ""
        arguments = {name: Fraction(round(100 * s.value), 100) for name, s in self._sliders.items()}
        try:
            self._problem = self._class(**arguments)
            self._answer.value = self._problem._repr_latex_()
            self._formula.value = rf"$\displaystyle P = {latex(self._problem.formula())}$"
            self._picture.value = self._drawn()
            is_sound = True
        except ExactProbError as error:
            self._answer.value = (
                f'<span style="color: {style.VERMILION}">{html_text(str(error))}</span>'
            )
            is_sound = False
        self._button.disabled = not is_sound
        self._picture.layout.display = None if is_sound else "none"

    def _drawn(self) -> bytes:
        figure, ax = style.detached_axes()
        endings(self._problem, self._distribution, ax)
        figure.savefig(picture := BytesIO(), format="png", dpi=110)
        return picture.getvalue()

    def _play(self, button: object) -> None:
        self._wins += self._problem.simulate(_BATCH)
        self._games += _BATCH
        low, high = clopper_pearson(self._wins, self._games, 0.05)
        self._tally.value = (
            f"{self._wins:,} wins in {self._games:,} games: {self._wins / self._games:.4f} "
            f"(95%: {low:.4f} to {high:.4f}), against the exact {float(self._problem):.4f}"
        )
