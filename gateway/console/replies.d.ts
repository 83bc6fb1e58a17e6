// The console's names for the API's replies. Their fields come from `api.d.ts`, which is generated.

declare namespace Api {
  /** An exact decimal, as its text unless it is whole and small. */
  type Amount = number | `${number}`;

  type Schemas = import("./api.js").components["schemas"];

  /** A schema serves requests too, which may leave anything out. A reply has every field, and `Set` are never null. */
  type Reply<T, Set = never> = T extends object
    ? { [Name in keyof T]-?: Reply<Name extends Set ? NonNullable<T[Name]> : T[Name], Set> }
    : T;

  type Caller = Schemas["caller.IdentifyResponse"];
  type AuditEntry = Reply<Omit<Schemas["audit.AuditEntry"], "before" | "after">, "at"> & {
    before: unknown;
    after: unknown;
  };

  type Limits = Reply<Schemas["throttle.Limits"]>;
  type Plan = Reply<Schemas["throttle.Plan"], "limits" | "cost" | "updated_at">;
  type Override = Reply<Schemas["throttle.Override"], "limits">;
  type Bucket = Schemas["throttle.PeekResponse"];
  type Decision = Schemas["throttle.CheckResponse"];

  type Activity = Reply<Schemas["throttle.GetActivityResponse"], "start">;
  type Denial = Reply<Schemas["throttle.Denial"], "start">;

  type Metric = Reply<Schemas["meter.Metric"], "updated_at">;
  type Usage = Reply<Schemas["meter.GetUsageResponse"], "total" | "start" | "value" | "rest_groups">;
  type Series = Pick<Usage, "total" | "buckets">;
  type Entry = Reply<Schemas["meter.Entry"], "value">;
  type Budget = Reply<Schemas["meter.CheckResponse"], "current_usage" | "reserved_units">;
  /** `isKnown` says whether the user has ever had usage. */
  type Standing = Budget & { isKnown?: boolean };
  type Event = Reply<Schemas["meter.RecordedEvent"], "timestamp" | "units">;
  type Grant = Reply<Schemas["meter.Grant"], "units" | "remaining" | "created_at">;
  type Charge = Reply<Schemas["meter.Charge"], "amount">;
  type Statement = Reply<Schemas["meter.Statement"], "from" | "to" | "total" | "amount" | "payment">;
  type Key = Reply<Schemas["keys.Key"]>;
  type Alarm = Reply<Schemas["meter.Alarm"], "usage" | "limit" | "triggered_at">;

  type Reach = Pick<Reply<Schemas["platform_limiter.EndpointRule"]>, "always" | "ignored_for">;
  type Assignment = Reply<Schemas["platform_limiter.User"]>;
  /** A bypass is no limit, so it is never listed. */
  type MatchedLimit = Reply<Schemas["platform_limiter.MatchedLimit"]> & {
    source: Exclude<Schemas["platform_limiter.Source"], "bypass">;
  };
}
