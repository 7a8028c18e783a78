"""A learner for any target: regression on a numeric response, and then a calibration."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from samplecast.arrays import Floats, Matrix
from samplecast.features import CohortFeatures
from samplecast.learners import calibration
from samplecast.learners.calibration import Covariates
from samplecast.learners.cox import cox_prediction
from samplecast.learners.interface import Batch, Learner, Prediction, Task
from samplecast.learners.scaling import CLIP_AT_DEVIATIONS
from samplecast.targets.kinds import Survival


def folds(rows: int, count: int) -> list[slice]:
    """Blocks of rows, since a cohort's training set comes stratified, with each group together."""
    edges = np.linspace(0, rows, min(count, rows) + 1).astype(int).tolist()
    return [slice(*ends) for ends in pairwise(edges)]


class CalibratedLearner(Learner):
    """The responses are the number, each class's indicator, or survival's deviance residuals."""

    min_rows = 4
    fits_in_turn = True

    @abstractmethod
    def scores(
        self, train: Matrix, responses: Floats, test: Matrix, task: Task
    ) -> tuple[Floats, Floats]:
        """Scores of the training rows by models that did not see them, and of the test rows.

        Both have a column for each response. Features and responses come standardised.
        """

    def predict(self, data: CohortFeatures, batch: Batch) -> Iterator[Prediction]:
        for task in batch:
            y, covariates = task.y_train, _covariates(data, task)
            if data.n_classes:
                yield self._classify(data, task, covariates)
            elif isinstance(data.target, Survival):
                residuals = data.target.as_responses(y)
                (held_out,), (scores,) = self._fit(data, task, residuals, covariates)
                log_risks = calibration.log_risks(held_out, y, scores, covariates)
                yield cox_prediction(task, *log_risks, data.target.horizon)
            else:
                (held_out,), (scores,) = self._fit(data, task, [y], covariates)
                values = calibration.values(held_out, y, scores, covariates)
                yield Prediction.with_train_sample(task, values)

    def _classify(self, data: CohortFeatures, task: Task, covariates: Covariates) -> Prediction:
        """Each class against the rest. One that the training set lacks gets no probability."""
        seen = np.unique(task.y_train).astype(np.intp)
        members = data.target.as_responses(task.y_train)
        held_out, scores = self._fit(data, task, members, covariates)
        lines = zip(held_out, members, scores, strict=True)
        log_odds = np.array([calibration.log_odds(*line, covariates) for line in lines])
        ranking = log_odds[0] if data.n_classes == 2 else None
        chances = calibration.logistic(np.r_[-log_odds, log_odds] if len(seen) == 2 else log_odds)
        probabilities = np.zeros((chances.shape[1], data.n_classes))
        probabilities[:, seen] = (chances / chances.sum(axis=0)).T
        return Prediction.with_train_sample(task, probabilities, ranking)

    def _fit(
        self, data: CohortFeatures, task: Task, columns: list[Floats], covariates: Covariates
    ) -> tuple[Floats, Floats]:
        """`scores`, with a row for each response. They are of what any covariates leave of it."""
        train, test = standardised_rows(data.samples.values, task)
        responses = np.column_stack(columns)
        if covariates:
            responses = responses - responses.mean(axis=0)
            responses -= covariates[0] @ calibration.least_squares(covariates[0], responses)
        # In units of their spread, responses of any size fit in float32.
        responses = (responses - responses.mean(axis=0)) / (responses.std(axis=0).max() or 1)
        held_out, scores = self.scores(train, responses, test, task)
        return held_out.T, scores.T


def standardised_rows(values: Matrix, task: Task) -> tuple[Matrix, Matrix]:
    """The training rows and the rows to predict, on the scale of the former."""
    from samplecast.learners.columns import moments, standardised

    rows = [task.train, np.r_[task.test, task.train_sample]]
    scale = (*moments(values, task.train.astype(np.intp)), CLIP_AT_DEVIATIONS)
    train, test = (standardised(values, part.astype(np.intp), *scale) for part in rows)
    return train, test


def _covariates(data: CohortFeatures, task: Task) -> Covariates:
    if data.covariates is None:
        return None
    train, test = (
        rows.astype(np.float64) for rows in standardised_rows(data.covariates.values, task)
    )
    # Clipping moves the mean.
    return train - train.mean(axis=0), test - train.mean(axis=0)
