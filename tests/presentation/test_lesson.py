"""The tour's board and its sentences."""

import numpy as np
import pytest

from spatialfair_core.presentation.lesson import conclusions
from spatialfair_core.presentation.lesson.board import RIGHT, Board, cells


def test_the_board_starts_as_the_papers_figure():
    left, right = Board().scores(0), Board().scores(1)
    assert (left.scores.tolist(), right.scores.tolist()) == ([1, 0, 0, 1], [0.5] * 4)
    assert "unfair on the left and fair on the right" in conclusions.of_board(left, right)
    assert "agree" in conclusions.of_board(left, left)


@pytest.mark.parametrize("seed", range(5))
def test_any_board_scores_as_counting_its_cells_does(seed):
    board, rng = Board(), np.random.default_rng(seed)
    for cell in rng.integers(16, size=20).tolist():
        board = board.flipped(cell).moved(cell % 2, int(rng.integers(16)))
    right = np.array([mark == RIGHT for mark in cells(board.marks)])
    for side in range(2):
        owners = np.array(list(cells(board.borders[side])))
        shares = [right[owners == name].mean() for name in np.unique(owners)]
        assert board.scores(side).scores == pytest.approx(shares)
        assert board.scores(side).m_fair == pytest.approx(np.abs(shares - right.mean()).mean())
