// Customers and their subscriptions. Each call is retried, since to ask for what is already so changes nothing.

import { type Id, toText } from "./id.js";
import type { Meter } from "./meter.js";
import type { components } from "./openapi.js";

const CUSTOMER = "/api/v1/meter/customers/{id}";
const SUBSCRIPTION = `${CUSTOMER}/subscription`;

type Schemas = components["schemas"];
type Always = "id" | "suspended" | "subscription" | "history" | "metadata";

/** The schema serves requests too, which may leave anything out. */
export type Customer = Omit<Schemas["meter.Customer"], "features"> &
  Required<Pick<Schemas["meter.Customer"], Always>> & {
    /** Those of its package. */
    features: Record<string, boolean | number | string | undefined>;
  };

/** With the statements that the change made. */
export type ChangedCustomer = Customer & { statements: Schemas["meter.Statement"][] };

export interface ChangeOptions {
  /** By default a rise is now, and a fall or a cancellation is at the end of the term. */
  when?: "now" | "term_end";
  /** With false no fee is given back, and the old package's credits stay whole. */
  prorate?: boolean;
  /** Shows what would result, and changes nothing. */
  dryRun?: boolean;
}

export interface SubscribeOptions extends ChangeOptions {
  /** By default as it was, and at first 1. */
  seats?: number;
  /** By default it stays while the package does, and is otherwise the latest. */
  version?: number;
  /** Cycles turn on its day of the month and its time, in UTC. */
  billingAnchor?: Date | string;
}

export class Customers {
  constructor(private readonly meter: Meter) {}

  async get(customer: Id): Promise<Customer> {
    return this.meter.send("GET", CUSTOMER, { path: pathOf(customer) });
  }

  async subscribe(customer: Id, packageId: string, options: SubscribeOptions): Promise<ChangedCustomer> {
    const { seats, version, billingAnchor, when, prorate, dryRun } = options;
    const body = { package: packageId, seats, version, billing_anchor: billingAnchor, when, prorate, dry_run: dryRun };
    return this.meter.send("PUT", SUBSCRIPTION, { path: pathOf(customer), body });
  }

  async cancel(customer: Id, { when, prorate, dryRun }: ChangeOptions): Promise<ChangedCustomer> {
    const query = { when, prorate, dry_run: dryRun };
    return this.meter.send("DELETE", SUBSCRIPTION, { path: pathOf(customer), query });
  }
}

function pathOf(customer: Id): { id: string } {
  return { id: toText("customer", customer) };
}
