"""Neural factors. They need PyTorch, which the extra `neural` installs."""

from stringbp.argument_types import explain_wrong_types_in
from stringbp.extras import require

require("torch", "neural")

from stringbp.neural.factors import BiLSTMFactor, Seq2SeqFactor  # noqa: E402
from stringbp.neural.lattices import EditLattices, Rewrites  # noqa: E402

__all__ = ["BiLSTMFactor", "EditLattices", "Rewrites", "Seq2SeqFactor"]
explain_wrong_types_in(globals())
