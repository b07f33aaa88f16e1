"""The drawings in a PDF. Their labels arrive ready for the document's font."""

from collections.abc import Sequence

from reportlab.graphics.charts.barcharts import VerticalBarChart
from reportlab.graphics.shapes import Drawing, Rect, String
from reportlab.lib.colors import HexColor

# The portal's own accent and hairline, which also print well in grey.
INK = HexColor("#155e5b")
RULE = HexColor("#d2d9d7")
# Lengths are in points.
HEIGHT = 118
BAR_HEIGHT = 6
LABEL_SIZE = 6.5


def columns(title: str, values: Sequence[tuple[str, int]], width: float, font: str) -> Drawing:
    """Each column carries its number, so there is no scale to read."""
    chart = VerticalBarChart()
    chart.x, chart.y, chart.width, chart.height = 0, 16, width, HEIGHT - 46
    chart.data = [[number for _label, number in values]]
    chart.bars[0].fillColor, chart.bars[0].strokeColor = INK, None
    chart.barLabelFormat, chart.barLabels.nudge = "%d", 6
    chart.valueAxis.visible = False
    chart.valueAxis.valueMin, chart.valueAxis.valueMax = 0, max(1, *chart.data[0])
    chart.categoryAxis.categoryNames = [label for label, _number in values]
    chart.categoryAxis.strokeColor, chart.categoryAxis.visibleTicks = RULE, False
    for labels in (chart.barLabels, chart.categoryAxis.labels):
        labels.fontName, labels.fontSize = font, LABEL_SIZE
    heading = String(0, HEIGHT - 12, title, fontName=font, fontSize=9)
    return Drawing(width, HEIGHT, chart, heading, initialFontName=font)


def bar(share: float, width: float, font: str) -> Drawing:
    track = Rect(0, 0, width, BAR_HEIGHT, fillColor=RULE, strokeColor=None)
    filled = Rect(0, 0, width * min(share, 1), BAR_HEIGHT, fillColor=INK, strokeColor=None)
    # A reader would draw a rectangle of no width as a hairline.
    return Drawing(width, BAR_HEIGHT, track, filled if share else None, initialFontName=font)
