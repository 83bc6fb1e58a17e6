"""The bridge to Stripe, which the command `snug-stripe` runs. Its modules need the `stripe` extra.

A statement is invoiced exactly once, since only the draft that its claim names is ever finalized:

- A claim is written once, and Stripe decides who wrote it. Its name follows from the statement's id alone, so it
  outlives idempotency keys and a restore of Snug, and no search is involved.
- A draft is filled by the one attempt that made it, and is claimed only when it is whole. Until then it cannot advance
  by itself, so an attempt that dies or loses has billed nothing.
- Whoever finds the claim finalizes its draft, which Stripe does once. Snug is told last, so a statement with no
  `reference` is tried again.
"""


def main() -> None:
    try:
        from ._command import run
    except ModuleNotFoundError as error:
        raise SystemExit(f"snug-stripe needs {error.name}: install this package with its `stripe` extra") from None
    run()
