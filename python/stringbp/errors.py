"""The errors that stringbp raises on purpose."""


class StringBPError(Exception):
    """The base of every error below."""


class InputError(StringBPError, ValueError):
    """An argument or a file is malformed."""


class DivergenceError(StringBPError, ArithmeticError):
    """A sum that was asked for is infinite."""


class BudgetError(StringBPError, RuntimeError):
    """An operation would pass its stated limit on time or memory."""


class ImpossibleError(StringBPError, ValueError):
    """Every string has weight zero where a distribution is needed: the evidence is impossible."""


class UnsupportedError(StringBPError, NotImplementedError):
    """An algorithm needs something that a factor does not offer."""
