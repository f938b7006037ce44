"""Whether a decoder is likely to mend enough of the edit model's errors to be worth training."""

import numpy as np

from stringbp.completion.fitted import Fitted
from stringbp.completion.validation import Validator

_LEAST_ERRORS = 8
_MANY_WORDS, _MANY_WORDS_IF_PAIRED = 400, 2000
_RATE_OF_PAIRS, _RATE_OF_MANY, _RATE_OF_FEW = 0.02, 0.08, 0.3
_WELL_PAIRED_ROWS = 20


def needs_decoder(fitted: Fitted, validator: Validator) -> bool:
    """It takes many different words to beat analogy, unless analogy is often wrong.

    With more than two columns the bar is higher, since holes that inform each other mend some of
    the errors that the quick test counts. It is highest where most pairs of columns have rows of
    their own, as in a table of cognates: one small network does no better there than the product of
    the edit model's many edges, until it has thousands of words.
    """
    words = len({item.number for item in validator.items if len(item.forms) > 1})
    rows = fitted.model.shared_rows
    if len(rows) > 3 and not fitted.columns.paradigmatic and words < _MANY_WORDS_IF_PAIRED:
        is_guessed = any(item.guessed for item in validator.items)
        if not is_guessed and np.median(rows[np.triu_indices(len(rows), 1)]) >= _WELL_PAIRED_ROWS:
            return False
    errors, tried = validator.count_errors(fitted)
    # A hole in a column without forms counts as an error.
    rate = 1 - (1 - validator.masking.new_share) * (1 - errors / max(tried, 1))
    least = _RATE_OF_PAIRS if len(rows) == 2 else _RATE_OF_MANY
    return (
        rate >= (least if words >= _MANY_WORDS else _RATE_OF_FEW) and rate * tried >= _LEAST_ERRORS
    )
