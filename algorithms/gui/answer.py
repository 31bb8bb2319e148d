"""What the panel shows of one place."""

from __future__ import annotations

import math
from typing import Any

from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import (
    QHeaderView,
    QLabel,
    QStyledItemDelegate,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ...core.report.page import Bars
from ...core.report.plots import BLUE, RED
from ...core.tasks.targets.places import MOST_SIMILAR, Place
from ...core.wording import number, percent, quantity, rank_share, signed

DATA = Qt.ItemDataRole.UserRole
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
BAR_COLUMN = 3


def plain_label(text: str = "") -> QLabel:
    """Qt would otherwise take a layer's name for HTML."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    label.setText(text)
    return label


class _BarPainter(QStyledItemDelegate):
    def paint(self, painter: Any, option: Any, index: Any) -> None:
        super().paint(painter, option, index)
        amount, start, length = index.data(DATA)
        room = QRectF(option.rect).adjusted(2, 3, -2, -3)
        bar = QRectF(room.left() + room.width() * start / 100, room.top(), room.width() * length / 100, room.height())
        painter.fillRect(bar, QColor(RED if amount > 0 else BLUE))


def _table(headings: list[str]) -> QTreeWidget:
    table = QTreeWidget()
    table.setHeaderLabels(headings)
    table.setRootIsDecorated(False)
    table.setAlternatingRowColors(True)
    table.header().setStretchLastSection(False)
    table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    return table


class Answer(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.headline, self.detail, self.chosen = plain_label(), plain_label(), plain_label()
        self.headline.setStyleSheet("font-size: 13pt; font-weight: bold")
        self.reasons = _table(["Evidence", "Here", "", "Contribution"])
        self.reasons.setItemDelegateForColumn(BAR_COLUMN, _BarPainter(self.reasons))
        self.reasons.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Interactive)  # class names can be long
        self.reasons.setColumnWidth(1, 15 * self.fontMetrics().averageCharWidth())
        self.reasons.currentItemChanged.connect(lambda item, _: self.chosen.setText(item.data(0, DATA) if item else ""))
        self.similar = _table(["Most similar deposits", "Alike", "Away"])
        self.similar.setToolTip("Alike in what each layer contributes. Double-click one to go there.")
        self.similar.setFixedHeight((MOST_SIMILAR + 2) * (self.fontMetrics().height() + 3))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.headline, self.detail, self.reasons, self.chosen, self.similar):
            layout.addWidget(widget)

    def say(self, headline: str, detail: str = "") -> None:
        self.headline.setText(headline)
        self.detail.setText(detail)
        self.reasons.clear()
        self.similar.clear()

    def show_place(self, place: Place, meaning: str) -> None:
        if math.isnan(place.score):
            self.say("The map has no value here")
            return
        where = f"{place.x:.7g}, {place.y:.7g}" if abs(place.x) <= 360 else f"{place.x:.0f}, {place.y:.0f}"
        self.say(_rank(place.best_pct / 100), f"Score {number(place.score, 3)} at {where}")
        self.reasons.setToolTip(meaning)
        rows = [(reason.label, reason.value, reason.contribution) for reason in place.reasons]
        for reason, (label, value, amount, start, length) in zip(place.reasons, Bars([], rows).drawn()):
            item = QTreeWidgetItem(self.reasons, [label, value, signed(amount)])
            item.setData(BAR_COLUMN, DATA, (amount, start, length))
            item.setTextAlignment(2, RIGHT)
            item.setData(0, DATA, f"{label}: {value}." + (f" Round about: {reason.around}." if reason.around else ""))
        self.reasons.setCurrentItem(self.reasons.topLevelItem(0))
        for likeness in place.similar:
            texts = [likeness.deposit, f"{round(100 * likeness.similarity)} %", quantity(round(likeness.metres), "m")]
            QTreeWidgetItem(self.similar, texts).setData(0, DATA, (likeness.x, likeness.y))


def _rank(share: float) -> str:
    if share <= 0.5:
        return f"In the best {rank_share(share)} of the map"
    return "The lowest score on the map" if share > 1 - 1e-9 else f"Low: {percent(share, 3)} of the map is as good"
