export type { Amount, AmountInput } from "./amount.js";
export type { Api } from "./api.js";
export type { CheckOptions } from "./check.js";
export type { ChangedCustomer, ChangeOptions, Customer, SubscribeOptions } from "./customers.js";
export type { CheckReply, Decision } from "./decision.js";
export type { Dimensions, Undelivered, UsageEvent } from "./delivery.js";
export {
  type Log,
  NotAdmitted,
  PlatformLimited,
  QuotaExceeded,
  RateLimited,
  SnugError,
  TokenUnavailable,
  Unavailable,
} from "./errors.js";
export type { Id } from "./id.js";
export type { components, paths } from "./openapi.js";
export type { RecordOptions } from "./recorder.js";
export type { Hold, ReserveOptions } from "./reservation.js";
export type { HandTo } from "./scope.js";
export { Snug, type SnugOptions } from "./snug.js";
export { toSubject } from "./subject.js";
export type { Usage } from "./tally.js";
export type { Slot, SlotOptions } from "./throttle.js";
export type { AdmitOptions, Ticket } from "./ticket.js";
export type { TokenSource } from "./token.js";
export * as usage from "./usage/index.js";
