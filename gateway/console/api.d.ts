// The parts of the API's replies that the console reads. The `.proto` files describe them.

declare namespace Api {
  /** An exact decimal, as its text where the browser can keep that. */
  type Amount = number | `${number}`;

  interface Limits {
    max_requests: number;
    window_seconds: number;
  }

  interface Plan {
    id: string;
    description: string;
    limits: Limits;
    actions: Record<string, { cost: number }>;
    subject_namespaces: string[];
    tags: string[];
    enforcement: string;
    headers_mode: string;
    refund_window_seconds: number | null;
    max_cost: number | null;
    strict_actions: boolean;
    shadow: boolean;
    updated_at: string;
  }

  interface Override {
    subject: string;
    limits: Limits;
  }

  interface Bucket {
    limit: number;
    remaining: number;
    reset_after_seconds: number;
  }

  interface Decision extends Bucket {
    allowed: boolean;
    consume_token?: string;
    exceeds_capacity?: boolean;
    would_deny?: boolean;
  }

  interface Metric {
    name: string;
    description: string;
    unit: string;
    aggregation: string;
    dimensions: string[];
    quota: { enabled: boolean } | null;
  }

  interface Series {
    total: Amount;
    buckets: { start: string; value: Amount }[];
  }

  interface Usage extends Series {
    groups: (Series & { key: string })[];
  }

  interface Entry {
    key: string;
    value: Amount;
  }

  interface Budget {
    current_usage: Amount;
    reserved_units: Amount;
    soft_limit: Amount | null;
    soft_limit_exceeded: boolean;
    hard_limit: Amount | null;
    hard_limit_exceeded: boolean;
    window_end: string | null;
  }

  interface Alarm {
    scope: string;
    threshold: string;
    usage: Amount;
    limit: Amount;
    triggered_at: string;
  }

  interface Assignment {
    principal_id: string;
    tier: string | null;
    bypass: boolean;
    custom_limits: (Limits & { endpoint: string })[];
  }

  interface MatchedLimit extends Limits {
    source: "custom_limit" | "tier" | "default" | "module" | "endpoint";
    name: string;
    charged: boolean;
    reason: string;
    remaining: number | null;
  }
}
