// When each price of a history applies.

import { serverNow } from "../api.js";
import { moment } from "../ui/format.js";

/**
 * @typedef {Api.Schemas["meter.DatedPrice"]} Price
 * @typedef {Api.Schemas["meter.ListPricesResponse"]} Prices
 */

/** A metric's first price has no start, so the price that corrects it has the earliest. */
export const EARLIEST = "1970-01-01T00:00:00Z";

/** The server's clock is known to the second. @param {Price} price */
export const hasBegun = ({ effective_from }) => !effective_from || Date.parse(effective_from) <= serverNow() + 1000;

/** @param {Price[]} prices Oldest first. */
export const inForce = (prices) => prices.findLast(hasBegun);

/** @param {Price} price @param {Price[]} prices */
export const isReplaced = (price, prices) =>
  !price.effective_from && prices.some((other) => other.effective_from === EARLIEST);

/** @param {Price} price */
export const startText = ({ effective_from }) =>
  effective_from && effective_from !== EARLIEST ? moment(effective_from) : "the start";
