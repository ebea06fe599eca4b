"""Set up Jinja with the report's templates and the functions that they may call.

Every value is escaped, except the markup that `chips` and `formatting` build.
"""

from jinja2 import BaseLoader, Environment, PackageLoader, StrictUndefined

from wholeword.evaluation.privacy.risk import describe_audit
from wholeword_reports.views import charts, chips, columns, figures, formatting, summary

_FILTERS = (
    formatting.algorithm_name,
    formatting.count,
    formatting.decimal,
    formatting.duration,
    formatting.language_name,
    formatting.moment,
    formatting.percent,
    formatting.plural,
    formatting.prose,
    formatting.score,
    formatting.size,
    chips.draw_chip,
    chips.draw_merge,
    chips.draw_segmentation,
    chips.draw_pieces,
)
_FUNCTIONS = (
    charts.language_charts,
    charts.pieces_chart,
    charts.savings_chart,
    charts.size_charts,
    columns.columns_of,
    columns.short_names,
    describe_audit,
    figures.category_figures,
    figures.figure_groups,
    figures.language_groups,
    formatting.spec_json,
    summary.summarize,
)

TEMPLATES = PackageLoader(__package__)


def create_environment(loader: BaseLoader = TEMPLATES) -> Environment:
    """Create a Jinja environment. A `loader` with more templates must also find those of `TEMPLATES`."""
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update({each.__name__: each for each in _FILTERS})
    environment.globals.update({each.__name__: each for each in _FUNCTIONS})
    return environment
