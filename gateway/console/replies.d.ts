// The console's names for the API's replies. Their fields come from `api.d.ts`, which is generated.

declare namespace Api {
  /** An exact decimal, as its text where the browser can keep that. */
  type Amount = number | `${number}`;

  type Schemas = import("./api.js").components["schemas"];

  /** A schema serves requests too, which may leave anything out. A reply has every field, and `Set` are never null. */
  type Reply<T, Set = never> = T extends object
    ? { [Name in keyof T]-?: Reply<Name extends Set ? NonNullable<T[Name]> : T[Name], Set> }
    : T;

  type Limits = Reply<Schemas["throttle.Limits"]>;
  type Plan = Reply<Schemas["throttle.Plan"], "limits" | "cost" | "updated_at">;
  type Override = Reply<Schemas["throttle.Override"], "limits">;
  type Bucket = Schemas["throttle.PeekResponse"];
  type Decision = Schemas["throttle.CheckResponse"];

  type Metric = Reply<Schemas["meter.Metric"]>;
  type Usage = Reply<Schemas["meter.GetUsageResponse"], "total" | "start" | "value">;
  type Series = Omit<Usage, "groups">;
  type Entry = Reply<Schemas["meter.Entry"], "value">;
  type Budget = Reply<Schemas["meter.CheckResponse"], "current_usage" | "reserved_units">;
  type Alarm = Reply<Schemas["meter.Alarm"], "usage" | "limit" | "triggered_at">;

  type Reach = Pick<Reply<Schemas["platform_limiter.EndpointRule"]>, "always" | "ignored_for">;
  type Assignment = Reply<Schemas["platform_limiter.User"]>;
  /** A bypass is no limit, so it is never listed. */
  type MatchedLimit = Reply<Schemas["platform_limiter.MatchedLimit"]> & {
    source: Exclude<Schemas["platform_limiter.Source"], "bypass">;
  };
}
