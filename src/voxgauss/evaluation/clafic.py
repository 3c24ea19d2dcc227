"""The experiments of Chong and Teoh's paper on Probabilistic 2D CLAFIC, on any corpus."""

import dataclasses
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from voxgauss._checks import whole
from voxgauss._jobs import watched
from voxgauss.errors import VoxgaussError
from voxgauss.evaluation.plan import make_plan
from voxgauss.evaluation.plots import new_figure
from voxgauss.evaluation.run import evaluate
from voxgauss.io.corpus import Corpus, CorpusSource, read_corpus
from voxgauss.systems.background import Background
from voxgauss.systems.clafic import Clafic, Clafic2d
from voxgauss.systems.cohort import NormalizedSystem
from voxgauss.systems.projected_gmm import PcaGmm, PlainGmm, Probabilistic2dClafic
from voxgauss.systems.recordings import Screen
from voxgauss.systems.settings import Settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DIMENSIONS = tuple(range(10, 21))
COMPONENTS = (5, 10, 15, 20, 25)

# What the paper's text and Table I give, on YOHO with 20 components: by system and dimensions.
PAPER_EER = {
    ("gmm", 20): 0.0536,
    ("pca-gmm", 10): 0.0691,
    ("pca-gmm", 20): 0.0429,
    ("p2d-clafic", 10): 0.0298,
    ("p2d-clafic", 20): 0.0056,
}
PAPER_SECONDS = {"gmm": 1944.6, "pca-gmm": 1055.5, "p2d-clafic": 1126.6}
PAPER_MATRIX = {"pca-gmm": 690, "p2d-clafic": 20}
_PAPER_COMPONENTS, _TABLE_DIMENSIONS = 20, 10

_RECIPES: dict[str, type[NormalizedSystem[Any]]] = {
    recipe.name: recipe for recipe in (Clafic, Clafic2d, PlainGmm, PcaGmm, Probabilistic2dClafic)
}


class Run(NamedTuple):
    """One system at one size. `seconds` is the time to train every speaker from their features."""

    system: str
    dims: int
    components: int | None
    eer: float
    seconds: float

    @property
    def paper_eer(self) -> float | None:
        same_size = self.components == _PAPER_COMPONENTS
        return PAPER_EER.get((self.system, self.dims)) if same_size else None


class ClaficStudy(NamedTuple):
    """The paper's Table I, Figure 1 (each method) and Figure 2 (each number of components).

    Attributes:
        order: the features' dimensions, and so the size of our subspaces' matrices.
        background_seconds: the time to train the background model, which the paper does not count.
    """

    table_1: list[Run]
    figure_1: list[Run]
    figure_2: list[Run]
    speakers: int
    order: int
    background_seconds: float
    skipped: list[str]

    def draw_figure_1(self) -> "Figure":
        """Draw the EER of each method against the dimensions, with the paper's values as rings."""
        figure, axes = _eer_axes(self.figure_1)
        for system in _RECIPES:
            runs = [run for run in self.figure_1 if run.system == system]
            if system == "gmm":
                colour = "0.3"
                axes.axhline(100 * runs[0].eer, color=colour, linestyle="--", label=system)
            else:
                colour = _curve(axes, runs, system)
            for run in runs:
                if run.paper_eer:
                    axes.plot(run.dims, 100 * run.paper_eer, "o", ms=8, mfc="none", color=colour)
        axes.plot([], [], "ko", ms=8, mfc="none", label="paper, on YOHO")
        axes.set_yscale("symlog", linthresh=0.5, linscale=0.3)
        ticks = [0.5, 1, 2, 5, 10, 20, 50]
        axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        figure.legend(loc="outside right upper", frameon=False)
        return figure

    def draw_figure_2(self) -> "Figure":
        """Draw the EER of Probabilistic 2D CLAFIC against the dimensions, for each mixture size."""
        figure, axes = _eer_axes(self.figure_2)
        for size in dict.fromkeys(run.components for run in self.figure_2):
            runs = [run for run in self.figure_2 if run.components == size]
            _curve(axes, runs, f"{size} components")
        figure.legend(loc="outside right upper", frameon=False)
        return figure


def study_clafic(
    background: CorpusSource,
    enroll: CorpusSource,
    test: CorpusSource,
    *,
    dims: Sequence[int] = DIMENSIONS,
    components: Sequence[int] = COMPONENTS,
    settings: Mapping[str, Any] | None = None,
    skip_bad: bool = False,
) -> ClaficStudy:
    """Run the paper's experiments. Features and the background model are computed once.

    Args:
        dims: the sizes of subspace in both figures.
        components: the sizes of mixture in Figure 2. Elsewhere it is the paper's 20.
        settings: others of `p2d-clafic`; each system takes those that it has.
    """
    given = dict(settings or {})
    if varied := given.keys() & {"dims", "components"}:
        raise VoxgaussError(f"{min(varied)} is what the experiment varies; it has its own option")
    base = PlainGmm.settings_class.parse(given)
    dims = sorted({whole(size, "dims", 1, base.order) for size in dims})
    components = sorted({whole(size, "components") for size in components})
    corpora = [read_corpus(source) for source in (background, enroll, test)]
    make_plan(corpora[1], corpora[2], None)  # refuses corpora that give no error rate
    screen = Screen(skip_bad)
    others, clients, tests = _with_features(corpora, base, screen)

    started = time.perf_counter()
    frames = Background(others, base, screen).frames(base.background_frames)
    world = PlainGmm.learn_world(frames, base)
    background_seconds = time.perf_counter() - started

    def run(system: str, size: int, mixture: int | None) -> Run:
        recipe, wanted = _RECIPES[system], {**given, "dims": size, "components": mixture}
        fields = {field.name for field in dataclasses.fields(recipe.settings_class)}
        chosen = recipe.settings_class.parse({key: wanted[key] for key in fields & wanted.keys()})
        arrays = recipe.with_cohort(world if mixture else {}, Background(others, chosen, screen))
        result = evaluate(recipe(chosen, arrays), clients, tests, skip_bad=skip_bad)
        screen.skipped = list(dict.fromkeys([*screen.skipped, *result.skipped]))
        return Run(system, size, mixture, result.eer, result.seconds["enroll"])

    plain, projected = ("gmm", base.order, _PAPER_COMPONENTS), ("pca-gmm", "p2d-clafic")
    halved = min(_TABLE_DIMENSIONS, base.order)
    parts: list[list[tuple[str, int, int | None]]] = [
        [plain, *((system, halved, _PAPER_COMPONENTS) for system in projected)],
        [
            *((system, size, None) for system in ("clafic", "2d-clafic") for size in dims),
            plain,
            *((system, size, _PAPER_COMPONENTS) for system in projected for size in dims),
        ],
        [("p2d-clafic", size, mixture) for mixture in components for size in dims],
    ]
    distinct = dict.fromkeys(key for part in parts for key in part)
    runs = {key: run(*key) for key in watched(distinct, "Experiments", len(distinct))}
    table_1, figure_1, figure_2 = ([runs[key] for key in part] for part in parts)
    return ClaficStudy(
        table_1, figure_1, figure_2, len(clients), base.order, background_seconds, screen.skipped
    )


def _with_features(corpora: Sequence[Corpus], settings: Settings, screen: Screen) -> list[Corpus]:
    """Return the corpora with features in place of audio. An error lists all the bad files."""
    entries = [(side, entry) for side, corpus in enumerate(corpora) for entry in corpus.entries()]
    recordings = [entry.recording for _, entry in entries]
    good = [
        (entries[place][0], entries[place][1]._replace(recording=features))
        for place, features in screen.map(settings.features, recordings, "Features")
    ]
    sides = [Corpus(entry for side, entry in good if side == one) for one in range(len(corpora))]
    if not all(sides):
        raise VoxgaussError(f"a corpus has no recording that can be used: {screen.skipped[0]}")
    return sides


def _eer_axes(runs: Sequence[Run]) -> tuple["Figure", "Axes"]:
    figure = new_figure(6.4, 3.6)
    axes = figure.subplots()
    axes.set(xlabel="Dimensions", ylabel="EER (%)", xticks=sorted({run.dims for run in runs}))
    axes.grid(alpha=0.3)
    return figure, axes


def _curve(axes: "Axes", runs: Sequence[Run], label: str) -> Any:
    """Draw one line and return its colour."""
    dims, percent = [run.dims for run in runs], [100 * run.eer for run in runs]
    return axes.plot(dims, percent, ".-", label=label)[0].get_color()
