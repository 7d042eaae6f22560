import numpy as np
import torch

from cpde_core.experiments.analysis.charts import class_accuracy_figure
from cpde_core.experiments.analysis.galleries import picture_grid


def test_a_lone_picture_is_drawn_no_larger_than_one_of_many():
    cell = np.zeros((8, 8, 3), np.uint8), "title"
    lone, many = (picture_grid([[cell] * count]) for count in (1, 6))
    assert lone.get_figwidth() == many.get_figwidth()
    assert lone.axes[0].get_position().width == many.axes[0].get_position().width


def test_classes_keep_their_order_whatever_their_accuracy():
    for confusion, accuracies in (([[4, 0], [2, 2]], [100, 50]), ([[1, 3], [0, 4]], [25, 100])):
        [axes] = class_accuracy_figure(["a", "b"], torch.tensor(confusion)).figure.axes
        assert [label.get_text() for label in axes.get_yticklabels()] == ["a", "b"]
        assert [bar.get_width() for bar in axes.patches] == accuracies
