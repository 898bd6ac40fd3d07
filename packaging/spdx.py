"""The licences that an MIT program can ship with."""

from license_expression import ExpressionError, Licensing

PERMISSIVE = {
    "0BSD",
    "Apache-2.0",
    "Apache-2.0 WITH LLVM-exception",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "BSL-1.0",
    "CC0-1.0",
    "ISC",
    "MIT",
    "MIT-0",
    "MIT-CMU",
    "OFL-1.1",
    "PSF-2.0",
    "Unicode-3.0",
    "Unlicense",
    "Zlib",
}


def is_allowed(expression: str, allowed: set[str] = PERMISSIVE) -> bool:
    """Whether the expression can be met by allowed licences alone.

    >>> is_allowed("GPL-3.0-only OR (MIT AND Apache-2.0 WITH LLVM-exception)")
    True
    >>> [is_allowed(text) for text in ["GPL-3.0-only", "MIT AND GPL-3.0-only", "", "MIT OR ("]]
    [False, False, False, False]
    """
    licensing = Licensing()
    try:
        parsed = licensing.parse(expression)
    except (ExpressionError, IndexError):
        return False
    if parsed is None:
        return False
    truth = {
        symbol: licensing.TRUE if str(symbol) in allowed else licensing.FALSE
        for symbol in parsed.get_symbols()
    }
    return bool(parsed.subs(truth, simplify=True) == licensing.TRUE)
