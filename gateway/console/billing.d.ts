// The console's names for the replies about customers, packages and revenue.

declare namespace Api {
  type Customer = Reply<Schemas["meter.Customer"], "cycle_start" | "cycle_end" | "paid_until" | "at" | "from">;
  type Package = Reply<Schemas["meter.Package"], "fee" | "seat_fee" | "units" | "amount" | "updated_at">;
  type PackageVersion = Reply<Omit<Schemas["meter.PackageVersion"], "package">> & { package: Package };
  /** The customer as a change of subscription leaves it, and what that change bills. */
  type Changed = Customer & { statements: Statement[] };

  type UserBudget = Reply<Omit<Schemas["meter.UserBudget"], "check" | "grants">> & { check: Budget; grants: Grant[] };
  type Refusal = Reply<Schemas["meter.RefusalCount"], "start" | "largest">;
  type Sender = Reply<Schemas["meter.Sender"]>;
  type Overview = Reply<
    Pick<Schemas["meter.GetOverviewResponse"], "user_id" | "as_of" | "billed_to" | "currency">,
    "as_of"
  > & {
    customer: Customer | null;
    package: Package | null;
    budgets: UserBudget[];
    upcoming: Statement[];
    statements: { statements: Statement[]; next_cursor: string | null };
    refusals: { refusals: Refusal[]; next_cursor: string | null } | null;
    sender: Sender;
  };

  type Close = Reply<Schemas["meter.Close"], "to">;
  type Closed = Reply<Omit<Schemas["meter.CloseStatementsResponse"], "statements">, "total"> & {
    statements: Statement[];
  };

  type RevenueSum = Exclude<keyof Schemas["meter.Revenue"], "currency" | "month" | "package">;
  type Revenue = Reply<Schemas["meter.Revenue"], RevenueSum>;
  type RevenueReport = Record<"totals" | "months" | "packages" | "rows", Revenue[]> &
    Record<"as_of" | "timezone", string>;
}
