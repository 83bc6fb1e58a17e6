"""A statement's lines, as an invoice's."""

from decimal import Decimal

from stripe.params import InvoiceAddLinesParamsLine as Line

from ..models import MeterStatement, MeterStatementLine
from ._amounts import to_stripe

MAX_LINES = 250
MAX_DESCRIPTION = 500


def total_of(statement: MeterStatement) -> Decimal:
    return Decimal(statement["total"] or 0)


def title(statement: MeterStatement) -> str:
    return f"Statement {statement['number']} for {statement['user_id']}, {_period(statement)}"


def invoice_lines(statement: MeterStatement) -> list[Line]:
    """They fit on one invoice, and add up to the statement's total."""
    currency = statement["currency"]
    lines = [
        Line(description=_shortened(_describe(line)), amount=to_stripe(Decimal(line["amount"] or 0), currency))
        for line in statement["lines"]
    ]
    if rounding := to_stripe(total_of(statement), currency) - sum(line["amount"] for line in lines):
        return [*_folded(lines, MAX_LINES - 1), Line(description="Rounding", amount=rounding)]
    return _folded(lines, MAX_LINES)


def _folded(lines: list[Line], room: int) -> list[Line]:
    """The largest keep their order, and the others become one."""
    if len(lines) <= room:
        return lines
    by_size = sorted(range(len(lines)), key=lambda place: -abs(lines[place]["amount"]))
    kept, others = sorted(by_size[: room - 1]), by_size[room - 1 :]
    rest = Line(description=f"{len(others)} smaller items", amount=sum(lines[place]["amount"] for place in others))
    return [*(lines[place] for place in kept), rest]


def _describe(line: MeterStatementLine) -> str:
    metric, is_negative = line.get("metric"), (line["amount"] or 0) < 0
    match line["kind"]:
        case "usage":
            conditions = ", ".join(f"{name}={value}" for name, value in sorted(line.get("when", {}).items()))
            units = Decimal(line["units"] or 0).normalize()
            return f"{units:,f} {metric}" + (f" ({conditions})" if conditions else "")
        case "credit":
            return f"Paid from credit ({metric})"
        case "adjustment":
            return f"Adjustment to {metric or 'the ' + line['description']}, {_period(line)}"
        case "fee":
            seats = "" if line["seats"] == 1 else f", {line['seats']} seats"
            return f"{'Unused time on' if is_negative else 'Fee for'} {line['package']}{seats}, {_period(line)}"
        case "minimum":
            return "Usage short of the minimum"
        case "waiver":
            return "Usage waived"
        case "balance":
            return "Balance from the last statement" if is_negative else "Balance carried to the next statement"
        case kind:
            return line.get("description") or kind.capitalize()


def _period(of: MeterStatement | MeterStatementLine) -> str:
    start, end = (f"{time[:10]} {time[11:16]}" for time in [of["from"] or "", of["to"] or ""])
    return f"{start} UTC" if start == end else f"{start} until {end} UTC"


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_DESCRIPTION else text[: MAX_DESCRIPTION - 1] + "…"
