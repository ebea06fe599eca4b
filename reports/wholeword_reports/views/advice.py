"""Lay advice out as tables and charts. The command and the dashboard show the same columns."""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from wholeword.advice.result import Advice, Option
from wholeword_reports.views.charts import Chart, Item, Mark, axis
from wholeword_reports.views.columns import COLOURS, Column
from wholeword_reports.views.formatting import MISSING, compact, count, decimal, percent, signed


class FigureColumn(NamedTuple):
    title: str
    cell: Callable[[Option], str]


def by_model(advice: Advice) -> list[list[tuple[int, Option]]]:
    """Return the options of each model, each with its index."""
    return [list(own) for _, own in groupby(enumerate(advice.options), lambda item: item[1].model)]


def figure_columns(advice: Advice) -> list[FigureColumn]:
    """Return the columns that have a figure for some option."""
    has_unknown = any(option.unknown_tokens for option in advice.options)
    columns = [
        FigureColumn("Tokens", lambda it: count(it.tokens)),
        FigureColumn("Saved", lambda it: _share(it.saving)),
        FigureColumn("Unknown", lambda it: count(it.unknown_tokens) if has_unknown else MISSING),
        FigureColumn("Jargon whole", lambda it: percent(it.jargon_whole)),
        FigureColumn("Terms whole", lambda it: percent(it.glossary_whole)),
        FigureColumn("Documents fit", lambda it: percent(it.documents_fitting)),
        FigureColumn("Parameters", lambda it: _parameters(it.parameters_added)),
        FigureColumn("General cost", lambda it: _change(it.general_cost)),
        FigureColumn("Saved a month", lambda it: decimal(it.monthly_saving)),
    ]
    return [each for each in columns if any(each.cell(option) != MISSING for option in advice.options)]


def _share(share: float) -> str:
    """Format a share that may be negative. One that rounds to nothing has no sign."""
    return f"{decimal(round(share * 100, 1) + 0.0, 1)}%"


def _change(share: float | None) -> str:
    return MISSING if share is None else signed(_share(abs(share)), round(share, 3))


def _parameters(added: int | None) -> str:
    return MISSING if added is None else signed(compact(abs(added)), added)


def saving_chart(advice: Advice) -> Chart | None:
    """Chart the extensions. Each item is a step: its marks are the size before, and its own size."""
    extensions = [each for each in advice.options if each.action == "extend"]
    if not extensions:
        return None
    x = axis("Entries added", [each.entries_added for each in extensions], compact)
    y = axis("Tokens saved", [each.saving for each in extensions], lambda share: f"{share * 100:g}%")
    legend, items = [], []
    for index, (_, own) in enumerate(groupby(extensions, lambda each: each.model)):
        options, colour = list(own), f"series-{index % COLOURS}"
        legend.append(Column(index, options[0].model_name, options[0].vocab_size, False, colour))
        for _, sizes in groupby(options, lambda each: each.phrases):
            added, saved = 0, 0.0
            for option in sizes:
                rate = 1000 * (option.saving - saved) / max(option.entries_added - added, 1)
                tip = (
                    f"{option.model_name}\n{option.label}: {_share(option.saving)} saved\n"
                    f"{decimal(rate * 100)}% for each 1,000 entries since {count(added)}"
                )
                ends = [(added, saved), (option.entries_added, option.saving)]
                marks = [Mark(x.position(across), y.position(up), colour=colour) for across, up in ends]
                items.append(Item(option.label, tip, marks, note="phrases" * option.phrases))
                added, saved = ends[1]
    caption = "Each model is compared with itself as it is. More entries stop paying where a line flattens."
    caption += " A dashed line has phrases." * any(each.phrases for each in extensions)
    return Chart("Saving against entries added", caption, x, items, y, legend)
